"""Gathers the evidence for one ticket, with no model."""
