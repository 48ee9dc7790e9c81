"""Accounts for the old code's guards and effects in the new code."""
