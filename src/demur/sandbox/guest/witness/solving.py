"""Solves the conditions that a run met for the input that turns them.

A text is swapped for what it was compared with. For a number, or the length of a text or a list, two
runs show how far each comparison moves with it, and the secant method goes on to where both sides meet.
That needs no model of Python, so it works through any arithmetic, helper or library.
"""

from __future__ import annotations

import collections
import itertools
import math
import random
from typing import Any, Iterator, Mapping, NamedTuple

from ..inputs.generation import text_value
from ..inputs.shapes import NUMBERS, TEXTS, Value, nodes, number, replaced, simplest

_MOST_KNOBS = 8
_MOST_STEPS = 12
#: How often one comparison is worked on, since each input that gets to it may differ in other ways.
_TRIES = 5
_LONGEST = 5000


class Lead(NamedTuple):
    """The run that an attempt differs from in one number."""

    path: tuple[int, ...]
    amount: float
    distances: dict[Any, float]
    steps: int
    #: A second number that moves with it, and how far for each unit.
    partner: tuple[tuple[int, ...], int] | None = None


class Attempt(NamedTuple):
    value: Value
    lead: Lead | None = None


def _amount(node: Value) -> float:
    if node.shape.kind in NUMBERS:
        return node.data  # type: ignore[no-any-return]
    return len(node.data if node.shape.kind in TEXTS else node.children)


def _turned(node: Value, amount: float) -> Value | None:
    shape = node.shape
    if shape.kind in NUMBERS:
        return number(shape, amount)
    count = round(amount)
    if not 0 <= count <= min(shape.high, _LONGEST):
        return None
    if shape.kind in TEXTS:
        filler = node.data[-1:].strip() or text_value(shape, "a").data
        return Value(shape, (node.data + filler * count)[:count])
    children = node.children or (simplest(shape.parts[0]),)
    added = (_varied(children[at % len(children)], at) for at in range(len(node.children), count))
    return Value(shape, None, (*node.children, *added)[:count])


def _varied(value: Value, index: int) -> Value:
    """Members of a set and keys of a dict must differ to count."""
    for path, node in nodes(value):
        if node.shape.kind in ("int", "str"):
            data = node.data + (index if node.shape.kind == "int" else str(index))
            return replaced(
                value, path, Value(node.shape, data) if node.shape.kind == "str" else number(node.shape, data)
            )
    return value


def _node_at(value: Value, path: tuple[int, ...]) -> Value:
    for index in path:
        value = value.children[index]
    return value


def _moved(value: Value, lead: Lead, turned: Value) -> Value:
    if lead.partner:
        path, ratio = lead.partner
        other, distance = _node_at(value, path), turned.data - _node_at(value, lead.path).data
        value = replaced(value, path, number(other.shape, other.data + ratio * distance))
    return replaced(value, lead.path, turned)


class Solver:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        self._tries: collections.Counter[Any] = collections.Counter()

    def openings(self, value: Value, comparisons: Mapping[Any, Any], is_new: bool) -> Iterator[Attempt]:
        """What to try after an input that took a new path. It `is_new` if it also met a new condition."""
        most = _TRIES * (3 if is_new else 1)
        live = {place: seen for place, seen in comparisons.items() if self._tries[place] < most}
        self._tries.update(live.keys())
        knobs = [(p, n) for p, n in nodes(value) if n.data is not None or n.shape.kind == "many"]
        distances = {place: seen for place, seen in live.items() if _is_distance(seen)}
        for path, node in self._rng.sample(knobs, min(len(knobs), _MOST_KNOBS)):
            if node.shape.kind == "str":
                for text in dict.fromkeys(_swaps(node.data, live)):
                    yield Attempt(replaced(value, path, text_value(node.shape, text)))
            amount = _amount(node)
            if distances and math.isfinite(amount):
                # The long step shows a slope through rounding and whole division.
                for step in (1, -1, 1000) if node.shape.kind in NUMBERS else (1,):
                    if turned := _turned(node, amount + step):
                        yield Attempt(replaced(value, path, turned), Lead(path, amount, distances, 0))

        if 0 in comparisons.values() and any(distances.values()):
            yield from self._in_step(value, knobs, distances)

    def _in_step(
        self, value: Value, knobs: list[tuple[tuple[int, ...], Value]], distances: dict[Any, float]
    ) -> Iterator[Attempt]:
        """An equality that holds is kept only if two numbers move together."""
        numbers = [(path, node) for path, node in knobs if node.shape.kind == "int"]
        for (path, node), (other, _) in itertools.combinations(
            self._rng.sample(numbers, min(len(numbers), 3)), 2
        ):
            for ratio in (-1, 1, -2, 2):
                lead = Lead(path, node.data, distances, 0, (other, ratio))
                yield Attempt(_moved(value, lead, number(node.shape, node.data + 1)), lead)

    def next_steps(self, attempt: Attempt, comparisons: Mapping[Any, Any]) -> Iterator[Attempt]:
        if attempt.lead is None or attempt.lead.steps > _MOST_STEPS:
            return
        path, start, distances, steps, partner = attempt.lead
        node = _node_at(attempt.value, path)
        amount = _amount(node)
        for place, before in distances.items():
            now = comparisons.get(place)
            if (
                now is None
                or not _is_distance(now)
                or now == before
                or (steps > 3 and abs(now) > abs(before))
            ):
                continue
            root = amount - now * (amount - start) / (now - before)
            if not abs(root) < 1e18:
                continue
            exact = node.shape.kind in ("float", "decimal")
            near = (round(root, 6), round(root + 0.01, 6), round(root - 0.01, 6))
            for index, goal in enumerate(near if exact else (round(root), round(root) + 1, round(root) - 1)):
                if turned := _turned(node, goal):
                    lead = (
                        Lead(path, amount, {place: now}, steps + 1, partner) if index == 0 and now else None
                    )
                    yield Attempt(_moved(attempt.value, attempt.lead, turned), lead)


def _is_distance(seen: Any) -> bool:
    return isinstance(seen, float) and math.isfinite(seen)


def _swaps(text: str, comparisons: Mapping[Any, Any]) -> Iterator[str]:
    for seen in comparisons.values():
        if isinstance(seen, tuple):
            left, others = seen
            for old, new in [(left, other) for other in others] + [(other, left) for other in others[:1]]:
                at = text.lower().find(old.lower())
                if at >= 0 and old != new:
                    yield text[:at] + new + text[at + len(old) :]
                    if old.lower() == text.lower():
                        yield text + new
