"""The values of shell words, arithmetic and tests, as far as a script itself decides them."""

from __future__ import annotations

import operator
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase

from demur.syntax.node import Node
from demur.syntax.shell import COMPUTED

#: In a value that only a real run would tell. The text beside it says what the value was made from.
UNKNOWN = "\0"
_LONGEST = 2000
_ARITHMETIC: dict[str, Callable[[int, int], int]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "|": operator.or_, "&": operator.and_,
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "&&": lambda a, b: bool(a and b), "||": lambda a, b: bool(a or b),
}  # fmt: skip
_COMPARISONS = {"-eq": "==", "-ne": "!=", "-lt": "<", "-le": "<=", "-gt": ">", "-ge": ">="}


def integer(value: str) -> int | None:
    return int(value) if re.fullmatch(r"-?[0-9]{1,18}", value) else None


def unknown(*sources: str) -> str:
    return (UNKNOWN + " ".join(sources))[-_LONGEST:] + UNKNOWN


class Expander:
    """Expands words. `substitute` runs the commands of a `$(...)` and returns their output."""

    def __init__(self, variables: dict[str, str], substitute: Callable[[Node], str]) -> None:
        self.variables, self._substitute = variables, substitute

    def value(self, node: Node) -> str:
        if node.kind == "constant":
            is_filled_in_later = COMPUTED in node.value or "{{" in node.value
            return unknown(node.value) if is_filled_in_later else str(node.value)
        if node.kind == "name":
            return self._variable(node.value)
        if node.kind == "substitution":
            return self._substitute(node)
        if node.kind == "binary":
            return self._arithmetic(node)
        parts = [self.value(part) for part in node]
        if node.kind != "expansion":
            return whole if len(whole := "".join(parts)) <= _LONGEST else unknown(whole)
        if node.value in (":-", "-", ":=") and UNKNOWN not in parts[0]:
            return parts[0] or "".join(parts[1:])
        return unknown(node.value, *parts)

    def _variable(self, name: str) -> str:
        if name in self.variables:
            return self.variables[name]
        return unknown(name, self.variables.get(name.partition("[")[0], ""))

    def _arithmetic(self, node: Node) -> str:
        sign, values = node.value, [self.value(part) or "0" for part in node]
        target = node.children[0].value if values and node.children[0].kind == "name" else None
        if not sign and len(values) == 1:
            return values[0]
        if target and sign.endswith(("++", "--")):
            self.variables[target] = _computed(sign[-1], [values[0], "1"])
            return values[0] if sign.startswith("x") else self.variables[target]
        if target and sign.endswith("=") and sign not in _ARITHMETIC:
            self.variables[target] = _computed(sign[:-1], values) if sign[:-1] else values[-1]
            return self.variables[target]
        return _computed(sign, values)


def _computed(sign: str, values: Sequence[str]) -> str:
    numbers = [number for number in map(integer, values) if number is not None]
    if sign in _ARITHMETIC and len(numbers) == len(values) == 2:
        return str(int(_ARITHMETIC[sign](*numbers)))
    return unknown(sign, *values)


def holds(words: list[str], choose: Callable[[str], bool]) -> bool:
    """Return whether the words of a `test` are true. `choose` decides what the script does not."""
    for joiners, combine in ((("||", "-o"), any), (("&&", "-a"), all)):
        at = next((at for at, word in enumerate(words) if at and word in joiners), 0)
        if at and "(" not in words:
            return combine(holds(side, choose) for side in (words[:at], words[at + 1 :]))
    if words[:1] == ["!"]:
        return not holds(words[1:], choose)
    if all(UNKNOWN not in word for word in words):
        match words:
            case [word] | ["-n", word]:
                return bool(word)
            case ["-z", word]:
                return not word
            case [left, "=" | "==" | "!=" as sign, right]:
                return fnmatchcase(left, right) == (sign != "!=")
            case [left, sign, right] if sign in _COMPARISONS:
                return _computed(_COMPARISONS[sign], [left, right]) == "1"
    return choose(unknown(*words))
