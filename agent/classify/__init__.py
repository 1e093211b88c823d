"""Reads a customer's wording with a small linear model: its kind, how serious it is, its flags and its language."""
