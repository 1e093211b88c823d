"""A reader for each family of traces. `read(lines, at)` returns what starts at that line, or None."""
