"""Numbers in words, and counts of callers that a sentence gives in passing."""

import re

NUMBERS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen".split()
)
NUMBERS += "sixteen seventeen eighteen nineteen twenty".split()
COUNT = rf"\d+|{'|'.join(NUMBERS)}|a single|single|both|a dozen"
_ALL = r"all(?: of)?(?: the)?"
_NUMBER = rf"(?:only |exactly |just )?(?P<count>{COUNT})"
_SUBJECT = r"(?P<subject>§\d+§)"
_NOT_NARROWED = r"(?! (?:in|inside|within|from|outside|under|that|which|with|without|where|when)\b)"
_IN_PASSING = (
    rf"(?:{_ALL}|the|each of the|(?=both)) ?{_NUMBER} (?:existing |current )?"
    rf"(?P<unit>call[ -]?sites|callers|calls) (?:of|to|for) {_SUBJECT}",
    rf"(?:{_ALL}|the) {_NUMBER} (?P<unit>places|methods|functions)"
    rf" (?:(?:that|which) calls?|calling) {_SUBJECT}",
    rf"all {_NUMBER} {_SUBJECT} (?P<unit>call[ -]?sites|callers)",
    rf"all {_NUMBER} of its (?P<unit>call[ -]?sites|callers)",
)


def count_in_passing(clause: str) -> dict[str, str]:
    """Return the parts of a count in a clause that asks for something: "update all 8 call sites of `x`"."""
    for wording in _IN_PASSING:
        if match := re.search(rf"\b{wording}{_NOT_NARROWED}", clause, re.IGNORECASE):
            return match.groupdict() | {"counted": match[0]}
    return {}


def number(word: str) -> int:
    word = word.lower()
    if word in NUMBERS:
        return NUMBERS.index(word)
    return int(word) if word.isdigit() else {"both": 2, "a dozen": 12}.get(word, 1)
