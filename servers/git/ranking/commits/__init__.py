"""Finds the commit that caused a report and the one that fixes it, with no model. Its modules load numpy."""
