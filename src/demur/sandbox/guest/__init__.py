"""Programs that run in the project's interpreter, as `demur_guest`.

They use only the standard library and relative imports.
"""
