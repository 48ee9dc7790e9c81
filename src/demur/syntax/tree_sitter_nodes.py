"""Read the nodes of a tree-sitter tree, whichever its grammar."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from demur.core.patterns import lazy_pattern
from demur.syntax.node import EMPTY, MAX_DEPTH, Node, Span, block

if TYPE_CHECKING:
    from tree_sitter import Node as Raw

_ESCAPE = lazy_pattern(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}


def span_of(raw: Raw) -> Span:
    start, end = raw.start_point, raw.end_point
    return (start[0] + 1, start[1], end[0] + 1, end[1])


def text_of(raw: Raw | None) -> str:
    return (raw.text or b"").decode(errors="replace") if raw else ""


def parts_of(raw: Raw | None) -> list[Raw]:
    return [child for child in raw.named_children if child.type != "comment"] if raw else []


def has_token(raw: Raw, token: str) -> bool:
    return any(child.type == token for child in raw.children)


def unescape(text: str) -> str:
    def replace(match: re.Match[str]) -> str:
        digits = match[1] or match[2] or match[3]
        return chr(min(int(digits, 16), 0x10FFFF)) if digits else _ESCAPED.get(match[4], match[4])

    return _ESCAPE.sub(replace, text) if "\\" in text else text


def word_of(raw: Raw | None) -> str:
    """A name, which may be written as a string."""
    return unescape(text_of(raw)[1:-1]) if raw and raw.type == "string" else text_of(raw)


class Walker:
    """Hands each node to the method `on_` + its type. One that has no such method becomes `other`."""

    def __init__(self) -> None:
        self.depth = 0

    def one(self, raw: Raw | None) -> Node:
        if raw is None:
            return EMPTY
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise RecursionError
        method: Callable[[Raw], Node] = getattr(self, "on_" + raw.type, self.other)
        lowered = method(raw)
        self.depth -= 1
        return lowered

    def field(self, raw: Raw, name: str) -> Node:
        return self.one(raw.child_by_field_name(name))

    def fields(self, kind: str, raw: Raw, *names: str, value: str = "") -> Node:
        return Node(kind, value, [self.field(raw, name) for name in names], span_of(raw))

    def each(self, raw: Raw | None) -> list[Node]:
        return [self.one(part) for part in parts_of(raw)]

    def first(self, raw: Raw) -> Node:
        parts = parts_of(raw)
        return self.one(parts[0]) if parts else EMPTY

    def statements(self, parts: Iterable[Raw]) -> list[Node]:
        lowered: list[Node] = []
        for part in parts:
            node = self.one(part)
            if node.kind == "block" and part.type != "statement_block":
                lowered += node.children  # one statement that declares several names
            elif node:
                lowered.append(node)
        return lowered

    def body(self, raw: Raw | None) -> Node:
        if raw is None:
            return block([])
        return block(self.statements(parts_of(raw) if raw.type == "statement_block" else [raw]))

    def other(self, raw: Raw) -> Node:
        parts = [node for node in self.each(raw) if node]
        # Keywords and operators, and the text of a leaf, are what tell two such nodes apart.
        tokens = [c.type for c in raw.children if not c.is_named and c.type not in ",;|"]
        detail = tokens if raw.child_count else text_of(raw).split()
        return Node("other", " ".join([raw.type, *detail]), parts, span_of(raw))

    on_expression_statement = on_parenthesized_expression = on_type_annotation = first
    on_computed_property_name = on_decorator = on_template_substitution = first
