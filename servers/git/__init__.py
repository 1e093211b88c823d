"""Read-only access to Git repositories, and the search for a fault in them."""
