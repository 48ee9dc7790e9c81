"""What the project's code means: its names, uses, classes, effects and roles, old beside new."""
