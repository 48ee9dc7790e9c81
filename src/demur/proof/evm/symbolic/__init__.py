"""Integers and byte strings that may be unknown, and the search through the paths that they open."""
