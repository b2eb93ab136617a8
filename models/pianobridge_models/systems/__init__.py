"""The networks that can be trained: for each, its layers, examples, losses and optimisers."""
