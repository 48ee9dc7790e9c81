"""Shell text as simple commands, and whether the failure of each would be noticed."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterator
from typing import NamedTuple

_OPERATOR = re.compile(r"&&|\|\||[;|&()]")
_KEYWORDS = frozenset("if then else elif do while until ! { } time exec".split())
_SUBSTITUTION = re.compile(r"\$\{\{.*?\}\}|\$\([^()]*\)")
_REDIRECTION = re.compile(r"(?<!\S)(\d?>>?|&>)\s*(&\d|[^\s;|&\"']+)")
_MAX_CHAIN = 50
_SUCCEEDS = ("true", ":", "echo", "printf", "/bin/true")


class Command(NamedTuple):
    words: list[str]
    #: The line that it is written on.
    text: str
    #: Why its failure goes unnoticed, or empty.
    mask: str = ""


class _Piece(NamedTuple):
    words: list[str]
    text: str
    #: The operator after it. A line's end is ";".
    then: str


def commands_in(script: str, *, errexit: bool, pipefail: bool = False) -> Iterator[Command]:
    """`errexit` and `pipefail` are the options that the shell starts with."""
    pieces = list(_pieces(script))
    pipefail = pipefail or "pipefail" in script
    reads_status = "$?" in script or "PIPESTATUS" in script
    has_exited, depth = False, 0
    for at, piece in enumerate(pieces):
        words = piece.words
        depth += (words[0] in ("if", "case", "{")) - (words[0] in ("fi", "esac", "}"))
        if words[0] == "set":
            errexit = _errexit_after(words, errexit)
        if words == ["exit", "0"] and not depth and (not at or pieces[at - 1].then == ";"):
            has_exited = True
        mask = "it comes after `exit 0`" if has_exited else ""
        if not mask and not reads_status and words[0] not in ("if", "elif", "while", "until"):
            mask = _mask(pieces[at : at + _MAX_CHAIN], errexit=errexit, pipefail=pipefail)
        while words and words[0] in _KEYWORDS:
            words = words[1:]
        if words:
            yield Command(words, piece.text, mask)


def _errexit_after(words: list[str], errexit: bool) -> bool:
    for word in words[1:]:
        if word == "errexit":
            errexit = "+o" not in words
        elif re.fullmatch(r"[-+][a-z]*e[a-z]*", word):
            errexit = word[0] == "-"
    return errexit


def _mask(pieces: list[_Piece], *, errexit: bool, pipefail: bool) -> str:
    """For the first of the pieces."""
    if pieces[0].then == "|" and not pipefail and pieces[1:]:
        return f"the pipe into `{pieces[1].words[0]}` discards its exit status"
    for at, piece in enumerate(pieces[:-1]):
        following = pieces[at + 1].words
        if piece.then == "||":
            rest = [later.words for later in pieces[at + 1 :] if later.text == piece.text]
            fails = any(words[0] in ("exit", "false") and words[1:] != ["0"] for words in rest)
            is_hidden = (following[0] in _SUCCEEDS or following == ["exit", "0"]) and not fails
            return (
                f"`|| {following[0] if following[0] != 'exit' else 'exit 0'}` hides its failure" * is_hidden
            )
        if piece.then == ";":
            goes_on = not errexit and following not in (["fi"], ["done"], ["}"], ["exit"])
            return "the command after it decides the exit status" * goes_on
    return ""


def _pieces(script: str) -> Iterator[_Piece]:
    for line in re.split(r"(?<!\\)(?<!&&)(?<!\|\|)\n", script):
        text = _REDIRECTION.sub("", _SUBSTITUTION.sub("$COMPUTED", line.replace("\\\n", " ")))
        lexer = shlex.shlex(text, posix=True, punctuation_chars=";|&()")
        lexer.whitespace_split = True
        try:
            tokens = list(lexer)
        except ValueError:
            tokens = text.split()
        words: list[str] = []
        first_line = line.strip().partition("\n")[0]
        for token in [*tokens, ";"]:
            if token.strip(";|&()") or not token:
                words.append(token)
            elif words and (operators := [o for o in _OPERATOR.findall(token) if o not in "()"]):
                yield _Piece(words, first_line, operators[0])
                words = []
