"""Breaks changed lines on purpose, to see whether the tests notice."""
