"""Names and imports that lead nowhere."""
