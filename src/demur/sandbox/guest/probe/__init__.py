"""Runs inside the project's interpreter, as `demur_probe`, and reports what its test runner does.

It uses only the standard library and relative imports, and runs on Python 3.8 and later.
"""
