"""What the ranking benchmarks share with evals.fit: the cases, how to ask about them, and the score tables."""
