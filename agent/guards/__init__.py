"""What a model may read, cite and say."""
