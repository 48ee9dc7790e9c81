"""The claims language: a subset of Python that is interpreted, and never executed."""
