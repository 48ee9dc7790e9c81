"""Untracked files that hold a person's variables and keys, which no report may show."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Collection

from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of

_VARIABLES = lazy_pattern(
    r"\.env([._-].*)?|.*\.env|(.*\.)?env\.local|\.envrc(\..*)?|\.flaskenv|\.dev\.vars(\..*)?", re.IGNORECASE
)
_TEMPLATE = lazy_pattern(r"(^|[._-])(example|sample|template|dist|defaults|schema)($|\.)", re.IGNORECASE)
_KEY_STORE = lazy_pattern(
    r"[._]netrc|\.pypirc|\.pgpass|\.git-credentials|\.?(credentials|secrets?)(\.(json|toml|ya?ml|ini))?"
    r"|.*\.(key|p12|pfx|jks|keystore|ppk)"
)
_KEY = lazy_pattern(
    rb"-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----(\s|\\n)+[\w+/:,-]{8}|[:\n]_auth\w* *= *[^$\s]"
)
_ASSIGNMENT = lazy_pattern(r"""^\s*(?:export\s+)?["']?([\w./:@-]+)["']?\s*(?:=|:\s)\s*(.*)""")
_HIDDEN = "<private>"
_SHORTEST_INSIDE_A_WORD = 6
#: What is left of a long value on either side of the dots that shorten it.
_CUT_SHORT = lazy_pattern(r"(?<![\w+/-])[\w+/-]{6,}(?=\.\.\.|…)|(?:(?<=\.\.\.)|(?<=…))[\w+/-]{6,}")


def occurrence_of(secret: str) -> str:
    """A pattern for a secret. A short one counts only as a word of its own."""
    is_short = len(secret) < _SHORTEST_INSIDE_A_WORD
    return rf"(?:(?<![^\W_])|(?<=\\[nt])){re.escape(secret)}(?![^\W_])" if is_short else re.escape(secret)


def masked(text: str, secrets: Collection[str]) -> str:
    """The text with each secret replaced, and what a runner leaves of one when it shortens it."""

    def unless_public(piece: re.Match[str]) -> str:
        return _HIDDEN if any(piece[0] in secret for secret in secrets) else piece[0]

    for secret in sorted(secrets, key=len, reverse=True):
        if secret in text:
            text = re.sub(occurrence_of(secret), _HIDDEN, text)
    return _CUT_SHORT.sub(unless_public, text) if secrets else text


def holds_variables(path: str) -> bool:
    name = posixpath.basename(path)
    return bool(_VARIABLES.fullmatch(name)) and not _TEMPLATE.search(name) and not language_of(path)


def is_private(path: str, data: bytes = b"") -> bool:
    """Whether a file is a `.env` or a store of keys, by its name or by a key in its content."""
    if language_of(path):
        return False
    return holds_variables(path) or bool(
        _KEY_STORE.fullmatch(posixpath.basename(path)) or _KEY.search(b"\n" + data)
    )


def variables_in(text: str) -> set[str]:
    return {match[1] for line in text.splitlines() if (match := _ASSIGNMENT.match(line))}


def assignments_in(text: str) -> set[tuple[str, str]]:
    """Each assignment's value, with each way in which a file or a mapping shows it beside its name."""
    found = set()
    for line in text.splitlines():
        if (match := _ASSIGNMENT.match(line)) and (value := match[2].partition(" #")[0].strip(" ,\"'")):
            forms = ("{}={}", "{}: {}", "{}: '{}'", "'{}': '{}'", "'{}', '{}'", '"{}": "{}"', '"{}":"{}"')
            found |= {(value, line.strip()), *((value, form.format(match[1], value)) for form in forms)}
    return found


def values_in(text: str) -> set[str]:
    """The value of each assignment, and each other line but comments, with and without a trailing comment."""
    values = set()
    for line in text.splitlines():
        value = match[2] if (match := _ASSIGNMENT.match(line)) and match[2].strip("=") else line
        if not line.lstrip().startswith("#"):
            for part in (value, value.partition(" #")[0], *value.split("\\n")):
                values.add(part.strip().removesuffix(",").strip("\"'"))
            values.update(re.findall(r"(?:://[^:/]*:|\bpassword )([^@\s]+)", value))
    return values
