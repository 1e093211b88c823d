"""Findings from evidence alone, with no model."""
