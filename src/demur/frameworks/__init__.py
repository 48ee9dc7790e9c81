"""Test runners: finding their commands, running them and reading their results."""
