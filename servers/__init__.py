"""The Zendesk, Git and Sentry MCP servers. Nothing here imports the agent or the evals."""
