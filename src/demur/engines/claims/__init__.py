"""Tests statements about code."""
