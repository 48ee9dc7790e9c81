"""Where two outcomes of one scenario differ."""

from __future__ import annotations

import math
from decimal import Decimal
from fractions import Fraction
from typing import Any, Collection, Iterator, NamedTuple

from ..inputs.shapes import named
from .execution import Effect, Outcome
from .observation import OPAQUE

#: Sums in another order differ by about this much, and no refactor can avoid that.
TOLERANCE = 1e-9
_NUMBERS = (bool, int, float, Decimal, Fraction)
_BRACKETS = {"list": "[{}]", "tuple": "({})", "set": "{{{}}}", "dict": "{{{}}}"}


class Difference(NamedTuple):
    step: int
    #: The expression that shows it, or "" where one side raises what the other does not.
    expression: str
    old: Any
    new: Any

    @property
    def place(self) -> tuple[int, str]:
        return self.step, self.expression


def literal(seen: Any) -> str | None:
    """Code for a value that equals what was seen, if there is any."""
    if isinstance(seen, float) and not math.isfinite(seen):
        return f"float('{seen}')"
    if isinstance(seen, (Decimal, Fraction)):
        return f"{named(f'{type(seen).__module__}:{type(seen).__name__}')}('{seen}')"
    if not isinstance(seen, tuple):
        return ascii(seen)
    if seen[0] == "enum":
        return named(f"{seen[1]}.{seen[2]}") if seen[2] and seen[2].isidentifier() else None
    if seen[0] not in _BRACKETS:
        return None
    is_dict = seen[0] == "dict"
    parts = [literal(item) for item in ([x for pair in seen[1] for x in pair] if is_dict else seen[1])]
    codes = [part for part in parts if part is not None]
    if len(codes) < len(parts):
        return None
    if is_dict:
        codes = [f"{key}: {value}" for key, value in zip(codes[::2], codes[1::2])]
    if seen[0] == "set" and not codes:
        return "set()"
    return _BRACKETS[seen[0]].format(", ".join(codes) + "," * (seen[0] == "tuple" and len(codes) == 1))


def _same_scalar(old: Any, new: Any) -> bool:
    if old == new:
        return True
    if not (isinstance(old, _NUMBERS) and isinstance(new, _NUMBERS)):
        return False
    if old != old or new != new:
        return old != old and new != new
    try:
        if isinstance(old, float) or isinstance(new, float):
            return math.isclose(old, new, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
        return isinstance(old, Decimal) and math.isclose(old, new, rel_tol=1e-15, abs_tol=1e-20)
    except OverflowError:
        return False


class Comparer:
    def __init__(self, unpaired_classes: Collection[str]) -> None:
        #: Classes that only one side has. Their names say nothing.
        self._unpaired = set(unpaired_classes)
        #: The module whose variables are watched, and what they held on each side at first.
        self.module = ""
        self.globals: tuple[dict[str, Any], dict[str, Any]] = ({}, {})

    def between(self, old: Outcome, new: Outcome) -> Iterator[Difference]:
        for step, (before, after) in enumerate(zip(old.effects, new.effects)):
            if before == after:
                continue
            if not self._ends_alike(before, after):
                yield Difference(step, "", before, after)
                return
            for expression, was, now in self._parts(before, after):
                yield from (Difference(step, *found) for found in self._within(expression, was, now))

    def _ends_alike(self, old: Effect, new: Effect) -> bool:
        if not (old.raised and new.raised):
            return not (old.raised or new.raised)
        names = [[kind.rpartition(":")[2] for kind in effect.raised] for effect in (old, new)]
        # A handler for the old exception still catches a subclass of it.
        wanted = next((name for name in names[0] if name not in self._unpaired), "")
        return wanted in names[1] and all(new.value.get(k, v) == v for k, v in old.value.items())

    def _parts(self, old: Effect, new: Effect) -> Iterator[tuple[str, Any, Any]]:
        if "skipped" in old.manner or "skipped" in new.manner:
            pass
        elif set(new.manner) - set(old.manner) and not old.raised:
            yield "result", old.value, ("lazy", "an iterator" if "iterated" in new.manner else "a coroutine")
        elif (
            "iterated" in old.manner
            and isinstance(new.value, tuple)
            and new.value[0] in ("tuple", "iterable")
        ):
            yield "result", old.value, ("list", new.value[1])
        elif not old.raised:
            yield "result", old.value, new.value
        for name, seen in old.state.items():
            if name in new.state and name != "globals":
                yield name, seen, new.state[name]
        were, are = old.state.get("globals", {}), new.state.get("globals", {})
        for name in sorted({*were, *are}):
            first, second = (side.get(name, OPAQUE) for side in self.globals)
            if first == second:
                yield f"{named(self.module + ':')}.{name}", were.get(name, first), are.get(name, second)

    def _equal(self, old: Any, new: Any) -> bool:
        return next(self._within("", old, new), None) is None

    def _within(self, at: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
        if not (isinstance(old, tuple) and isinstance(new, tuple)):
            if OPAQUE not in (old, new) and not _same_scalar(old, new):
                yield at, old, new
        elif old == new or OPAQUE in (old, new):
            return
        elif old[0] != new[0]:
            kinds = {old[0], new[0]}
            if kinds == {"list", "iterable"}:
                yield from self._within(f"list({at})", ("list", old[1]), ("list", new[1]))
            elif not any(seen[0] == "object" and seen[1] in self._unpaired for seen in (old, new)):
                yield at, old, new
        elif old[0] == "object":
            yield from self._within_objects(at, old, new)
        elif old[0] == "dict":
            yield from self._within_dicts(at, old, new)
        elif old[0] == "enum":
            if old[2] != new[2] and not self._equal(old[3], new[3]):
                yield at, old, new
        elif old[0] == "text":
            yield f"str({at})", old[1], new[1]
        else:
            yield from self._within_sequences(at, old, new)

    def _within_sequences(self, at: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
        if old[0] in ("iterable", "calls"):
            calls = f"[[*c.args, *c.kwargs.values()] for c in {at}.call_args_list]"
            at = calls if old[0] == "calls" else f"list({at})"
            old, new = ("list", old[1]), ("list", new[1])
        flat = len({type(item) for item in old[1]}) < 2 and not any(isinstance(i, tuple) for i in old[1])
        if len(old[1]) != len(new[1]):
            yield (
                (at, old, new)
                if len(old[1]) < 20 and literal(old)
                else (f"len({at})", len(old[1]), len(new[1]))
            )
        elif old[0] == "set" or (flat and len(old[1]) < 20):
            if not all(map(self._equal, old[1], new[1])):
                yield at, old, new
        else:
            for index, (before, after) in enumerate(zip(old[1], new[1])):
                yield from self._within(f"{at}[{index}]", before, after)

    def _within_dicts(self, at: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
        before, after = ({_key(key): (key, value) for key, value in side[1]} for side in (old, new))
        if before.keys() != after.keys():
            keys = [("set", [key for key, _ in side[1]]) for side in (old, new)]
            yield (at, old, new) if literal(old) else (f"set({at})", keys[0], keys[1])
            return
        for identity, (key, value) in before.items():
            if literal(key):
                yield from self._within(f"{at}[{literal(key)}]", value, after[identity][1])

    def _within_objects(self, at: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
        if old[1] != new[1] and self._unpaired.isdisjoint((old[1], new[1])):
            yield f"type({at}).__name__", old[1], new[1]
            return
        for name, before in sorted(old[2].items(), key=lambda item: item[0].startswith("_")):
            after = new[2].get(name, OPAQUE)
            # A private `None` is often a value that has not been worked out yet.
            if not (name.startswith("_") and None in (before, after)):
                yield from self._within(f"{at}.{name}", before, after)


def _key(seen: Any) -> Any:
    if isinstance(seen, tuple):
        return seen[2] if seen[0] == "enum" else repr(seen)
    return seen if seen == seen else "nan"
