"""The workshop: networks, data, training, export and evaluation."""
