"""Claims in plain English, read by a grammar. What it does not fit is listed, never guessed at."""
