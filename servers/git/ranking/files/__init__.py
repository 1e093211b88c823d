"""Ranks files and functions against a report."""
