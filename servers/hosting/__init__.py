"""What the three servers share: MCP, transports, authentication, audit and upstream HTTP."""
