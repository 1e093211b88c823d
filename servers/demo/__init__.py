"""An invented product with tickets, Sentry events and a Git history."""
