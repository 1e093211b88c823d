"""Tickets in a SQLite file."""
