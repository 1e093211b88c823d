"""Makes the weights with which the agent reads a ticket's wording."""
