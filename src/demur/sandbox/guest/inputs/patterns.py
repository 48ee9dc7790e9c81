"""Makes texts that match a regular expression, or nearly do."""

from __future__ import annotations

import random
import re
import sys
from typing import Any

_CATEGORIES = {"DIGIT": "0123456789", "SPACE": "  \t\n", "WORD": "abzAZ019_", "NOT_SPACE": "ab1-."}
_OTHERS = "a1 -_.@/Z"


def example_of(pattern: str, rng: random.Random) -> str:
    parser = getattr(re, "_parser", None) or sys.modules["sre_parse"]
    try:
        return _sequence(parser.parse(pattern), rng)
    except Exception:  # many strings only look like patterns
        return pattern


def _sequence(items: Any, rng: random.Random) -> str:
    return "".join(_item(str(operation), argument, rng) for operation, argument in items)


def _item(operation: str, argument: Any, rng: random.Random) -> str:
    if operation == "LITERAL":
        return chr(argument)
    if operation == "RANGE":
        return chr(rng.choice((*argument, rng.randint(*argument))))
    if operation == "CATEGORY":
        return rng.choice(_CATEGORIES.get(str(argument)[len("CATEGORY_") :], _OTHERS))
    if operation == "IN" and str(argument[0][0]) != "NEGATE":
        return _sequence([rng.choice(argument)], rng)
    if operation in ("ANY", "NOT_LITERAL", "IN"):
        return rng.choice(_OTHERS)
    if operation == "BRANCH":
        return _sequence(rng.choice(argument[1]), rng)
    if operation == "SUBPATTERN":
        return _sequence(argument[-1], rng)
    if operation.endswith("_REPEAT"):
        least, most, body = argument
        count = rng.choice((least, least + 1, least + 2, most if most < 300 else least + 3))
        return "".join(_sequence(body, rng) for _ in range(min(count, most)))
    return ""
