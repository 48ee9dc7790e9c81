"""Small things about text that every part needs."""

from __future__ import annotations


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
