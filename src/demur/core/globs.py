"""Path patterns, as `--scope`, `exclude` and `[levels]` take them."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from demur.core.patterns import lazy_pattern

_PIECE = lazy_pattern(r"\*\*/|\*\*|\*|\?|\[!?[^\]/]+\]|\{[^{}]*,[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Whether a pattern names this path or a folder above it.

    Patterns start at the root, except that one with a wildcard and no slash applies at any depth.
    """
    return any(_compile(pattern).fullmatch(path) for pattern in patterns)


@cache
def _compile(pattern: str) -> re.Pattern[str]:
    anywhere = "/" not in pattern.rstrip("/") and "*" in pattern
    pattern = pattern.removeprefix("./").strip("/")
    if pattern in ("", "."):
        pattern = "**"
    # The literal spelling counts too, for names such as `app/[id]/page.tsx`.
    body = f"(?:{_translate(pattern)}|{re.escape(pattern)})"
    return re.compile(f"{'(?:.*/)?' if anywhere else ''}{body}(?:/.*)?", re.DOTALL)


def _translate(pattern: str) -> str:
    return "".join(_translate_piece(piece) for piece in _PIECE.findall(pattern))


def _translate_piece(piece: str) -> str:
    if piece in _WILDCARDS:
        return _WILDCARDS[piece]
    if len(piece) == 1:
        return re.escape(piece)
    if piece[0] == "{":
        return "(?:" + "|".join(_translate(choice) for choice in piece[1:-1].split(",")) + ")"
    negated = piece[1] == "!" and len(piece) > 3
    spans = re.findall(r"(.)(?:-(.))?", piece[1 + negated : -1], re.DOTALL)
    members = "".join(f"{re.escape(low)}-{re.escape(max(low, high))}" for low, high in spans)
    return f"(?:[{'^/' if negated else ''}{members}]|{re.escape(piece)})"
