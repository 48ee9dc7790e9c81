"""Programs that run in the project's interpreter. They use only the standard library."""
