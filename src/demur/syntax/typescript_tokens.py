"""Find token sequences that no TypeScript or JavaScript program can hold."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.syntax.problem import Problem

_TOKEN = lazy_pattern(
    r"""(?P<space>\s+|//[^\n]*|/\*.*?\*/|\A\#![^\n]*)
    |(?P<string>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')
    |(?P<number>\.?\d(?:[eE][+-]|[\w.])*)
    |(?P<word>[\#\\]?(?:[\w$]|[^\x00-\x7f])+)
    |(?P<mark>/\*|\.\.\.|[=!]==?|=>|&&=?|\|\|=?|\?\?=?|\?\.(?!\d)|\+\+|--|\*\*=?|[-+*%&|^]=|.)""",
    re.VERBOSE | re.DOTALL,
)
_REGEX = lazy_pattern(r"/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.)*+\])++/\w*")
_TEMPLATE_TEXT = lazy_pattern(r"(?:[^`\\$]++|\\.|\$(?!\{))*(`|\$\{)", re.DOTALL)
_JSX_TAG = lazy_pattern(r"<(?:>|[A-Za-z_$][\w.:$-]*(?=[\s/><])(?!\s+extends\s))")
_JSX_INSIDE_TAG = lazy_pattern(
    r"""(?>(?:[^{}<>"'/]|"[^"]*"|'[^']*'|<[^<>]*>|//[^\n]*|/\*.*?\*/)*)(\{|/?>)""", re.DOTALL
)
_JSX_TEXT = lazy_pattern(r"[^<{]*+(\{|</[^<>]*>|<)")
_LEFTOVER = lazy_pattern(r"^(?:<{7} |>{7} |```\w+$)", re.MULTILINE)

_PAIRS = {"(": ")", "[": "]", "{": "}"}
_BEFORE_A_VALUE = set(
    "return typeof case do else in of void delete throw new await yield instanceof default".split()
)
_NEEDS_A_LEFT_SIDE = set("= == === != !== => && || ?? += -= *= %= % ** . ?.".split())
_NEEDS_A_RIGHT_SIDE = _NEEDS_A_LEFT_SIDE | set("&&= ||= ??= / ... + - | & ^ *".split())
_CLOSES = {")", "]", "}", ";", ",", ""}
_KEYWORDS = _BEFORE_A_VALUE | set(
    """abstract accessor as assert asserts async break catch class const continue declare defer enum export
    extends finally for from function get global if implements import infer interface is keyof let module
    namespace out override private protected public readonly require satisfies set source static switch try
    type unique using var while with""".split()
)


class _Token(NamedTuple):
    kind: str
    text: str
    line: int
    #: The bracket that it stands in, or "object" for one that surely opens an object literal.
    within: str = ""


class _Impossible(Exception):
    def __init__(self, message: str, line: int) -> None:
        self.problem = Problem("invalid", message, line)


def impossible_tokens(text: str, with_jsx: bool, suspect: Sequence[tuple[int, int]]) -> Problem | None:
    """`suspect` holds the ranges of lines over which the parser stumbled."""
    if leftover := _LEFTOVER.search(text):
        line = text.count("\n", 0, leftover.start()) + 1
        if any(first - 1 <= line <= last + 1 for first, last in suspect):
            return Problem("invalid", "a conflict marker or a Markdown fence is left in it", line)
    try:
        tokens = _Lexer(text, with_jsx).code("")
    except _Impossible as impossible:
        return impossible.problem
    for problem in _bad_neighbours(tokens):
        if any(first - 1 <= (problem.line or 0) <= last + 1 for first, last in suspect):
            return problem
    return None


def _bad_neighbours(tokens: list[_Token]) -> Iterator[Problem]:
    end = _Token("mark", "", tokens[-1].line if tokens else 1)
    for before, left, right in zip([end, *tokens], tokens, [*tokens[1:], end], strict=False):
        if before.text in (".", "?.") and left.kind == "word":
            left = left._replace(text=f".{left.text}")  # a member, whatever it is called
        if (
            _lacks_an_operand(left, right)
            or _lacks_its_head(before, left, right)
            or _lacks_an_operator(left, right)
        ):
            found = f"`{right.text[:30]}`" if right.text else "the end of the file"
            yield Problem("invalid", f"{found} cannot follow `{left.text[:30]}`", left.line)


def _lacks_an_operand(left: _Token, right: _Token) -> bool:
    if left.text == ".":
        return right.kind != "word"
    if left.text in _NEEDS_A_RIGHT_SIDE:
        starts_statement = right.text in ("return", "const", "export", "throw") and left.text != "?."
        return starts_statement or right.text in _CLOSES or right.text in _NEEDS_A_LEFT_SIDE
    if left.text in ("(", "[", "{", ",", ";", ":") and right.text in _NEEDS_A_LEFT_SIDE:
        return True
    return f"{left.text} {right.text}" in (
        "( ,",
        "{ ,",
        ": )",
        ": ,",
        ": ]",
        ", ;",
        "{ :",
        ", :",
        "( :",
        ": ",
    )


def _lacks_its_head(before: _Token, left: _Token, right: _Token) -> bool:
    """`const = 1`, `if a {`. As keys and members, these words may stand anywhere."""
    starts_statement = before.text in ("", ";", "{", "}", "export") or before.line < left.line
    if (
        not starts_statement
        or left.within not in ("", "{")
        or right.text in (":", "?", "(", "as", ",", "}", "<")
    ):
        return False
    if left.text in ("const", "var"):
        return right.kind != "word" and right.text not in ("[", "{")
    return left.text in ("if", "while", "switch")


def _lacks_an_operator(left: _Token, right: _Token) -> bool:
    in_a_list = right.within not in ("", "{")
    ends_value = (left.kind != "mark" and left.text not in _KEYWORDS) or left.text == "]"
    ends_value = ends_value or left.kind == "result" or (left.text == "}" and in_a_list)
    starts_value = right.kind not in ("mark", "result", "template") and right.text not in _KEYWORDS
    return ends_value and starts_value and (left.line == right.line or in_a_list)


def _closes_method_call(tokens: list[_Token], opening: int) -> bool:
    """Other round brackets may be followed by a name: `if (a) b`, `@a.b() c`."""
    start = opening - 1
    while start > 1 and tokens[start - 1].text == ".":
        start -= 2
    return start < opening - 1 and tokens[start - 1].text != "@"


def _opens_object(tokens: list[_Token]) -> bool:
    before = ["", "", ""] + [token.text for token in tokens[-4:-1]]
    if tokens[-1].text != "{":
        return False
    is_value = tokens[-1].within == "object" and before[-1] == ":" and before[-2] != ")"
    return is_value or before[-1] == "return" or (before[-1] == "=" and before[-3] in ("const", "let", "var"))


class _Lexer:
    def __init__(self, text: str, with_jsx: bool) -> None:
        self.text = text
        self.with_jsx = with_jsx
        self.at = 0
        self.line = 1

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
            self.line += match[0].count("\n")
        return match

    def code(self, opener: str) -> list[_Token]:
        """The tokens up to the bracket that closes `opener`, or to the end of the text."""
        tokens = [_Token("mark", opener, self.line)] if opener else []
        opened = [(0, opener)] if opener else []
        while token := self.token(tokens[-1] if tokens else None):
            tokens.append(token._replace(within=opened[-1][1] if opened else ""))
            if token.text in _PAIRS:
                opened.append((len(tokens) - 1, "object" if _opens_object(tokens) else token.text))
            elif token.text in _PAIRS.values():
                if not opened:
                    raise _Impossible(f"`{token.text}` closes nothing", token.line)
                if _PAIRS[tokens[opened[-1][0]].text] != token.text:
                    break
                if _closes_method_call(tokens, opened.pop()[0]) and token.text == ")":
                    tokens[-1] = tokens[-1]._replace(kind="result")
                if opener and not opened:
                    break
        if opened:
            unclosed = tokens[opened[-1][0]]
            raise _Impossible(f"`{unclosed.text}` is never closed", unclosed.line)
        return tokens

    def token(self, last: _Token | None) -> _Token | None:
        while match := _TOKEN.match(self.text, self.at):
            line, text = self.line, match[0]
            if text == "/" and self.expects_value(last) and self.take(_REGEX):
                return _Token("regex", "/…/", line)
            if text == "<" and self.with_jsx and self.expects_value(last) and self.element():
                return _Token("element", "<…>", line)
            self.take(_TOKEN)
            if text == "`":
                self.template()
                return _Token("template", "`…`", line)
            if text in ("'", '"', "/*"):
                raise _Impossible(f"the {'comment' if text == '/*' else 'string'} is never closed", line)
            if match.lastgroup != "space":
                return _Token(match.lastgroup or "", text, line)
        return None

    def expects_value(self, last: _Token | None) -> bool:
        if last is None or last.text in _BEFORE_A_VALUE:
            return True
        return last.kind == "mark" and last.text not in (")", "]", "++", "--")

    def template(self) -> None:
        line = self.line
        while match := self.take(_TEMPLATE_TEXT):
            if match[1] == "`":
                return
            self.code("{")
        raise _Impossible("the template string is never closed", line)

    def element(self) -> bool:
        """Pass over one JSX element. Generic arrows start alike, so a misfit is only left unread."""
        start = self.at, self.line
        if (tag := self.take(_JSX_TAG)) and self.rest_of_element(tag[0]):
            return True
        self.at, self.line = start
        return False

    def rest_of_element(self, tag: str) -> bool:
        while tag != "<>":
            if not (inside := self.take(_JSX_INSIDE_TAG)):
                return False
            if inside[1] == "/>":
                return True
            if inside[1] == ">":
                break
            self.code("{")
        while child := self.take(_JSX_TEXT):
            if child[1] == "{":
                self.code("{")
            elif child[1] != "<":
                return True
            else:
                self.at -= 1
                if not self.element():
                    return False
        return False
