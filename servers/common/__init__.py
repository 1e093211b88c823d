"""What the agent and the servers share. Nothing here knows a particular server."""
