"""Tickets in files: text, email and Zendesk's JSON."""
