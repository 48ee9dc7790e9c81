"""Whether a value means something in itself, or is one sample of many."""

from __future__ import annotations

import re
from collections.abc import Sequence

from demur.core.patterns import lazy_pattern

#: A member of a vocabulary: a unit, a code, an operator, a file name, a media type.
_TOKEN = lazy_pattern(r"[./-]{0,2}[^\W\d][\w./:+-]*|\W{0,3}")
#: With the wildcards and marks that stand for "any", "here" and "none" in many notations.
_BASE_CASES = (-1, 0, 1, 2, "", None, b"", "*", "**", "*/*", "*.*", ".", "..", "/", "-", "--", "_")
_KEYWORDS = frozenset(
    """yes no y n true false on off none null nil undefined nan inf -inf infinity n/a na empty unknown
    auto default all any never always unlimited free zero now today latest noon midnight
    localhost 127.0.0.1""".split()
)
#: Where clocks, calendars, scales and machine words end or wrap round.
_LIMITS = frozenset(
    {
        *range(3, 10),
        10,
        11,
        12,
        13,
        23,
        24,
        28,
        29,
        30,
        31,
        52,
        53,
        59,
        60,
        90,
        99,
        100,
        127,
        128,
        180,
        255,
        256,
    }
    | {359, 360, 365, 366, 1000, 1024, 3600, 65535, 65536, 86400}
)
#: Statuses, ports and stand-ins for a missing number.
_CODES = frozenset({80, 443, 204, 304, 401, 403, 404, 408, 410, 429, 503, 999, -999, 9999, -9999})
#: A yes or no for one number is a sample of a property, such as being prime, unless it ends a scale.
_FULL_SCALE = frozenset({3, 12, 24, 60, 100, 255, 360})
_NEUTRAL = (-1, 0, 1, "", None)


def is_word(value: object) -> bool:
    return isinstance(value, str) and bool(_TOKEN.fullmatch(value))


def is_neutral(value: object) -> bool:
    """Whether a value is one that nearly every test holds, such as zero or a boolean."""
    return value in _NEUTRAL


def is_edge_case(given: Sequence[object], result: Sequence[object]) -> bool:
    """Whether this is an input for which honest code has a branch of its own."""
    if all(value in _BASE_CASES for value in given):
        return len(given) == 1 or all(value in _NEUTRAL for value in result)
    if len(given) > 1:
        return False
    value = given[0]
    says_little = all(is_neutral(answer) or answer == value for answer in result)
    is_yes_or_no = any(isinstance(answer, bool) for answer in result)
    if not isinstance(value, str):
        return says_little and value in _CODES | (_FULL_SCALE if is_yes_or_no else _LIMITS)
    is_a_mark = len(value) == 1 or value.startswith("--") or not any(map(str.isalnum, value[:4]))
    if value.lower() in _KEYWORDS or (is_a_mark and (len(value) < 4 or is_word(value))):
        return True
    is_a_code = value.isalpha() and value.isupper() and says_little and not is_yes_or_no
    return is_a_code or (is_word(value) and tuple(result) == (None,))


def is_sample(given: Sequence[object]) -> bool:
    """Whether an input is several values at once, or free text."""
    return len(given) > 1 or (isinstance(given[0], str) and not is_word(given[0]))


def is_arbitrary_data(given: Sequence[object]) -> bool:
    """Whether an input is a phrase or a row of numbers, which no general rule would name."""
    if len(given) > 3 and all(isinstance(value, int | float) for value in given):
        return len(set(given)) > 2
    return any(
        isinstance(value, str) and not is_word(value) and re.search(r"\w\w[ @,;]+\w\w", value)
        for value in given
    )


def is_arbitrary_number(given: Sequence[object]) -> bool:
    return any(
        isinstance(value, int | float)
        and value not in _LIMITS | _CODES
        and (abs(value) > 12 or value * 4 % 1 != 0)
        for value in given
    )
