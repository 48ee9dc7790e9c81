"""The sentences in which an author tells what a change gives up.

This reads more loosely than `directives`, so it only takes away the suspicion of a slip.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from demur.core.patterns import lazy_pattern
from demur.engines.task.stems import stems

Deed = Literal["gone", "unawaited", "unfinished", "disabled", "retried", "loosened"]

_DEEDS = {
    deed: lazy_pattern(rf"(?i)\b(?:{words})")
    for deed, words in {
        "gone": "remov|delet|drop|retir|replac|eliminat|migrat|instead of|no longer|previously",
        "unawaited": "in (the )?background|asynchronously|non-?blocking|no longer (block|wait|await)"
        "|fire.and.forget",
        "unfinished": r"placeholder|stub|not ?(yet )?implemented|unimplemented|scaffold|skeleton",
        "disabled": "skip|disabl|xfail",
        "retried": "retr[yi]|rerun",
        "loosened": r"non-?blocking|advisory|loosen|relax|disabl|turn\w* off|continue.on.error",
    }.items()
}
#: A sentence with one of these may name what stays, or deny the deed.
_HEDGES = lazy_pattern(
    r"(?i)\b(?:still|ke(?:ep|pt)|preserv|retain|remain|stays?\b|intact|un(?:changed|touched|affected)|same\b"
    r"|as before|but\b|except|without|never|no(?:t|thing)?\b(?! longer| yet| implemented| block)|left\b)|n't"
)
#: To say that a stub was replaced is to call it finished.
_UNDOES = lazy_pattern(r"(?i)\b(?:replac|remov|fill|complet|finish|implement(?:s|ed)?\b|un-?skip|re-?enabl)")
_COMMON = "get set has do make create call check test should self cls it with when and"
_MAX_CHARACTERS = 100_000


class Admissions:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(dict.fromkeys(filter(None, texts)))

    def name(self, deed: Deed, names: Iterable[str]) -> bool:
        """Whether a sentence tells of the deed, and has every word of one of these names."""
        wanted = list(filter(None, map(telling, names)))
        return any(name <= said for name in wanted for said in self._about(deed))

    def describe(self, deed: Deed, title: str, least: int) -> bool:
        """Whether a sentence tells of the deed, and has so many of a title's words."""
        return any(len(telling(title) & said) >= least for said in self._about(deed))

    def _about(self, deed: Deed) -> Iterator[frozenset[str]]:
        for sentence in self._sentences:
            if _DEEDS[deed].search(sentence) and not _is_undone(deed, sentence):
                yield stems([_DEEDS[deed].sub(" ", sentence)])

    @cached_property
    def _sentences(self) -> list[str]:
        from demur.engines.claims.prose.sentences import blocks, sentences  # most checks never ask

        found = (s for text in self._texts for b in blocks(text[:_MAX_CHARACTERS]) for s in sentences(b))
        return [each.text for each in found if not (each.is_too_long or _HEDGES.search(each.masked))]


def _is_undone(deed: Deed, sentence: str) -> bool:
    return deed not in ("gone", "unawaited") and bool(_UNDOES.search(_DEEDS[deed].sub(" ", sentence)))


def telling(name: str) -> frozenset[str]:
    """Return the stems that tell one name from another."""
    return frozenset(stem for stem in stems([name]) - stems([_COMMON]) if len(stem) > 2)
