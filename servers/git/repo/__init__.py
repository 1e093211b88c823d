"""Reads Git: objects, history, diffs, blame and release tags."""
