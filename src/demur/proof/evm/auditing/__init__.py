"""Whether proved claims mean anything: their coverage, their conditions, and mutants of the code."""
