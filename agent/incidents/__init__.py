"""Finds bursts of tickets from different customers about one failure."""
