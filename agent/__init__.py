"""The triage agent: an MCP client that reaches data only through the servers."""
