"""`never-escapes`: run a class's methods on abstract objects, then ask what an outsider can reach."""
