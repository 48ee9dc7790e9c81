"""What loading a module does, and what a removed import takes with it."""
