"""The ways to shut a program in, and the choice among them."""
