"""A model's part: the loop, its budget, its tools and its prompts."""
