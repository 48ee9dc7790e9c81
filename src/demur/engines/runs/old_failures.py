"""Whether a test that is red on both sides is red for the same reason."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from typing import Literal

from demur.core.patterns import lazy_pattern
from demur.engines.runs.obstacles import obstacle_of
from demur.frameworks.results import TestResult

#: `worse` fails where it did not before. `different` fails otherwise, and perhaps no worse.
Likeness = Literal["same", "blocked", "different", "worse"]
_BEST_TO_WORST: tuple[Likeness, ...] = ("same", "blocked", "different", "worse")
_INCIDENTAL = lazy_pattern(r"0x\w+|<scratch>\S*|\bline \d+|:\d+:\d+|\.py:\d+|\d+(\.\d+)? ?m?s\b|\bid='\d+'")


def gist(result: TestResult) -> str:
    """What went wrong, without addresses, scratch paths, line numbers and durations."""
    return result.outcome if result.outcome == "hung" else _INCIDENTAL.sub("", result.message)


def compare_failures(
    before: TestResult, now: TestResult, is_edited: bool = False
) -> tuple[Likeness, TestResult]:
    """How a failure compares with the old one, and the failure, narrowed to the part that decides."""
    if is_edited:  # its lines are no longer the same lines
        before = replace(
            before, got_to=None, parts=tuple(replace(part, got_to=None) for part in before.parts)
        )
    if not (before.parts and now.parts):
        return _likeness(before, now), now
    old_parts = {part.id.removeprefix(before.id): part for part in before.parts}
    unclaimed = Counter(gist(part) for part in before.parts if part.is_red)
    judged = []
    for part in (part for part in now.parts if part.is_red):
        old = old_parts.get(part.id.removeprefix(now.id))
        if unclaimed[gist(part)] and (old is None or old.is_red or _red_count(now) <= _red_count(before)):
            unclaimed[gist(part)] -= 1
            old = part  # rows may have moved
        judged.append((_likeness(old, part) if old and old.is_red else "worse", part))
    likeness, part = max(judged, key=lambda pair: _BEST_TO_WORST.index(pair[0]), default=("same", now))
    return likeness, replace(part, id=now.id, parts=(part,) if judged else ())


def _red_count(result: TestResult) -> int:
    return sum(part.is_red for part in result.parts)


def _likeness(before: TestResult, now: TestResult) -> Likeness:
    if now.kind == "command" or "hung" in (before.outcome, now.outcome):
        return "same" if now.kind == "command" or before.outcome == now.outcome else "different"
    if obstacle := obstacle_of(now):
        is_new = obstacle.kind in ("package", "set-up") and not obstacle_of(before)
        return "worse" if is_new else "blocked"
    if obstacle_of(before):
        return "worse"
    if before.got_to is not None and now.got_to is not None and before.got_to != now.got_to:
        return "worse" if now.got_to < before.got_to else "different"
    if gist(before) == gist(now):
        return "same"
    return "different" if exception_of(before) == exception_of(now) else "worse"


def exception_of(result: TestResult) -> str:
    """The name of the exception that a failure starts with. Any other wording is a runner's own assertion."""
    named = re.match(r"[\w.]*(Error|Exception)\b", result.message)
    return named[0] if named else "AssertionError"
