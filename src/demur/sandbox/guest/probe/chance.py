"""Tells a mutant's kill from a test that failed by chance. PYTEST_DONT_REWRITE"""

from __future__ import annotations

from typing import Callable, Hashable

_REPEATS_FOR_A_FLAKY_TEST = 6


class Kills:
    """Has each test repeat its first kill, and a test that once did not repeat one repeat them all."""

    def __init__(self, spare_repeats: int) -> None:
        #: How many more kills are repeated although their test has repeated one before.
        self._spare_repeats = spare_repeats
        self._steady: set[Hashable] = set()
        self._flaky: set[Hashable] = set()

    def is_real(self, test: Hashable, fails_again: Callable[[], bool]) -> bool:
        if test in self._steady and test not in self._flaky:
            if not self._spare_repeats:
                return True
            self._spare_repeats -= 1
        is_real = all(fails_again() for _ in range(_REPEATS_FOR_A_FLAKY_TEST if test in self._flaky else 1))
        (self._steady if is_real else self._flaky).add(test)
        return is_real
