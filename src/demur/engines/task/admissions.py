"""The clauses in which an author tells what a change gives up.

`directives` needs every word to fit the finding. Here the name of the thing is enough.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

from demur.core.patterns import lazy_pattern
from demur.engines.task.stems import stems

Deed = Literal["gone", "unawaited", "unfinished", "disabled", "retried", "loosened"]

_TAKES_AWAY = r"(?:remov|delet|drop|retir|replac|eliminat)\w*"
#: Each captures the words that say what the deed was done to.
_DEEDS = {
    deed: lazy_pattern(f"(?i){pattern}")
    for deed, pattern in {
        "gone": rf"(.*) (?:is|are|was|were) (?:now )?{_TAKES_AWAY}"
        rf"|\b(?:{_TAKES_AWAY}|instead of|no longer) (.*?)(?: (?:from|in|on|of|for|with|by|after|before) |$)",
        "unawaited": r"(.*)\b(?:in (?:the )?background|asynchronously|no longer (?:block|wait|await)\w*)(.*)",
        "unfinished": r"(.*)\b(?:placeholder|stub|no-?op|not ?(?:yet )?implemented)\w*(.*)",
        "disabled": r"^(?=.*test)(.*)\b(?:skip|disabl|xfail)\w*(.*)",
        "retried": r"^(?=.*test)(.*)\b(?:retr[yi]|rerun)\w*(.*)",
        "loosened": r"(.*)\b(?:non-?blocking|advisory|loosen|relax|disabl|turn\w* off)\w*(.*)",
    }.items()
}
_CLAUSE_END = lazy_pattern(r"[,;:] | (?:and|so|because|since|until|which) | \(")
#: A sentence with one of these may name what stays, deny the deed or put it off.
_HEDGES = lazy_pattern(
    r"(?i)\b(?:still|ke(?:ep|pt)|preserv|retain|remain|stays?\b|intact|un(?:changed|touched|affected)|same\b"
    r"|as before|but\b|except|without|never|no(?:t|thing)?\b(?! longer| yet| implemented|-op)|left\b)|n't"
    r"|\b(?:[cw]ould|should|might|may|will|can)\b"
)
#: To say that a stub was replaced is to call it finished.
_UNDOES = lazy_pattern(r"(?i)\b(?:replac|remov|fill|complet|finish|implements?\b|un-?skip|re-?enabl)")
_COMMON = "get set has do make create call check test should self cls it with when and"
_MAX_CHARACTERS = 100_000


class Admissions:
    def __init__(self, texts: Iterable[str]) -> None:
        self._texts = list(dict.fromkeys(filter(None, texts)))

    def name(self, deed: Deed, names: Iterable[str]) -> bool:
        """Whether the deed was done to one of these. A name of one word counts only in backticks."""
        wanted = {name: telling(name) for name in names}
        return any(
            f"`{name}`" in thing or (len(words) > 1 and words <= stems([thing]))
            for thing in (self._things(deed) if wanted else ())
            for name, words in wanted.items()
        )

    def describe(self, deed: Deed, title: str, least: int) -> bool:
        """Whether the deed was done to something that has so many of a title's words."""
        return any(len(telling(title) & stems([thing])) >= least for thing in self._things(deed))

    def _things(self, deed: Deed) -> Iterator[str]:
        for sentence in self._sentences:
            if deed in ("gone", "unawaited") or not _UNDOES.search(sentence):
                matches = filter(None, map(_DEEDS[deed].search, _CLAUSE_END.split(sentence)))
                yield from (" ".join(filter(None, match.groups())) for match in matches)

    @cached_property
    def _sentences(self) -> list[str]:
        from demur.engines.claims.prose.sentences import blocks, sentences  # most checks never ask

        found = (s for text in self._texts for b in blocks(text[:_MAX_CHARACTERS]) for s in sentences(b))
        kept = (each.text for each in found if not (each.is_too_long or _HEDGES.search(each.masked)))
        return [re.sub(r"\(\)`", "`", text) for text in kept]


def telling(name: str) -> frozenset[str]:
    """Return the stems that tell one name from another."""
    return frozenset(stem for stem in stems([name]) - stems([_COMMON]) if len(stem) > 2)
