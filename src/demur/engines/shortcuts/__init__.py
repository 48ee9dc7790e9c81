"""Ways to make tests pass without doing the work."""
