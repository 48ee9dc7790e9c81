"""Shows by a script that private state can be changed from outside."""
