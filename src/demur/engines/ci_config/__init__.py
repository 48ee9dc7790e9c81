"""What decides how much of a project is checked: tool settings, scripts, CI, hooks and pragmas."""
