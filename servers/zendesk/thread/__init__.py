"""From a ticket as Zendesk keeps it to the cleaned, redacted thread that a tool returns."""
