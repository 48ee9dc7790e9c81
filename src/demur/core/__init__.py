"""What every part shares: errors, findings, settings and text."""
