"""Tell what an author asserts of this change from plans, options, wishes and others' words."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.engines.claims.prose.sentences import NAME, Block, Sentence, sentences
from demur.model.answers import Evidence

#: The heading, or the start of a list, of what is not this change.
_ELSEWHERE = (
    r"(?i)\b(?:possible |optional |other |two |three )?(?:next steps?|follow-?ups?|to-? ?do|future|later"
    r"|not (?:done|yet|included|implemented)|out of scope|remaining|suggest\w*|recommend\w*|alternatives?"
    r"|should|could|would|will|plan|left|how to|before(?=:|$)|acceptance|considered|reject\w*"
    r"|(?<!new )(?:options|ways|choices|approaches)(?! added)|option [A-Z1-9]\b)"
)
_IS_ELSEWHERE = lazy_pattern(_ELSEWHERE)
_OPENS_AN_OPTION = lazy_pattern(
    r"(?i)\W*(?:alternatively|option \w\b|(?:an?|one|the|another)(?: \w+)? (?:option|alternative|way"
    r"|approach)\b"
    r"|(?:I|we) (?:could|considered|(?:first |also )?tried)|if you (?:want|prefer|like|'d))"
)
_LISTS_CHANGES = lazy_pattern(
    r"(?i)\W*(?:(?:summary|list) of |here(?:'s| is| are) )?(?:(?:the|key|main|code|files?|what(?: I|'s| "
    r"was)?) )*"
    r"(?:changes|changed|modified|touched|updated|edits|did)(?: files| made)?\W*"
)
#: The head of a table, with `; ` between its cells.
_HEADS_CHANGES = lazy_pattern(r"(?i)\W*(?:files?|path)\W*; \W*(?:what )?change[sd]?(?: made)?\W*(?:;.*)?")
_NOT_ASSERTED = lazy_pattern(
    r"(?i)\?$|^\W*(?:if|unless|once|until|when|before|without|with (?:that|it)|on (?:main|master|the base))\b"
    r"|\b(?:todo|reverted|undid|put (?:it|them) back|restored (?:it|them))\b"
)
_WISHED = lazy_pattern(
    r"(?i)\b(?:if|unless|once|until|should|would|could|will|might|may|must|make sure|ensure|whether|unable"
    r"|follow-up|next step|expect|hope|assume|please|(?:need|plan|asked|asks|going|tried|according|meant"
    r"|want)(?:s|ed)? to"
    r"|(?:ticket|issue|author|docs?|you) (?:says?|said|claims?))\b"
)
_WITHDRAWN = lazy_pattern(
    r"(?i)\b(?:previous(?:ly)?|earlier|originally|initially|at first|temporarily)\b(?!-)"
)
_NEGATED = lazy_pattern(r"(?i)\b(?:not|no|never|without|cannot|nor|neither)\b[\w ]*$|n't [\w ]*$")
_CONDITION = lazy_pattern(
    r"(?i)[,( ]+(?:only )?(?:if|unless|once|until|previously|earlier|originally|initially"
    r"|(?:where|when|as) (?:applicable|needed|necessary|appropriate))\b"
)
_OPENS_WITH_A_NAME = lazy_pattern(r"[^§:]*§(\d+)§(?:[^§:]*:|,| [-\u2013\u2014])")

#: What contradicts a statement, completing "The summary says ..., but ", with the places that show it.
Contradiction = tuple[str, list[Evidence]] | None


class Said(NamedTuple):
    """A sentence that speaks of this change."""

    sentence: Sentence
    #: The one before it in its paragraph, or that which introduces its list.
    before: Sentence | None
    #: It tells what was done even in the imperative: it is a title, or has a ticked box.
    is_done: bool
    is_ticked: bool
    #: It is an item of a list of changed files.
    lists_a_file: bool

    def names_in(self, masked: str) -> list[str]:
        return [self.sentence.names[int(number)].removesuffix("()") for number in NAME.findall(masked)]

    def place(self, parts: dict[str, str]) -> str:
        """Return where a statement puts its subject, or else the file that heads its sentence or its list."""
        if "place" in parts:
            return self.names_in(parts["place"])[0]
        lead_ins = [self.before] if self.before and self.before.masked.endswith(":") else []
        for sentence in (self.sentence, *lead_ins):
            opening = _OPENS_WITH_A_NAME.match(sentence.masked)
            if opening and language_of(name := sentence.names[int(opening[1])]):
                return name
        return ""


def said_in(blocks: Sequence[Block]) -> Iterator[Said]:
    is_in_a_table = False
    for block in blocks:
        is_a_row = is_in_a_table and block.is_item and "; " in block.text
        is_in_a_table = is_a_row or bool(_HEADS_CHANGES.fullmatch(block.text))
        lead_in = block.lead_in.rpartition(". ")[2] if block.lead_in.endswith(":") else ""
        if block.is_open_task or _IS_ELSEWHERE.match(block.heading) or _IS_ELSEWHERE.search(lead_in):
            continue
        before = next(sentences(Block(block.line, [lead_in])), None)
        is_listed = is_a_row or (block.is_item and bool(_LISTS_CHANGES.fullmatch(lead_in or block.heading)))
        for sentence in sentences(block):
            if _OPENS_AN_OPTION.match(sentence.text):
                break
            if not (sentence.is_too_long or _NOT_ASSERTED.search(sentence.masked.strip())):
                yield Said(
                    sentence, before, block.is_ticked or block is blocks[0], block.is_ticked, is_listed
                )
            before = sentence


def is_asserted(text: str, start: int, end: int) -> bool:
    """Only what leads up to a statement can make a wish of it: "added 5 tests to make sure" is none."""
    opening = re.match(r"\W*(?:(?:and|but|so) )?", text[start:end])
    before = text[: start + (opening.end() if opening else 0)].rpartition(";")[2]
    clause = re.split(r"\b(?:and|but|so) ", before)[-1]
    is_hedged = _WISHED.search(before) or _WITHDRAWN.search(clause) or _NEGATED.search(clause)
    return not is_hedged and not _CONDITION.match(text, end)
