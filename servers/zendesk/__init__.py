"""Tickets, from Zendesk's REST API, a SQLite database or files."""
