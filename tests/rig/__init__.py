"""Real servers, clients and processes for the tests and the benchmarks."""
