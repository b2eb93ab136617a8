"""Turns sources of every kind into a corpus."""
