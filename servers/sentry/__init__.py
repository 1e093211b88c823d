"""Error reports, from Sentry's REST API or a folder of API-shaped JSON."""
