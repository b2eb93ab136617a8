"""Weights to model files."""
