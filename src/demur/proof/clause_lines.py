"""Finds the clauses in a docstring, and the lines that look like one and are not."""

from __future__ import annotations

import ast
import re
import unicodedata
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

_START = re.compile(r"(pre|post|raises)(?:\[([\w\s,.]*)\])?\s*::?(.*)")
_DOCUMENTED_RAISES = re.compile(r"Raises\s*:(.*)|:raises?[ :]\s*(.*)")
_EXCEPTIONS = re.compile(r"[-*\s]*`*([A-Z]\w*(?:, *[A-Z]\w*)*)`*\s*(?:$|[:.(-]|(?:if|when|on|for)\b)")
_CONDITION = r"(?:pre|post)(?:[-_ ]?cond(?:ition)?s?)?"
_MARK = r"(?:\s*[\[(][^\])]*[\])])?[*_`\s]*:"
_HEADING = re.compile(rf"[\W\d_]*{_CONDITION}{_MARK}", re.IGNORECASE)
_KEYWORD = re.compile(
    rf"(?<![a-z])(?:{_CONDITION}s?\d*|requires?|ensures?|inv)(?![a-z])(?:{_MARK}|\s*[-=;>]+)?",
    re.IGNORECASE,
)
_EXCUSE = re.compile(
    r"(?<![a-z])(?:pre(?:[-_ ]?cond\w*)?|requires?|inv)(?![a-z])|^(?:(?:or|if)\b|[-+*/%] *\w+$)",
    re.IGNORECASE,
)
_SPECIAL_NAME = re.compile(r"\b__(?:return|old)__\b|\b_ *(?:[=!]=|[<>])|(?:[=!]=|[<>]=?) *_\b")
_GOES_ON = re.compile(r"(?:and|or|if|else|for|in|is|not\s+in)\b|[<>=!*/%&|^.]")


@dataclass
class Entry:
    #: pre, post or raises. Empty for a line that is not read.
    keyword: str
    text: str
    #: Among the docstring's lines, from 0.
    line: int
    indent: int = 0
    #: It stands where only a clause can, so it is no prose.
    is_sure: bool = True
    #: For a line that is not read, the keyword of the clause that it may be a part of.
    after: str = "post"

    @property
    def may_excuse(self) -> bool:
        """Whether reading it could allow what the other clauses forbid."""
        return (self.keyword or self.after) != "post" or may_excuse(self.text)


def may_excuse(text: str) -> bool:
    """Whether a line that is not read may be meant to leave inputs out, or to allow more."""
    return bool(_EXCUSE.search(text))


def expression(text: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(f"({text}\n)", mode="eval").body if text.strip() else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def _is_condition(text: str) -> bool:
    node = expression(text.strip(" `*:"))
    return isinstance(node, ast.Compare | ast.BoolOp | ast.Call | ast.IfExp) or (
        isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
    )


def has_stray_clause(text: str) -> bool:
    """Whether a keyword, in any spelling, stands before a condition in text that is not read."""
    text = unicodedata.normalize("NFKC", text)
    for found in _KEYWORD.finditer(text):
        rest = text[found.end() :]
        is_marked = found[0].endswith(":") or not re.search(r"\w", text[: found.start()])
        is_code = _is_condition(rest) and re.search(r"[<>=(]", rest)
        if (is_marked and is_code) or (found[0].endswith(":") and _SPECIAL_NAME.search(rest)):
            return True
    return False


def _looks_like_clause(text: str) -> bool:
    plain = unicodedata.normalize("NFKC", text)
    is_heading = _HEADING.match(plain) and not re.match(r"\W*POST\W*?\s/", plain)
    return bool(is_heading or _SPECIAL_NAME.search(plain)) or has_stray_clause(text)


class _Section:
    """A keyword, with the lines that belong to it."""

    def __init__(self, first: Entry) -> None:
        first.text = "" if first.text.startswith("#") else first.text
        self.entries, self.margin, self.is_block = [first], first.indent, not first.text
        self.follows_gap = False

    def takes(self, text: str, line: int, indent: int) -> bool:
        last = self.entries[-1]
        if not last.text:
            last.text, last.line, last.indent = text, line, indent
        elif expression(last.text) is None:
            if self.follows_gap and indent <= self.margin:
                return False
            last.text += "\n" + text
        elif text.startswith(">>>") or not (indent > self.margin or self._lists(text)):
            return False
        elif self._goes_on(text, indent):
            last.text += "\n" + text
        else:
            self.entries.append(
                Entry(last.keyword, text, line, indent, self.is_block and not self.follows_gap)
            )
        self.follows_gap = False
        return True

    def _lists(self, text: str) -> bool:
        return self.is_block and not self.follows_gap and _is_condition(text)

    def _goes_on(self, text: str, indent: int) -> bool:
        if text[0] in "+-([" and indent > self.entries[-1].indent and not self.follows_gap:
            return True
        return bool(_GOES_ON.match(text)) or (text[0] in "+-" and not _is_condition(text))

    def may_own(self, text: str) -> bool:
        """Whether a line that is not indented under it could still be meant as a part of it."""
        last = self.entries[-1]
        is_rest = _GOES_ON.match(text) or (text[0] in "+-" and not self.follows_gap)
        if is_rest and expression(f"{last.text}\n{text}"):
            return True
        if _is_condition(text) or re.match(r"(?:and|or)\b", text):
            return bool(re.search(r"[<>=(_]|^not\b", text))
        return last.keyword == "raises" and not self.follows_gap and expression(text) is not None


def entries(docstring: str, column: int) -> Iterator[Entry]:
    """`column` is where the docstring's first line starts.

    A clause goes on while it is incomplete or indented. An indented line that can stand alone is another.
    """
    section: _Section | None = None
    for number, indent, text in _lines(docstring, column):
        if section and not text:
            section.follows_gap = True
        elif start := _START.fullmatch(text):
            yield from section.entries if section else ()
            section = _Section(Entry(start[1], start[3].strip(), number, indent))
        elif text.startswith("#"):
            yield from [Entry("", text, number)] if _looks_like_clause(text) else []
        elif not (section and not _DOCUMENTED_RAISES.match(text) and section.takes(text, number, indent)):
            yield from section.entries if section else ()
            if section and section.may_own(text):
                yield Entry("", text, number, after=section.entries[0].keyword)
            elif _looks_like_clause(text):
                yield Entry("", text, number)
            section = None
        if section and not text.startswith("#") and has_stray_clause(text.partition("#")[2]):
            yield Entry("", text, number)
    yield from section.entries if section else ()


def changeable(docstring: str) -> tuple[int, set[str]] | None:
    """The line of the first `post[x, y]:`, and the arguments that all such lines allow to change."""
    starts = {number: _START.fullmatch(text) for number, _, text in _lines(docstring, 0)}
    lists = {n: each[2] for n, each in starts.items() if each and each[1] == "post" and each[2] is not None}
    return (min(lists), set(re.findall(r"(?<![\w.])\w+", ",".join(lists.values())))) if lists else None


def documented_exceptions(docstring: str, column: int) -> Iterator[Entry]:
    """Those under `Raises:` or after `:raises`, as docstrings commonly list them."""
    margin = listed = None
    for number, indent, text in _lines(docstring, column):
        if start := _DOCUMENTED_RAISES.fullmatch(text):
            text = (start[1] or start[2] or "").strip()
            margin, listed = None if text else indent, None
        elif text and margin is not None and indent > margin:
            listed = listed or indent
            text = text if indent <= listed else ""
        else:
            margin, text = None if text else margin, ""
        if names := _EXCEPTIONS.match(text):
            yield Entry("raises", names[1], number)
        elif text:
            yield Entry("", text, number, after="raises")


def _lines(docstring: str, column: int) -> Iterator[tuple[int, int, str]]:
    for number, line in enumerate(docstring.split("\n")):
        indent = len(line) - len(line.lstrip())
        yield number, indent if number else column, line.strip()
