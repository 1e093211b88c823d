"""The eval harness and the benchmarks."""
