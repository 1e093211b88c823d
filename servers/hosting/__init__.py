"""Serves any Service over MCP: transports, authentication, limits and the audit log. Knows no particular server."""
