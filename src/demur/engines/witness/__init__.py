"""Searches for an input on which old and new code differ."""
