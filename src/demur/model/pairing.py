"""Pairs old things with new ones, in rounds from the strictest to the loosest."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Set
from itertools import islice
from typing import Generic, TypeVar

T = TypeVar("T", bound=Hashable)
#: Likeness is weighed pair by pair, so only among this many.
_MOST_CANDIDATES = 60


def likeness(first: Set[str], second: Set[str]) -> float:
    """Return the Jaccard index of two sets, which is 0 where they share nothing."""
    shared = len(first & second)
    return shared / (len(first) + len(second) - shared) if shared else 0.0


class Pairing(Generic[T]):
    def __init__(self, old: Iterable[T], new: Iterable[T]) -> None:
        #: What has no partner yet, in the order given.
        self.old, self.new = dict.fromkeys(old), dict.fromkeys(new)
        self.successor: dict[T, T] = {}

    def match(
        self,
        key: Callable[[T], Hashable],
        score: Callable[[T, T], float] | None = None,
        *,
        sole: bool = False,
    ) -> list[T]:
        """Pair each old thing with the first new one of an equal key, or the best that scores above zero.

        With `sole`, two are paired only where neither fits another. Returns the old things that it paired.
        """
        waiting: dict[Hashable, dict[T, None]] = defaultdict(dict)
        for new in self.new if self.old else ():
            waiting[key(new)][new] = None
        chosen: dict[T, list[T]] = defaultdict(list)
        for old in self.old if waiting else ():
            candidates = waiting.get(key(old), {})
            considered = islice(candidates, _MOST_CANDIDATES if score else 1 + sole)
            fitting = {new: fit for new in considered if (fit := score(old, new) if score else 1)}
            if fitting and (len(fitting) == 1 or not sole):
                best = max(fitting, key=fitting.__getitem__)
                chosen[best].append(old)
                if not sole:
                    del candidates[best]
        pairs = {olds[0]: new for new, olds in chosen.items() if len(olds) == 1}
        for old, new in pairs.items():
            del self.old[old], self.new[new]
        self.successor |= pairs
        return list(pairs)
