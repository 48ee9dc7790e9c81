"""Respell the syntax of Python 3.12 to 3.15 so that Python 3.11 can parse and compile it.

The result is read and never run. Every line keeps its number and every name is still used.

| written | respelt |
| --- | --- |
| `def f[T: int](x)`, `class C[T]` | `def f(x)`, and the parameters are handed back apart |
| `type A[T] = B` | `A: [(T := [])] = B` |
| `f"{a["k"]:>{n}}"`, `t"{a}"` | `__template__("", (a["k"]), (n))` |
| `except A, B:` | `except (A, B):` |
| `lazy import a` | `import      a`, and its place is handed back |
| `[*a for a in b]`, `{**a for a in b}` | `[ a for a in b]`, `{  a for a in b}`, and the same |
| `case +1:` | `case  1:` |
"""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from demur.core.patterns import lazy_pattern

TEMPLATE = "__template__"
_TOKEN = lazy_pattern(
    r"""(?P<space>[ \t\f]+|\\\n|\#[^\n]*)|(?P<newline>\n)
    |(?P<string>(?P<prefix>(?i:r?[bft]|[bft]?r|u)?)(?P<quote>'{3}|"{3}|'|"))
    |(?P<word>\w+)|(?P<mark>[=!<>]=|\*\*|.)""",
    re.VERBOSE | re.DOTALL,
)
_FIELD_TAIL = lazy_pattern(r"(?:!(?:[rsa])(?:\s|#[^\n]*\n)*)?(?=[:}])")
_OPENERS, _CLOSERS = ("(", "[", "{"), (")", "]", "}")
_BEFORE_A_STATEMENT = ("\n", ";", ":")
#: By a comprehension's first two tokens: the words that its element cannot hold outside brackets.
_UNPACKING = {
    **{(opener, "*"): ("if", "or", "and", "not", "in", "is", "==", "!=") for opener in _OPENERS},
    ("{", "**"): (),
}
#: The `lazy`, `*` or `**` that an import or a comprehension lost, by the node's line and byte column.
Dropped = dict[tuple[int, int], str]


class Respelt(NamedTuple):
    text: str
    #: By the line of its `def` or `class`: an expression such as `[(T := [int])]`.
    type_params: dict[int, str]


class _Token(NamedTuple):
    kind: str
    text: str
    #: For a string with fields: what stands between the brackets of its call.
    arguments: str | None = None


def respell(text: str) -> Respelt:
    """Raises SyntaxError for a fault inside the new syntax itself."""
    tokens, _ = _Lexer(text).tokens(0, in_field=False)
    return _respell_statements(tokens)


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text = text

    def fail(self, message: str, at: int) -> SyntaxError:
        return SyntaxError(message, ("", self.text.count("\n", 0, at) + 1, 1, ""))

    def tokens(self, at: int, *, in_field: bool) -> tuple[list[_Token], int]:
        """Up to the end of the text, or of the expression in a replacement field."""
        tokens: list[_Token] = []
        depth = 0
        while match := _TOKEN.match(self.text, at):
            kind, text = match.lastgroup or "", match[0]
            if kind == "string":
                token, at = self.string(match)
                tokens.append(token)
                continue
            if in_field and depth == 0 and text in ("}", "!", ":", "="):
                break
            depth += (text in _OPENERS) - (text in _CLOSERS)
            tokens.append(_Token("space" if kind == "newline" and (depth or in_field) else kind, text))
            at = match.end()
        return _join_strings(tokens), at

    def string(self, opening: re.Match[str]) -> tuple[_Token, int]:
        quote, prefix = opening["quote"], opening["prefix"].lower()
        if "f" in prefix or "t" in prefix:
            arguments, end = self.pieces(opening.end(), quote, "r" in prefix, in_spec=False)
            return _Token("string", "", arguments), end
        barred = "" if len(quote) == 3 else r"\n"
        body = re.compile(rf"(?:\\.|[^\\{barred}])*?{quote}", re.DOTALL).match(self.text, opening.end())
        if not body:
            raise self.fail("unterminated string literal", opening.start())
        return _Token("string", opening[0] + body[0]), body.end()

    def pieces(self, at: int, quote: str, raw: bool, *, in_spec: bool) -> tuple[str, int]:
        """The literal parts and fields of a string or a format specification, as arguments."""
        escape = r"\\[^{}]|\\" if raw else r"\\N\{[^{}\n]*\}|\\[^{}]|\\"
        doubled = "" if in_spec else r"\{\{|\}\}|"
        barred = r"\n" if len(quote) == 1 and not in_spec else ""
        # Not possessive: before 3.11.5, Python loses its place when a lookahead fails in such a group.
        literal = re.compile(rf"(?:{escape}|{doubled}(?!{quote})[^\\{{}}{barred}])*", re.DOTALL)
        arguments = ""
        while match := literal.match(self.text, at):
            at = match.end()
            if match[0]:
                plain = match[0].replace("{{", "{").replace("}}", "}")
                arguments += repr(plain if raw else _unescape(plain)) + "," + "\n" * plain.count("\n")
            if self.text.startswith("}" if in_spec else quote, at):
                return arguments, at + (1 if in_spec else len(quote))
            if not self.text.startswith("{", at):
                break
            field, at = self.field(at + 1, quote, raw)
            arguments += field
        raise self.fail("f-string: unterminated, or a single '}'", at)

    def field(self, at: int, quote: str, raw: bool) -> tuple[str, int]:
        tokens, at = self.tokens(at, in_field=True)
        start = at
        if self.text.startswith("=", at):
            _, at = self.tokens(at + 1, in_field=True)
        tail = _FIELD_TAIL.match(self.text, at)
        if not tail or all(token.kind == "space" for token in tokens):
            raise self.fail("f-string: expected an expression and '}'", at)
        at = tail.end()
        expression = "".join(token.text for token in tokens)
        argument = f"({expression})," + "\n" * self.text.count("\n", start, at)
        if self.text[at] == "}":
            return argument, at + 1
        spec, at = self.pieces(at + 1, quote, raw, in_spec=True)
        return argument + spec, at


def _unescape(text: str) -> str:
    try:
        return text.encode("latin-1", "backslashreplace").decode("unicode_escape")
    except UnicodeDecodeError:
        return text


def _join_strings(tokens: list[_Token]) -> list[_Token]:
    """Make one call of adjacent strings, if any of them has fields."""
    joined: list[_Token] = []
    at = 0
    while at < len(tokens):
        end = at + 1
        if tokens[at].kind == "string":
            while end < len(tokens) and tokens[end].kind in ("string", "space"):
                end += 1
            while tokens[end - 1].kind == "space":
                end -= 1
        run = tokens[at:end]
        if any(token.arguments is not None for token in run):
            inside = "".join(t.arguments or t.text + "," * (t.kind == "string" and bool(t.text)) for t in run)
            gap = " " if joined and joined[-1].kind == "word" else ""
            run = [_Token("call", f"{gap}{TEMPLATE}({inside})")]
        joined += run
        at = end
    return joined


def _respell_statements(tokens: list[_Token]) -> Respelt:
    texts = [token.text for token in tokens]
    places, words = _significant(tokens)
    lines = [1]
    for text in texts:
        lines.append(lines[-1] + text.count("\n"))
    type_params = {}

    def take_params(opening: int) -> str:
        closing = _top_level(words, opening + 1, ("]",))[-1]
        if words[closing] != "]":
            return "[]"
        params = _type_params(words[opening + 1 : closing], lines[places[opening]])
        for at in range(places[opening], places[closing] + 1):
            texts[at] = "\\\n" * texts[at].count("\n")
        return params

    for at, word in enumerate(words[: len(places)]):
        if word in ("def", "class") and words[at + 2] == "[":
            type_params[lines[places[at]]] = take_params(at + 2)
        elif word == "type" and words[at - 1] in _BEFORE_A_STATEMENT and _starts_alias(words, at):
            params = take_params(at + 2) if words[at + 2] == "[" else "[]"
            name = texts[places[at + 1]]
            texts[places[at]], texts[places[at + 1]] = f"{name}: {params}", ""
        elif word == "except":
            first = at + 1 + (words[at + 1] == "*")
            *commas, end = _top_level(words, first, (":", "as"))
            if commas and words[end] == ":":
                texts[places[first]] = "(" + texts[places[first]]
                texts[places[end]] = "):"
    return Respelt("".join(texts), type_params)


def _significant(tokens: list[_Token]) -> tuple[list[int], list[str]]:
    """The places and texts of the tokens that are not space, with line ends to look ahead into."""
    places = [at for at, token in enumerate(tokens) if token.kind != "space"]
    return places, [tokens[at].text for at in places] + ["\n"] * 3


def drop_marks(respelt: str) -> tuple[str, Dropped]:
    """Blank out the marks that 3.15 added, so that no column moves."""
    tokens, _ = _Lexer(respelt).tokens(0, in_field=False)
    texts = [token.text for token in tokens]
    places, words = _significant(tokens)
    marks = {}
    for at, word in enumerate(words[: len(places)]):
        following = words[at + 1]
        if word == "lazy" and following in ("import", "from") and words[at - 1] in _BEFORE_A_STATEMENT:
            marks[places[at]] = word
            texts[places[at]], texts[places[at + 1]] = following, " " * len(word)
        elif (barred := _UNPACKING.get((word, following))) is not None:
            end = _top_level(words, at + 2, ("for", ",", ":", *_CLOSERS, *barred))[-1]
            if words[end] == "for":
                marks[places[at]] = following
                texts[places[at + 1]] = " " * len(following)
        elif word == "case" and words[at - 1] == "\n":
            end = _top_level(words, at + 1, (":", "if"))[-1]
            for sign in range(at + 1, end) if words[end] != "\n" else ():
                starts_pattern = words[sign - 1] in ("case", "|", ",", "=", ":", *_OPENERS)
                if words[sign] == "+" and starts_pattern and words[sign + 1][0] in ".0123456789":
                    texts[places[sign]] = " "
    dropped, line, column = {}, 1, 0
    for place, text in enumerate(texts) if marks else ():
        if place in marks:
            dropped[line, column] = marks[place]
        line += text.count("\n")
        column = (0 if "\n" in text else column) + len(text.rpartition("\n")[2].encode())
    return "".join(texts), dropped


def _starts_alias(words: list[str], at: int) -> bool:
    name = words[at + 1]
    return name.isidentifier() and name not in ("in", "is", "and", "or", "if") and words[at + 2] in ("=", "[")


def _top_level(words: list[str], start: int, stops: tuple[str, ...]) -> list[int]:
    """Where the commas outside brackets are, and last, where the first stop or the line's end is."""
    found: list[int] = []
    depth = 0
    for at in range(start, len(words)):
        if words[at] == "\n" or (depth == 0 and words[at] in stops):
            return [*found, at]
        if depth == 0 and words[at] == ",":
            found.append(at)
        depth += (words[at] in _OPENERS) - (words[at] in _CLOSERS)
    return [*found, len(words)]


def _type_params(words: list[str], line: int) -> str:
    """`T: int = bool, *Ts` becomes `[(T := [int, bool]), (Ts := [])]`."""
    invalid = SyntaxError("invalid type parameters", ("", line, 1, ""))
    params: list[str] = []
    start = 0
    for end in _top_level(words, 0, ()):
        param, start = words[start:end], end + 1
        if not param and params and end == len(words):
            break
        param = param[1:] if param[:1] in (["*"], ["**"]) else param
        if not param or param[1:2] not in ([], [":"], ["="]) or param[-1] in (":", "="):
            raise invalid
        default = _top_level(param, 2, ("=",))[-1]
        limits = ", ".join(" ".join(part) for part in (param[2:default], param[default + 1 :]) if part)
        params.append(f"({param[0]} := [{limits}])".replace("\n", " "))
    expression = f"[{', '.join(params)}]"
    try:
        ast.parse(expression)
    except SyntaxError:
        raise invalid from None
    return expression
