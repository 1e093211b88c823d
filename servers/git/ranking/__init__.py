"""Ranks files and commits against a report, with no model. Its modules load numpy."""
