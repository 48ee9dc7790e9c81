"""Pair the lines of two texts, in about linear time."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher

#: difflib is quadratic, so it only gets the gaps that are this small.
_SMALL_GAP = 40_000


def matching_lines(old: Sequence[str], new: Sequence[str]) -> dict[int, int]:
    """For each line of `new` that was kept, its line in `old`. Lines count from 1."""
    kept: dict[int, int] = {}
    gaps = [(0, len(old), 0, len(new))]
    while gaps:
        a, a_end, b, b_end = gaps.pop()
        while a < a_end and b < b_end and old[a] == new[b]:
            a, b = a + 1, b + 1
            kept[b] = a
        while a < a_end and b < b_end and old[a_end - 1] == new[b_end - 1]:
            kept[b_end] = a_end
            a_end, b_end = a_end - 1, b_end - 1
        if a == a_end or b == b_end:
            continue
        left, right = old[a:a_end], new[b:b_end]
        if anchors := _anchors(left, right):
            starts = [(0, 0), *anchors] if anchors[0] != (0, 0) else anchors
            for (i, j), (i_end, j_end) in zip(starts, [*starts[1:], (len(left), len(right))], strict=True):
                gaps.append((a + i, a + i_end, b + j, b + j_end))
        elif len(left) * len(right) <= _SMALL_GAP:
            for i, j, size in SequenceMatcher(None, left, right, autojunk=False).get_matching_blocks():
                kept.update((b + j + n, a + i + n) for n in range(1, size + 1))
    return kept


def _anchors(old: Sequence[str], new: Sequence[str]) -> list[tuple[int, int]]:
    """The longest run, in order, of lines that occur once on each side."""
    old_counts, new_counts = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(old) if old_counts[line] == 1 == new_counts[line]}
    pairs = [(places[line], at) for at, line in enumerate(new) if line in places]
    tails: list[int] = []
    ends: list[int] = []
    previous: list[int] = []
    for number, (old_at, _) in enumerate(pairs):
        length = bisect_left(tails, old_at)
        previous.append(ends[length - 1] if length else -1)
        tails[length : length + 1], ends[length : length + 1] = [old_at], [number]
    run = []
    number = ends[-1] if ends else -1
    while number >= 0:
        run.append(pairs[number])
        number = previous[number]
    return run[::-1]
