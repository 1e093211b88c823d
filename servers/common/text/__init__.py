"""Pure functions over text: redaction, stack traces, versions and search terms."""
