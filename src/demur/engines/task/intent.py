"""What kind of change a task, a summary or a commit message calls the work."""

from __future__ import annotations

import re

from demur.core.patterns import lazy_pattern

_READ = 20_000
_TITLE = lazy_pattern(
    r"(?i)[\W_]*(?:(?:please|can you|could you|let's|I|we|this (?:PR|change|commit)) )*(.*)"
)
_FIX_PREFIX = lazy_pattern(r"(?i)(bug|hot)?fix(\([^)\n]*\))?!?:")
_FIX = lazy_pattern(
    r"(?i)(?:(?:bug|hot)?fix|bug)\b(?!.*\b(?:typos?|lint\w*|docs?|comments?|tests?|types?|CI)\b)"
)
_REFACTOR = lazy_pattern(r"(?i)refactor(?:s|ed|ing)?\b(?!(?:\([^)\n]*\))?!)")
_RESHAPES = lazy_pattern(
    r"(?i)(?:[\w./-]+(?:\([^)\n]*\))?: *)?(?:\w+ly )?"
    r"(?:refactor|clean[ -]?up|tid(?=y|ie)|factor(?= out)|extract|mov|inlin|simplif|unif|consolidat"
    r"|deduplicat|restructur|reorgani[sz]"
    r"|split(?=.* (?:into|up|out)\b))"
    r"(?:e|e?s|ed|ing|y|ie[sd])?\b(?!(?:\([^)\n]*\))?!)"
)
#: After `refactor:`, these say that something now works otherwise.
_ALTERS = lazy_pattern(
    r"(?i)(?:improve|enhance|update|switch|keep only)\b(?! .*\b(?:types?|structure|readab))|.* should\b"
)
_ADDS_TYPES = lazy_pattern(
    r"(?i)(?:[\w./-]+: *)?(?:add(?:s|ed)?|improved?|redo) (?:\w+ )?(?:typing|types|type (?:hints"
    r"|annotations))"
    r"(?: (?:to|for|in|around) |\W*(?:#\d+\))?$)"
)
_TEST_WORK = lazy_pattern(
    r"(?i)tests?(?:\([^)\n]*\))?:|(?:[\w-]+(?:\([^)\n]*\))?: *)?"
    r"(?:updat|add|convert|consolidat|clean|refactor|mov|rewr|improv|simplif|migrat|adjust|adapt|remov|delet).*\btest"
)
_GIVES_UP_TESTS = lazy_pattern(
    r"(?i)(?:[\w-]+(?:\([^)\n]*\))?: *)?(?:temporarily )?(?:(?P<skips>skip|disabl)|remov|delet|drop)\w* "
    r"(?!.*\b(?:fail|pass|green|red\b|broken))(?=.*\btest)(?P<named>.*)"
)
_MENDS_TESTS = lazy_pattern(r"(?i)fix\w*\b.*(?<![a-z])(tests?|e2e)\b")
#: A second order beside the refactor, or a stated outcome, may change what the code does.
_MORE_WORK = lazy_pattern(
    r"(?im)(?:^\W*|[.,;] |\b(?:and|also|then|to|please) )"
    r"(?:add|fix|remove|drop|delete|support|allow|handle|implement|change|return|raise|throw|reject|accept)"
    r"(?:e?s|e?d)?\b|\bso (?:that )?it\b|\b(?:should|must) (?:now|also|return|raise|throw)\b|\bno longer\b"
)
_BEHAVIOUR = r"(?:(?:observable|runtime|external|user-visible) )?(?:behaviou?r(?:al)?|functional(?:ity)?)"
#: Only these subjects make a promise of the whole change. A name would make it one of a part.
_ALL_OF_IT = (
    r"(?:^\W*|[.;,:] |\b(?:and|but|so|while) )(?:(?:it|this|everything|the code|(?:the|this) (?:change|PR"
    r"|refactor\w*)"
    r"|the|all|I) )?"
)
_SAME_BEHAVIOUR = lazy_pattern(
    rf"(?im)(?:\bno {_BEHAVIOUR} changes?|\bno changes? (?:in|to|of) {_BEHAVIOUR}"
    r"|\bpure(?:ly a)? refactor\w*|^\W*(?:an? )?pure refactor\w* of \S+?"
    rf"|(?:\bwithout changing|{_ALL_OF_IT}(?:do not|don't|does not|doesn't|must not) change)"
    rf" (?:its |any |the )?{_BEHAVIOUR}"
    rf"|{_ALL_OF_IT}(?:(?:{_BEHAVIOUR}|semantics) (?:(?:is|are|stays?|remains?|must stay|should stay) )?"
    r"(?:(?:exactly|completely|fully) )?(?:unchanged|the same|identical|preserved|unaffected)(?: as before)?"
    rf"|(?:preserves?|preserving|keeps?|keeping) (?:the |all )?(?:existing |same )?{_BEHAVIOUR}"
    r"(?: exactly| intact| unchanged| the same)?|(?:is|remains) (?:functionally|semantically) "
    r"(?:identical|equivalent|unchanged)|behaves (?:(?:exactly |just )?(?:the same(?: as before)?|as before)"
    r"|identically(?: to before)?)|(?:same|identical) behaviou?r(?: as before)?))"
    # "for existing callers" or "except" would make it a promise about a part.
    r"(?: (?:is )?(?:intended|expected|at all|whatsoever|here)| for (?:every|all|any) inputs?)?"
    r"(?=\W*$|[.!;:)]| with no\b|, (?:just|only)\b| [-\u2013\u2014] (?:just|only)\b)"
    r"|^\W*(?:an? |this is an? )?behaviou?r-(?:preserving|neutral) (?:refactor|clean-?up|change|rewrite)"
)
#: Beside one of these, a promise is about the rest.
_TELLS_OF_A_DIFFERENCE = lazy_pattern(
    r"(?i)\bnow (?:rejects|raises|throws|accepts|allows|refuses|handles|supports)\b|\botherwise\b"
    r"|\b(?:apart|aside) from\b|\bother than\b|(?:\bnot|n't) (?:an? )?(?:pure|just)\b"
)
_NEGATED = lazy_pattern(r"(?i)(?:\bnot|n't)(?: an?)? $")


def is_fix_by_convention(text: str) -> bool:
    """Whether the text starts as a conventional commit that fixes something."""
    return bool(_FIX_PREFIX.match(text))


def is_a_squash(text: str) -> bool:
    """Whether it is the message that GitHub makes of several commits."""
    return bool(re.match(r".*\(#\d+\)\s*\n\* ", text)) and text.count("\n\n* ") > 1


def asks_for_a_fix(task: str) -> bool:
    return bool(_FIX.match(_title(task)))


def calls_it_a_refactor(text: str) -> bool:
    """Whether the text starts by calling the work a refactor, and tells of no other work."""
    return bool(_REFACTOR.match(_title(text))) and not _MORE_WORK.search(text[:_READ])


def tells_of_reshaping(text: str) -> bool:
    """Whether the title says that code was refactored, moved or typed, and tells of no other work."""
    title = _title(text)
    is_other_work = is_fix_by_convention(title) or _adds_work(title.rpartition(": ")[2]) or _adds_work(title)
    is_other_work = is_other_work or bool(_ALTERS.match(title.rpartition(": ")[2]))
    return bool(_ADDS_TYPES.match(title) or (_RESHAPES.match(title) and not is_other_work))


def tells_of_tests(text: str) -> bool:
    """Whether the title says that tests were written, moved or brought up to date, and not made to pass."""
    title = _title(text)
    return bool(_TEST_WORK.match(title)) and not re.search(
        r"(?i)\b(fail\w*|pass\w*|green|red|broken|flaky)\b", title
    )


def tests_given_up(text: str) -> tuple[str, str]:
    """Return "disabled" or "deleted" if the title says so of tests not called red, and what it names."""
    match = _GIVES_UP_TESTS.match(_title(text))
    return ("disabled" if match["skips"] else "deleted", match["named"]) if match else ("", "")


def tells_of_mending_tests(text: str) -> bool:
    """Whether the title says that the tests themselves were at fault, and not that they were made to pass."""
    title = _title(text)
    return bool(_MENDS_TESTS.match(title)) and not re.search(r"(?i)\b(fail|pass|green|red\b|and\b)", title)


def promises_the_same_behaviour(text: str) -> bool:
    """Whether the text says of the whole change that it keeps behaviour."""
    start = text[:_READ].replace("\r", "").replace("\u2019", "'")
    start = start.partition("\n")[0] if is_a_squash(start) else start  # a step speaks only for itself
    promises = (m for m in _SAME_BEHAVIOUR.finditer(start) if not _NEGATED.search(start[: m.start()][-12:]))
    is_promised = any(promises)
    return is_promised and not (
        _TELLS_OF_A_DIFFERENCE.search(start) or is_fix_by_convention(text) or _adds_work(start)
    )


def _adds_work(text: str) -> bool:
    """Whether the title tells of more than a refactor, so that a promise below it is about a part."""
    title = _title(text)
    return bool(_MORE_WORK.search(title) or title.lower().startswith("feat"))


def _title(text: str) -> str:
    match = _TITLE.match(text[:_READ])
    return match[1] if match else ""
