"""Runs inside the sandbox: values near a given one, and whether a value is of a type."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

_EXACT = {"int": int, "bool": bool, "str": str, "float": float, "bytes": bytes, "None": type(None)}
_CONTAINERS = {"list": list, "tuple": tuple, "set": set, "dict": dict}


def conforms(value: Any, type_: Sequence[Any]) -> bool:
    kind, parts = type_
    if kind == "union":
        return any(conforms(value, part) for part in parts)
    if kind == "record":
        return type(value) is tuple and len(value) == len(parts) and all(map(conforms, value, parts))
    if kind in _CONTAINERS and type(value) is _CONTAINERS[kind]:
        return all(conforms(item, parts[0]) for item in (value.items() if kind == "dict" else value))
    return type(value) is _EXACT.get(kind)


def near(value: Any) -> Iterator[Any]:
    """Values of the same type that a slightly wrong program might give. Some may be equal to it."""
    if type(value) is bool:
        yield not value
    elif type(value) in (int, float):
        yield from (value + 1, value - 1, -value, value * 2, value * 0)
    elif type(value) is str:
        yield from map("".join, _rearranged(list(value)))
        yield from (value + "a", value + " ", value.swapcase(), "#" + value[1:])
    elif type(value) is dict:
        yield from map(dict, _rearranged(list(value.items())))
        for key in list(value)[:2]:
            yield from ({**value, key: other} for other in near(value[key]))
    elif type(value) in (list, tuple, set):
        items = sorted(value, key=repr) if type(value) is set else list(value)
        yield from map(type(value), _rearranged(items))
        for at in {0, len(items) - 1} if items else ():
            yield from (type(value)([*items[:at], other, *items[at + 1 :]]) for other in near(items[at]))


def _rearranged(items: list[Any]) -> Iterator[list[Any]]:
    yield from ([], items[1:], items[:-1], items + items[-1:], items[::-1], items[:1] * len(items))
    yield from (items[1:2] + items[:1] + items[2:], items[:-2] + items[-2:][::-1])
