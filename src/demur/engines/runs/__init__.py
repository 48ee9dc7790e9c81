"""Runs of the project's tests on either side of a change, and what they show."""
