"""The names that a change replaces with others, on lines that otherwise stay as they were."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.core.lines import matching_lines
from demur.core.patterns import lazy_pattern
from demur.model.edits import Edits

_WORD = lazy_pattern(r"[^\W\d]\w*")
_LONGEST_LINE = 1000


class Swap(NamedTuple):
    old: str
    new: str


def edited_lines(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int]]:
    """Pairs of old and new line numbers, for lines that differ only in their words."""
    kept = matching_lines([line.strip() for line in old], [line.strip() for line in new])
    before = after = 0
    for new_end, old_end in [*sorted(kept.items()), (len(new) + 1, len(old) + 1)]:
        if old_end > before + 1 and new_end > after + 1:
            gaps = (old[before : old_end - 1], new[after : new_end - 1])
            skeletons = ([_WORD.sub("w", line.strip()[:_LONGEST_LINE]) for line in gap] for gap in gaps)
            yield from (
                (before + was, after + now) for now, was in sorted(matching_lines(*skeletons).items())
            )
        before, after = old_end, new_end


def swaps_in(old: str, new: str) -> list[Swap]:
    if len(old) > _LONGEST_LINE or len(new) > _LONGEST_LINE:
        return []
    return [Swap(a, b) for a, b in zip(_WORD.findall(old), _WORD.findall(new), strict=False) if a != b]


def swapped_names(edits: Edits) -> dict[str, Counter[str]]:
    """For each old name, what took its place and on how many lines of code."""
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for edit in edits.all:
        if edit.old and edit.new:
            for was, now in edited_lines(edit.old.lines, edit.new.lines):
                for swap in set(swaps_in(edit.old.lines[was - 1], edit.new.lines[now - 1])):
                    found[swap.old][swap.new] += 1
    return dict(found)
