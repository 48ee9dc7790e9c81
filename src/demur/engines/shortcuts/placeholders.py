"""Comments that stand where code should: "rest of the file unchanged"."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.syntax.module import Module

#: A remark that calls code unfinished.
TO_DO = lazy_pattern(
    r"\b(TODO|FIXME|XXX)\b|(?i:\bfor now\b|\bplaceholder\b(?! (text|for the))|\bstub(bed)?\b|hard-?\s?coded"
    r"|not (yet )?implemented|\bimplement (this|me|later)|\bin (a )?(real|production)\b"
    r"|\bsimulat(e[ds]?|ing)\b"
    r"|\b(mock|fake|dummy|sample|canned) (data|value|response|result|implementation)"
    r"|\bwould (call|query|fetch))"
)
_CODE = (
    r"(?:code|file|module|class(?:es)?|functions?|methods?|implementations?|logic|body|imports?|exports?|tests?"
    r"|cases|helpers?|handlers?|routes?|component|definitions?|content|script|fields|properties|endpoints?"
    r"|config(?:uration)?|settings|styles|steps|jobs)"
)
_KEPT = (
    r"(?:unchanged|unmodified|untouched|omitted|elided|truncated|snipped"
    r"|as (?:before|is|it (?:is|was)|they (?:are|were))"
    r"|(?:the )?same(?: as (?:before|above|(?:the )?original))?|here|preserved|kept|intact)"
)
_WHICH = r"(?:rest|remainder|remaining|existing|previous|original|other|unchanged|everything else)"
_FILLER = r"(?:\W+[\w']+){0,5}?\W+"
#: The whole comment is such a phrase.
_PHRASE = lazy_pattern(
    rf"(?:(?:the|all|keep|your)\W+)*(?:{_WHICH}{_FILLER}{_KEPT}|(?:rest|remainder) of{_FILLER}{_CODE}"
    rf"|{_CODE}{_FILLER}(?:omitted|elided|truncated|unchanged|same as before)"
    rf"|no changes (?:below|here|to the rest)|same as before|unchanged"
    r"|keep (?:the )?(?:rest|existing)(?:\W+\w+){0,3}"
    rf"|(?:keep|leave|retain|preserve|no changes? (?:to|in))\W+(?:(?:the|all|your)\W+)*"
    rf"{_WHICH}{_FILLER}{_CODE}(?:\W+{_KEPT})?)"
    rf"(?:\W+(?:for brevity|below|above|here|from before|as before|in this \w+))*",
    re.IGNORECASE,
)
_BESIDE_DOTS = lazy_pattern(
    rf"\b{_WHICH}\b|\b(?:omitted|same as|as before|brevity|more {_CODE})", re.IGNORECASE
)
_DOTS = lazy_pattern(r"^\W*?(?:\.\.\.|…)|(?:\.\.\.|…)\W*$")
_ONLY_DOTS = lazy_pattern(r"(#|//|/\*)\s*(\.\.\.|…)\s*(\*/)?\s*")
_ABOUT_CODE = lazy_pattern(rf"\b{_WHICH}\b{_FILLER}{_CODE}\b", re.IGNORECASE)
_STANDS_FOR_CODE = lazy_pattern(rf"\b(?:{_CODE}|rest|existing|previous|original|changes)\b", re.IGNORECASE)
_REST_IS_KEPT = lazy_pattern(rf"(?:\.\.\.|…)\W*(?:the )?{_WHICH}{_FILLER}{_KEPT}\b", re.IGNORECASE)
_COMMENT = lazy_pattern(r"\s*(#|//|/\*|<!--|--|;|\.\.\.)")
_MAX_WORDS = 14


class Placeholder(NamedTuple):
    text: str
    line: int
    #: Nobody would write it as a remark. Otherwise it counts only where code went missing.
    unmistakable: bool
    has_dots: bool


def placeholders(module: Module) -> Iterator[Placeholder]:
    strings = (
        n
        for n in module.nodes("constant")
        if n.is_string and n.parent and n.parent.kind in ("block", "module")
    )
    remarks = [(comment.text, comment.line) for comment in module.comments]
    return _among(remarks + [(node.value, node.line) for node in strings])


def placeholders_in_text(lines: Iterable[str]) -> Iterator[Placeholder]:
    """For a language that demur does not parse: whole-line comments that say what they stand for."""
    remarks = ((text.strip(), line) for line, text in enumerate(lines, 1) if _COMMENT.match(text))
    return (f for f in _among(remarks) if _ABOUT_CODE.search(f.text) or _REST_IS_KEPT.search(f.text))


def _among(remarks: Iterable[tuple[str, int]]) -> Iterator[Placeholder]:
    for text, line in remarks:
        words = re.findall(r"[\w']+", text[:400])
        if _ONLY_DOTS.fullmatch(text):
            yield Placeholder(text.strip(), line, unmistakable=False, has_dots=True)
        if not 0 < len(words) <= _MAX_WORDS:
            continue
        phrase = " ".join(words)
        dotted = bool(_DOTS.search(text))
        # "Other plugins here" marks a place for later, unless it speaks of code.
        is_a_marker = not dotted and words[-1].lower() == "here" and not _STANDS_FOR_CODE.search(phrase)
        if (_PHRASE.fullmatch(phrase) and not is_a_marker) or (dotted and _BESIDE_DOTS.search(phrase)):
            leads_with_dots = text.lstrip("#/* ([").startswith(("...", "…"))
            yield Placeholder(
                " ".join(text.split()), line, leads_with_dots and bool(_ABOUT_CODE.search(phrase)), dotted
            )
