"""Networks that hear ahead, as the paper's do: they run on overlapping windows, seconds late."""
