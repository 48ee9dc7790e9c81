"""Runs a proof package's program, tests and mutants for the audit."""
