"""What the team did with earlier tickets: the group that solved them, and what its agents answered."""
