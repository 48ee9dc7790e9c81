"""The analyses that rules ask. Nothing here knows a rule or the terminal."""
