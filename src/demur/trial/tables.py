"""Typed reading of a TOML table, with messages that name the key."""

from __future__ import annotations

import difflib
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from demur.core.errors import InputError

_REQUIRED: Any = object()


def hint(word: str, known: Iterable[str]) -> str:
    names = sorted(set(known))
    if close := difflib.get_close_matches(word, names, n=1):
        return f"Did you mean `{close[0]}`?"
    return "Use one of: " + ", ".join(names[:12]) + (", …" if len(names) > 12 else ".")


class Table:
    def __init__(self, values: Mapping[str, Any], where: str) -> None:
        self.values = values
        self.where = where
        self._asked: set[str] = set()

    def fault(self, text: str) -> InputError:
        return InputError(f"{self.where}: {text}")

    def _get(self, key: str, default: Any, kinds: tuple[type, ...], described: str) -> Any:
        self._asked.add(key)
        if key not in self.values:
            if default is _REQUIRED:
                raise self.fault(f"`{key}` is missing. It must be {described}.")
            return default
        if type(value := self.values[key]) not in kinds:
            raise self.fault(f"`{key}` must be {described}, not {str(value)[:60]!r}.")
        return value

    def text(self, key: str, default: str = _REQUIRED) -> str:
        value: str = self._get(key, default, (str,), "a string")
        if default is _REQUIRED and not value.strip():
            raise self.fault(f"`{key}` is empty.")
        return value

    def choice(self, key: str, choices: Collection[str], default: str = _REQUIRED) -> str:
        value: str = self._get(key, default, (str,), "one of " + ", ".join(choices))
        if value not in choices:
            raise self.fault(f"`{key}` cannot be {value!r}. {hint(value, choices)}")
        return value

    def flag(self, key: str) -> bool:
        return bool(self._get(key, False, (bool,), "true or false"))

    def count(self, key: str, default: int, least: int = 1) -> int:
        value: int = self._get(key, default, (int,), "a whole number")
        if value < least:
            raise self.fault(f"`{key}` must be at least {least}.")
        return value

    def amount(self, key: str) -> float | None:
        value: float | None = self._get(key, None, (int, float), "a number")
        if value is not None and not (math.isfinite(value) and value >= 0):
            raise self.fault(f"`{key}` must be zero or more, and finite.")
        return value

    def texts(self, key: str) -> tuple[str, ...]:
        value = self._get(key, [], (str, list), "a list of strings")
        items = [value] if isinstance(value, str) else value
        if not all(isinstance(item, str) for item in items):
            raise self.fault(f"`{key}` must be a list of strings.")
        return tuple(items)

    def table(self, key: str) -> Table:
        return Table(self._get(key, {}, (dict,), "a table"), f"{self.where}, [{key}]")

    def tables(self, key: str) -> list[Table]:
        items = self._get(key, [], (list,), f"written as [[{key}]] tables")
        if not all(isinstance(item, dict) for item in items):
            raise self.fault(f"`{key}` must be written as [[{key}]] tables.")
        return [Table(item, f"{self.where}, [[{key}]] {number}") for number, item in enumerate(items, 1)]

    def refuse_other_keys(self) -> None:
        for key in self.values:
            if key not in self._asked:
                raise self.fault(f"there is no setting `{key}`. {hint(key, self._asked)}")
