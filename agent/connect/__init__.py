"""Connections to MCP servers: configuration, deadlines, retries and tool pins."""
