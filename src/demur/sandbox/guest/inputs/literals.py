"""Python values written as expressions that make them again."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from .shapes import written_integer


def written(value: Any, names: Mapping[int, str] = {}) -> str:
    """An expression for a value, in which the objects with these ids are called by their `names`."""
    if id(value) in names:
        return names[id(value)]
    if type(value) is int:
        return written_integer(value)
    if type(value) is float and not math.isfinite(value):
        return f"float('{value}')"
    is_repetition = type(value) in (list, str) and len(value) > 12 and value == value[:1] * len(value)
    if is_repetition and not isinstance(value[0], list | set | dict | tuple):
        return f"{written(value[:1])} * {len(value)}"
    if type(value) is dict:
        return "{" + ", ".join(f"{written(key)}: {written(item, names)}" for key, item in value.items()) + "}"
    if type(value) in (list, tuple, set) and value:
        inside = ", ".join(written(item, names) for item in value) + "," * (
            type(value) is tuple and len(value) == 1
        )
        return {"list": "[%s]", "tuple": "(%s)", "set": "{%s}"}[type(value).__name__] % inside
    return ascii(value)


def written_arguments(values: Sequence[Any]) -> str:
    """An expression for a tuple of arguments, in which containers that are one object stay so."""
    met: dict[int, Any] = {}
    repeated: set[int] = set()

    def visit(value: Any) -> None:
        if id(value) in met:
            repeated.add(id(value))
        elif type(value) in (list, tuple, set, dict):
            for part in value.values() if type(value) is dict else value:
                visit(part)
            if type(value) is not tuple:
                met[id(value)] = value

    visit(values := tuple(values))
    if len(repeated) == 1 and len(values) > 1 and all(id(value) in repeated for value in values):
        return f"({written(values[0])},) * {len(values)}"
    # What is inside another comes before it.
    names = {key: f"a{number}" for number, key in enumerate(key for key in met if key in repeated)}
    text = written(values, names)
    while names:
        key, name = names.popitem()
        text = f"(lambda {name}: {text})({written(met[key], names)})"
    return text
