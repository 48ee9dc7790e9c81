"""What a change renames, and where the old name is left."""
