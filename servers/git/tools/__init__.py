"""The Git server's tools."""
