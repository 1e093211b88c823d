"""Tickets in a Zendesk account, through its REST API."""
