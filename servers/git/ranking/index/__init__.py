"""The search index of a revision: its files, functions and commits."""
