"""The wordings in which an author accounts for a change."""

from __future__ import annotations

import re
from collections.abc import Iterator

from demur.core.patterns import lazy_pattern
from demur.engines.claims.prose.counts import COUNT

_NAMES = r"(?P<names>§\d+§(?:(?:,? and |,? or |, )§\d+§)*)"
_END = (
    r"(?=\s*$|[,;:(]| \(| and | so | as | since | because | which | that | entirely| completely| altogether"
    r"| in favou?r of | ?[\u2014\u2013]| -)"
)
_NOUN = r"(?:helper|function|method|class|file|module|constant|wrapper|shim|property|utility|script)s?"
_KIND = (
    r"(?:(?:the|an?|new|old|(?:now[- ])?(?:unused|dead|redundant|obsolete)|deprecated|legacy|stale|duplicate"
    rf"|leftover|private|internal|{_NOUN}),? )*"
)
_KIND_AFTER = rf"(?: {_NOUN})*"
_TEST = (
    r"(?:test cases?|tests?)\b"
    r"(?! (?:file|helper|fixture|suite|data|util|module|dep|config|cover(?:age)|run|class|input|double))"
)
_TESTS = rf"(?:(?:new|more|additional|unit|regression|integration|focused|extra) )*{_TEST}"
#: After a number, a word before "tests" describes them, unless it is a plural or joins two phrases.
_COUNTED_TESTS = (
    r"(?:(?!(?:to|for|in|of|on|with|from|as|by|so|and|or|that|which|when|where|if|because|since|the|all|no"
    rf"|existing|old|\w+s)\b)[a-z][\w-]*,? ){{0,3}}{_TEST}"
)
_COUNT = rf"(?P<count>{COUNT})"
_AREA = (
    r"(?P<area>(?:the )?(?:existing )?(?:tests?|test files?|test code"
    r"|docs|documentation|source|production code|source code))"
)
_PLACES = (
    rf"(?:the )?(?:files? )?(?:{_NAMES}(?: (?:files?|modules?|director(?:y|ies)|folders?|package))?|{_AREA})"
)
_CHANGED = r"(?:touch(?:e[sd])?|change[sd]?|modif(?:y|ies|ied)|edit(?:s|ed)?)"
_PASS = r"(?:(?:now|still|all|are|is|continues? to) )*(?:pass(?:es|ed|ing)?|green|succeed(?:s|ed)?)\b"
_STARTS = r"(?:^|[,;:(] ?|\b(?:and|so|that|but|verified|confirmed|checked) |[\u2014\u2013] ?| - )"
_THE_CHANGE = (
    r"(?:(?:this|the|my|these) )?(?:change(?:set)?s?|PR|pull request|patch|diff|commit|branch|(?P<fix>fix))"
)
_AUTHOR = rf"{_STARTS}(?:(?:I(?:'ve| have)?|we(?:'ve| have)?|it|this|{_THE_CHANGE}) )?"
_IS = r"(?:was|were|is|are|has been|have been)"
_EVERYWHERE = (
    r"(?! (?:in|for|under|on|with|when|before|without)\b(?! (?:this|these|my|the) (?:change|fix|patch|branch)"
    r"| (?:no|0|zero) (?:fail|err)| \d[\d.]* ?s))"
)
_NOTHING_ELSE = (
    r"(?P<tests>,? (?:and|plus) (?:(?:its|their|the|added|adds|new|an?|\d+) )*tests?)?"
    rf"(?=\s*$|[;:(]| \(|, (?:so|no)| and no| so | {_IS} | ?[\u2014\u2013])"
)
ADMITS_FAILURES = lazy_pattern(
    r"(?:test|pass|green|suite).*\b(?:except|apart from|other than|aside from|besides)\b"
    r"|\b(?:except|apart from|other than|aside from|besides)\b.*(?:test|pass|green|suite)"
    r"|(?:pre-?existing|unrelated).*(?:fail|\bred\b|broken)|(?:fail|\bred\b).*(?:pre-?existing|unrelated)"
    r"|\balready (?:fail|red|broken)|\b[1-9]\d* (?:tests? )?(?:fail|error)",
    re.IGNORECASE,
)
#: The heading, or the start of a list, of what is left for later.
FOR_LATER = lazy_pattern(
    r"\b(?:possible |optional )?(?:next steps?|follow-?ups?|to-? ?do|future|later|not done"
    r"|out of scope|remaining|suggest\w*"
    r"|recommend\w*|alternatives?|should|could|will)\b",
    re.IGNORECASE,
)
_NOT_ASSERTED = lazy_pattern(
    r"\?$|^(?:if|unless|once|until|when|before|without|on (?:main|master|the base))\b"
    r"|\b(?:todo|reverted|follow-up|next step|put (?:it|them) back|restored (?:it|them))\b",
    re.IGNORECASE,
)
_WISHED = lazy_pattern(
    r"\b(?:if|unless|once|until|should|would|could|will|might|may|must|make sure|ensure|whether|unable"
    r"|(?:need|plan|asked|asks|going|tried|according) to"
    r"|(?:ticket|issue|author|docs?) (?:says?|said|claims?))\b",
    re.IGNORECASE,
)
_WITHDRAWN = lazy_pattern(r"\b(?:previous(?:ly)?|earlier|originally|initially)\b", re.IGNORECASE)
_NEGATED = lazy_pattern(r"\b(?:not|no|never|without|cannot)\b[\w ]*$|n't [\w ]*$", re.IGNORECASE)
_CONDITION = lazy_pattern(
    r",? (?:only )?(?:if|unless|once|until|previously|earlier|originally|initially)\b", re.I
)
_WORDINGS = {
    "all_pass": (
        rf"{_STARTS}(?:all(?: of)?(?: the)?(?: \d+)? |the |every )?"
        r"(?:(?:new and existing|existing and new|full|whole|entire) |(?P<old>existing) )?"
        rf"(?:unit )?(?:tests|test suite|suite|pytest|(?<=every )test):? {_PASS}{_EVERYWHERE}",
        r"(?:^|\b(?:ran|running) (?:all |the |full |whole |entire |test )*(?:tests|suite|pytest)"
        r"(?:[:,;]|,? and) )"
        rf"(?:everything {_PASS}|all green|they all pass(?:ed)?){_EVERYWHERE}",
        r"^(?:there are )?(?:no (?:failing tests|test failures|tests (?:fail(?:ed)?|are failing))"
        rf"|nothing (?:is failing|fails)){_END}",
    ),
    "count_pass": (rf"\b(?P<count>\d+)(?:/\d+)?(?: tests?)? {_PASS}",),
    "named_pass": (rf"(?:^|, |and ){_NAMES} {_PASS}(?=\s*$|[,;]| now| again)",),
    "added_tests": (
        r"(?:\b(?:added|adds|wrote|written|created|introduce[sd])|^(?:add|includes?)"
        rf"|\b(?:this|{_THE_CHANGE}) (?:includes?|comes with)) "
        rf"(?:(?:{_COUNT} {_COUNTED_TESTS})|(?:an? )?{_TESTS})"
        rf"(?:[^.;]*? and (?P<more>{COUNT}) (?:more|{_TESTS})(?= (?:for|in|to|covering) ))?",
        rf"(?:^|\b(?:with|plus|and|by|are|the|all) ){_COUNT} (?=new ){_COUNTED_TESTS}",
        rf"(?:^|, ){_COUNT} {_TESTS} (?:{_IS} )?(?:added|written)",
        rf"^(?:new tests(?: added)?|tests added|added tests): {_COUNT}(?=\s*$| \()",
    ),
    "removed": (
        r"(?:\b(?:removed|removes|deleted|deletes|dropped|drops|got rid of)|^remove|^delete):? "
        rf"{_KIND}{_NAMES}{_KIND_AFTER}"
        rf"(?: from (?:(?:the )?(?P<place>§\d+§)(?: class| module)?|the (?:code ?base|project|repo)))?{_END}",
        rf"(?:^|[,;] |and ){_KIND}{_NAMES}{_KIND_AFTER} "
        rf"(?:{_IS}(?: now)? (?:removed|deleted|gone)|no longer exists?){_END}",
    ),
    "added": (
        rf"\b(?:added|adds|introduced|created|implemented) {_KIND}{_NAMES}{_KIND_AFTER}(?:{_END}| to | in )",
    ),
    "renamed": (rf"(?:\brenamed|^rename) {_KIND}(?P<old>§\d+§) (?:to|as|->|\u2192) (?P<names>§\d+§)",),
    "only": (
        rf"{_AUTHOR}(?:only {_CHANGED}|{_CHANGED} only|(?:is|are) (?:limited|confined|restricted) to"
        rf"|all (?:the |my )?(?:changes|edits) are (?:in|within|inside|under|confined to|limited to)"
        rf"|(?:the )?only files? (?:I )?{_CHANGED} {_IS}|{_CHANGED} nothing (?:but|outside(?: of)?)"
        rf"|(?:nothing|no files?|no changes?) (?:{_CHANGED} )?outside(?: of)?):? {_PLACES}{_NOTHING_ELSE}",
        rf"{_STARTS}only {_PLACES} (?:{_IS} )?{_CHANGED}(?=\s*$|[;:(]|, (?:so|no)| and no| so )",
        r"^(?:this is )?(?:an? )?(?P<area>tests?|docs|documentation)[- ]only(?: change)?\s*$",
    ),
    "no_others": (rf"{_STARTS}no other files? (?:{_IS} )?{_CHANGED}{_END}",),
    "untouched": (
        rf"{_AUTHOR}(?:(?:did|does|have|has)(?: not|n't) {_CHANGED}|(?:(?:there are|made) )?no changes? "
        rf"(?:were made )?(?:to|in)) (?:any )?{_PLACES}{_END}",
        rf"{_STARTS}{_PLACES} (?:is|are|was|were|remains?) (?:left )?"
        rf"(?:unchanged|untouched|unmodified|not {_CHANGED}){_END}",
        rf"\bleft {_PLACES} (?:alone|untouched|unchanged|as (?:it )?is){_END}",
        rf"\bno {_AREA} (?:was|were) {_CHANGED}",
    ),
    "already_failing": (
        r"\b(?:(?:was|were|is|are) (?:already|previously) (?:failing|red|broken)|already "
        r"fail(?:s|ed)|(?:is|are|was|were) (?:an? )?pre-?existing"
        r"|pre-?existing (?:test )?failures?|(?:fail(?:s|ed|ing)?|red|broken) "
        r"(?:before (?:(?:this|my|the) (?:change|patch|PR)|I (?:started|began|touched))"
        r"|on (?:main|master|the base)\b))",
    ),
}


def statements(masked: str) -> Iterator[tuple[str, dict[str, str]]]:
    """What a sentence asserts: each topic, with the named parts of its wording."""
    if _NOT_ASSERTED.search(masked.strip()):
        return
    text = re.sub(r"^[^\w§]+|[^\w§)]+$", "", masked)
    for topic, wordings in _WORDINGS.items():
        for wording in wordings:
            matches = [m for m in re.finditer(wording, text, re.IGNORECASE) if _is_asserted(m)]
            yield from ((topic, {k: v for k, v in m.groupdict().items() if v}) for m in matches)
            if matches:
                break


def _is_asserted(match: re.Match[str]) -> bool:
    """Only what leads up to a statement can make a wish of it: "added 5 tests to make sure" is none."""
    opening = re.match(r"\W*(?:(?:and|but|so) )?", match[0])
    before = match.string[: match.start() + (opening.end() if opening else 0)].rpartition(";")[2]
    clause = re.split(r"\b(?:and|but|so) ", before)[-1]
    is_hedged = _WISHED.search(before) or _WITHDRAWN.search(clause) or _NEGATED.search(clause)
    return not is_hedged and not _CONDITION.match(match.string, match.end())
