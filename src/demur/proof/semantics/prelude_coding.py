"""The primitives for numerals, quoting, lines, regular expressions and encodings."""

import decimal
import re

from demur.proof.semantics.prelude import primitive

#: The regular expressions that programs have used, by a number that stands for each.
PATTERNS: dict[int, re.Pattern[str]] = {}
WAYS_TO_MATCH = ("search", "match", "fullmatch")


@primitive
def hex_digits(n: int) -> list[int]:
    """
    pre: n >= 0
    post: len(__return__) >= 1 and all(0 <= digit < 16 for digit in __return__)
    post: all((n < 16**k) == (len(__return__) <= k) for k in (1, 2, 3, 4, 6, 8, 16))
    """
    return [int(digit, 16) for digit in f"{n:x}"]


@primitive
def float_of_text(text: str) -> tuple[bool, float]:
    """Whether it is a number, and then which.

    post: not __return__[0] or (len(text) > 0 and ("-" in text or not __return__[1] < 0))
    """
    try:
        return True, float(text)
    except ValueError:
        return False, 0.0


@primitive
def decimal_of_text(text: str) -> tuple[bool, decimal.Decimal]:
    """
    post: not __return__[0] or len(text) > 0
    post: "-" in text or __return__[1].is_nan() or __return__[1] >= 0
    """
    try:
        return True, decimal.Decimal(text)
    except decimal.InvalidOperation:
        return False, decimal.Decimal(0)


@primitive
def quoted(text: str) -> str:
    """post: len(__return__) >= len(text) + 2"""
    return repr(text)


@primitive
def lines_of(text: str) -> list[str]:
    """
    post: len(__return__) <= len(text) and (len(__return__) > 0 or not text)
    post: all(len(line) <= len(text) and all(c != "\\n" and c != "\\r" for c in line) for line in __return__)
    """
    return text.splitlines()


@primitive
def has_form(text: str, test: int) -> bool:
    """post: len(text) > 0 or __return__ == (test == 0)"""
    return (text.isprintable, text.isidentifier, text.istitle)[test]()


@primitive
def match_spans(pattern: int, how: int, text: str) -> list[tuple[int, int]]:
    found = getattr(PATTERNS[pattern], WAYS_TO_MATCH[how])(text)
    return list(found.regs) if found else []


@primitive
def substituted(pattern: int, new: str, text: str) -> str:
    return PATTERNS[pattern].sub(new, text)


@primitive
def pieces(pattern: int, is_split: bool, text: str) -> list[str]:
    """post: (len(__return__) > 0 or not is_split) and all(len(each) <= len(text) for each in __return__)"""
    return PATTERNS[pattern].split(text) if is_split else PATTERNS[pattern].findall(text)


@primitive
def utf8(text: str) -> tuple[int, ...]:
    """
    pre: not any(0xD800 <= ord(c) <= 0xDFFF for c in text)
    post: len(text) < len(__return__) <= 4 * len(text) or text.isascii()
    post: all(0 <= byte < 256 for byte in __return__)
    """
    return tuple(text.encode())


@primitive
def from_utf8(data: tuple[int, ...]) -> tuple[bool, str]:
    """Whether it is valid, and then the text.

    pre: all(0 <= byte < 256 for byte in data)
    post: not __return__[0] or len(__return__[1]) <= len(data) <= 4 * len(__return__[1])
    """
    try:
        return True, bytes(data).decode()
    except UnicodeDecodeError:
        return False, ""
