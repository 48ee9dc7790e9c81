"""JSON as tool settings are written: with comments and trailing commas."""

from __future__ import annotations

import json
import re
from typing import Any

from demur.core.patterns import lazy_pattern
from demur.core.text import decode

_COMMENT = lazy_pattern(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_TRAILING_COMMA = lazy_pattern(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[\]}])', re.DOTALL)


def as_json(text: str) -> str:
    """Every line keeps its number."""
    for pattern in (_COMMENT, _TRAILING_COMMA):
        text = pattern.sub(lambda match: match[1] or "\n" * match[0].count("\n"), text)
    return text


def load_object(data: bytes) -> dict[str, Any] | None:
    """None unless it is a JSON object."""
    try:
        value = json.loads(as_json(decode(data)))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None
