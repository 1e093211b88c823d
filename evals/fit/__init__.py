"""Makes the ranking weights from bug reports whose real fixes are known."""
