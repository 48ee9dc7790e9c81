"""Runs a function that is being proved, and judges each call by its contract."""
