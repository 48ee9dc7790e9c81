"""Tests as data: which ones a file holds, what each one checks, and what a change did to them."""
