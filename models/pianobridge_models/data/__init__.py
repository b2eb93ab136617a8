"""Training clips: what is played, on what, in which room, and the labels that follow."""
