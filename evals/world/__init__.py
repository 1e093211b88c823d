"""Builds the world of one trial: its data, its loopback services, and a record of what left."""
