"""Turns evidence into findings: rules first, then a model if one is named."""
