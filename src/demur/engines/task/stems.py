"""Names and prose as sets of word stems, so that `paymentHeaders` meets "the payment header"."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache

_FILLERS = frozenset(
    "a an the this that these those which its their our all any both one of on for at against s be is are "
    "old obsolete unused dead legacy redundant deprecated unnecessary needless existing whole entire "
    "entirely completely altogether too now again to than in".split()
)
_SHORT = {"maximum": "max", "minimum": "min", "longer": "long", "larger": "large", "shorter": "short"}


def stems(names: Iterable[str]) -> frozenset[str]:
    return _stems_of(tuple(names))


@lru_cache(maxsize=4096)  # each directive is held against each finding
def _stems_of(names: tuple[str, ...]) -> frozenset[str]:
    from demur.engines.renames.spellings import words_of

    words = (word for name in names for word in words_of(name) if word not in _FILLERS)
    return frozenset(re.sub(r"(?<=...)(?:ings?|ed|es|s|e)$", "", _SHORT.get(word, word)) for word in words)
