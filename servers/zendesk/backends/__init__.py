"""Where tickets come from: a Zendesk account, a SQLite database or a file."""
