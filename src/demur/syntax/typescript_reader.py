"""Parse TypeScript and JavaScript, and tell real syntax errors from gaps in the grammar.

tree-sitter stumbles over some valid programs. So known gaps are respelt first, and an error that is
left counts as certain only if the tokens themselves show it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from demur.core.patterns import lazy_pattern
from demur.syntax.problem import Comment, Problem
from demur.syntax.typescript_tokens import impossible_tokens

if TYPE_CHECKING:
    from tree_sitter import Node as Raw
    from tree_sitter import Parser

#: Group 1 is blanked out, so every position stays as it was.
_GAPS = lazy_pattern(
    rb"""\bexport\s+(type)\s+\*
    |[<,]\s*((?:in\s+out|in|out)\s)\s*[A-Z]\w*\s*(?=[,>=]|extends\b)
    |\bimport\s+(defer)\s+\*
    |\bexport\s[^;'"]*?\bfrom\s*['"][^'"\n]*['"][ ]*((?:with|assert)\s*\{[^{}]*\})
    |\b(accessor)\s+[\#\w]+\s*[:=;!?]
    |\b((?:await\s+)?using)\s+\w+\s*(?:of\b|:)""",
    re.VERBOSE,
)
_IMPORT_TYPE = lazy_pattern(rb"""\bimport\(\s*['"][^'"\n]*['"]\s*\)(?=\.\w|[>\[])""")
#: A call signature such as `<T>(x: T): T` that follows a member with no semicolon.
_UNSEPARATED_SIGNATURE = lazy_pattern(
    rb"(?<=[\w>\])])(\n[ \t]*)[ \t](?=(?:/\*(?:[^*]|\*(?!/))*\*/\s*)?<\s*\w)"
)


def parse(path: str, text: str) -> tuple[Raw, Problem | None]:
    source = text.encode(errors="replace")
    with_jsx = not path.endswith((".ts", ".mts", ".cts"))
    root = _parser(with_jsx).parse(source).root_node
    if re.match(r"\s*```\w*\n", text):  # by chance, a fenced file parses as three template strings
        return root, Problem("invalid", "it is wrapped in a Markdown fence", 1)
    if not root.has_error:
        return root, None
    for respelt in _respellings(source):
        other = _parser(with_jsx).parse(respelt).root_node
        if not other.has_error:
            return other, None
        root = min(root, other, key=_damage)
    lines = [(node.start_point[0] + 1, node.end_point[0] + 1) for node in _errors(root)] or [(1, 1)]
    certain = impossible_tokens(text, with_jsx, lines)
    return root, certain or Problem("doubtful", "the TypeScript grammar cannot read this line", lines[0][0])


def comments(root: Raw, text: str) -> list[Comment]:
    found = []
    offset = 0
    for match in re.finditer(rb"/[/*]", text.encode(errors="replace")):
        if match.start() < offset:
            continue
        node = root.descendant_for_byte_range(match.start(), match.end())
        if node is not None and node.type == "comment":
            offset = node.end_byte
            body = (node.text or b"").decode(errors="replace")
            found.append(Comment(body, node.start_point[0] + 1, node.end_point[0] + 1))
    return found


@cache
def _parser(with_jsx: bool) -> Parser:
    import tree_sitter_typescript as grammar
    from tree_sitter import Language, Parser

    return Parser(Language(grammar.language_tsx() if with_jsx else grammar.language_typescript()))


def _respellings(source: bytes) -> Iterator[bytes]:
    blanked = _GAPS.sub(_blank_group, source)
    named = _IMPORT_TYPE.sub(lambda match: re.sub(rb"[^\n]", b"_", match[0]), blanked)
    separated = _UNSEPARATED_SIGNATURE.sub(rb"\1;", named)
    yield from (respelt for respelt in dict.fromkeys((blanked, named, separated)) if respelt != source)


def _blank_group(match: re.Match[bytes]) -> bytes:
    start, end = (at - match.start() for at in match.span(match.lastindex or 0))
    word = match[0][start:end]
    filler = b"const".ljust(len(word)) if word.endswith(b"using") else re.sub(rb"[^\n]", b" ", word)
    return match[0][:start] + filler + match[0][end:]


def _errors(root: Raw) -> Iterator[Raw]:
    stack = [root]
    while stack:
        node = stack.pop()
        if node.is_error or node.is_missing:
            yield node
        else:
            stack += [child for child in reversed(node.children) if child.has_error]


def _damage(root: Raw) -> int:
    return sum(node.end_byte - node.start_byte + 1 for node in _errors(root))
