"""Read shell into the small tree, with tree-sitter's grammar of bash.

| kind | value | children |
| --- | --- | --- |
| command | its words as written, without quotes | assigns, words and redirects |
| block | | statements |
| boolean | "&&", "\\|\\|" | two statements |
| pipeline | | statements |
| unary | "!", "&" (a background job), "()" (a subshell), "((" (arithmetic) | source |
| if | | test, body, orelse |
| loop | "for", "while", "until" | target, test (the words of a `for`), body, orelse |
| switch, case | | as in other languages; a case's target is a block of patterns |
| function | name | as in other languages |
| template | a word as written, without quotes | constants, names, substitutions and arithmetic |
| name | `a`, `?` or `a[0]` | |
| expansion | the operator of `${a:-b}` and its like | the name, then words |
| substitution | | statements |
| binary | an operator of arithmetic | operands |
| redirect | its operator | words, or what a here-document expands |

`[ a ]`, `[[ a ]]`, `export a=b` and a lone assignment are commands.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from demur.core.patterns import lazy_pattern
from demur.syntax.node import EMPTY, Node, block
from demur.syntax.tree_sitter_nodes import Walker, parts_of, span_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node as Raw
    from tree_sitter import Parser

#: Stands in a word for the output of a command.
COMPUTED = "$COMPUTED"
#: The grammar takes such a group for words, so its `!` is blanked, and put back by position.
_NEGATED_GROUP = lazy_pattern(rb"(?<![^\s;&|(])![ \t]+(?=(?:\{|if|for|while|until|case)\s)")
_JOINERS = ("&&", "||", "|", "|&")
_EXPRESSIONS = ("binary_expression", "unary_expression", "parenthesized_expression")


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _raw(text: str) -> Raw:
    data = _NEGATED_GROUP.sub(lambda mark: b" " * len(mark[0]), text.encode(errors="replace"))
    return _parser().parse(data + b"\n").root_node


@lru_cache(maxsize=1024)
def parse(text: str) -> Node:
    """Return a script as a block. One that the grammar rejects is a `lines` node, with a block a line."""
    try:
        return _parse(text.replace("\r\n", "\n"))
    except RecursionError:
        return Node("lines")


def _parse(text: str) -> Node:
    raw = _raw(text)
    if not raw.has_error:
        return _Lowering(text).sequence(raw.children)
    lines = []
    above = 0
    for line in re.finditer(r"(?:\\\n|.)*\n?", text):
        lowered = _Lowering(line[0]).sequence(_raw(line[0]).children)
        for command in lowered.find("command"):
            command.line += above
        lines.append(lowered)
        above += line[0].count("\n")
    return Node("lines", "", lines)


def commands(script: Node) -> Iterator[Node]:
    """Yield the simple commands of a script in the order written, at any depth."""
    return (command for command in script.find("command") if command.value)


def split_at_and(text: str) -> list[str]:
    """Split a command line into the parts that must each succeed for it to go on and succeed."""
    if "&&" not in text:
        return [text.strip()]
    raw, data = _raw(text), text.encode(errors="replace")
    cuts: list[Raw] = []
    for token in _chain(parts_of(raw)[-1]) if parts_of(raw) and not raw.has_error else ():
        cuts = [] if token.type == "||" else cuts + [token] * (token.type == "&&")
    starts, ends = [0, *(cut.end_byte for cut in cuts)], [*(cut.start_byte for cut in cuts), len(data)]
    return [data[start:end].decode().strip() for start, end in zip(starts, ends, strict=True)]


def _chain(raw: Raw) -> Iterator[Raw]:
    """Yield a statement's commands, redirects and operators in a row.

    The grammar nests them wrongly around `!`, redirects and here-documents.
    """
    pending = [raw]
    while pending:
        part = pending.pop()
        if part.type in ("list", "pipeline", "negated_command", "redirected_statement"):
            pending += reversed(part.children)
        elif part.type != "comment":
            yield part
            if part.type == "heredoc_redirect":
                after = (*_JOINERS, "pipeline", "file_redirect")
                right = part.child_by_field_name("right")
                pending += reversed([c for c in part.children if c.type in after or c == right])


def _joined(kind: str, value: str, parts: list[Node]) -> Node:
    return parts[0] if len(parts) == 1 else Node(kind, value, parts)


def _constant(text: str) -> Node:
    return Node("constant", text)


class _Lowering(Walker):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.negated = {mark.end() for mark in _NEGATED_GROUP.finditer(text.encode(errors="replace"))}

    def sequence(self, parts: Iterable[Raw]) -> Node:
        statements: list[Node] = []
        for part in parts:
            if part.type == "&" and statements:
                statements[-1] = Node("unary", "&", [statements[-1]])
            elif part.is_named and part.type != "comment":
                statements.append(self.statement(part))
        return block(statements)

    def statement(self, raw: Raw) -> Node:
        whole, operator, is_negated = EMPTY, "", False
        piped: list[Node] = []
        for token in (*_chain(raw), None):
            if token is None or token.type in ("&&", "||"):
                last = _joined("pipeline", "", piped)
                last = Node("unary", "!", [last]) if is_negated else last
                whole = Node("boolean", operator, [whole, last]) if whole else last
                operator, is_negated, piped = text_of(token), False, []
            elif token.type == "!":
                is_negated = not is_negated
            elif token.type.endswith("_redirect"):
                if piped and piped[-1].kind == "command":
                    piped[-1] = self.command(token, [*piped[-1], *self.redirect(token)], piped[-1])
            elif token.type not in _JOINERS:
                is_negated ^= token.start_byte in self.negated
                piped.append(self.one(token))
        return whole

    def command(self, raw: Raw, parts: list[Node], before: Node = EMPTY) -> Node:
        words = tuple(
            f"{part.target.value}={part.source.value}" if part.kind == "assign" else part.value
            for part in parts
            if part.kind != "redirect"
        )
        return Node("command", words, parts, before.span if before else span_of(raw))

    def on_command(self, raw: Raw) -> Node:
        parts: list[Node] = []
        for part in raw.children:
            if part.type.endswith("_redirect"):
                parts += self.redirect(part)
            elif part.type == "subshell":  # `time (a)`
                return self.one(part)
            elif part.type != "comment":
                parts.append(self.assignment(part) if part.type == "variable_assignment" else self.word(part))
        return self.command(raw, parts)

    on_declaration_command = on_unset_command = on_variable_assignments = on_command

    def on_variable_assignment(self, raw: Raw) -> Node:
        return self.command(raw, [self.assignment(raw)])

    def assignment(self, raw: Raw) -> Node:
        name = Node("name", text_of(raw.child_by_field_name("name")))
        value = raw.child_by_field_name("value")
        return Node("assign", raw.children[1].type, [name, self.word(value), EMPTY])

    def redirect(self, raw: Raw) -> list[Node]:
        """Return the redirect, then the arguments that follow it."""
        operator = next((child.type for child in raw.children if not child.is_named), "")
        if raw.type != "file_redirect":
            inputs = [c for c in parts_of(raw) if c.type == "heredoc_body" or operator == "<<<"]
            return [Node("redirect", operator, [self.word(part) for part in inputs])]
        words = [self.word(part) for part in raw.children_by_field_name("destination")]
        return [Node("redirect", operator, words[:1]), *words[1:]]

    def on_test_command(self, raw: Raw) -> Node:
        words, pending = [], list(reversed(raw.children))
        while pending:
            part = pending.pop()
            if part.type in _EXPRESSIONS:
                pending += reversed(part.children)
            else:
                words.append(self.word(part))
        return self.command(raw, words)

    def on_compound_statement(self, raw: Raw) -> Node:
        if raw.children[0].type == "((":
            return Node("unary", "((", [self.arithmetic(raw)])
        return self.sequence(raw.children)

    on_do_group = on_else_clause = on_compound_statement

    def on_subshell(self, raw: Raw) -> Node:
        return Node("unary", "()", [self.sequence(raw.children)])

    def on_if_statement(self, raw: Raw) -> Node:
        orelse = block([])
        for clause in reversed([raw, *(c for c in raw.children if c.type in ("elif_clause", "else_clause"))]):
            own = [c for c in clause.children if c.type not in ("elif_clause", "else_clause")]
            then = next((at for at, child in enumerate(own) if child.type == "then"), 0)
            body = self.sequence(own[then:])
            orelse = Node("if", "", [self.sequence(own[:then]), body, orelse]) if then else body
        return orelse

    def on_while_statement(self, raw: Raw) -> Node:
        parts = [EMPTY, self.sequence(raw.children[:-1]), self.field(raw, "body"), EMPTY]
        return Node("loop", raw.children[0].type, parts)

    def on_for_statement(self, raw: Raw) -> Node:
        name = Node("name", text_of(raw.child_by_field_name("variable")))
        words = [self.word(part) for part in raw.children_by_field_name("value")]
        listed = block(words or [Node("template", "$@", [Node("name", "@")])])
        return Node("loop", "for", [name, listed, self.field(raw, "body"), EMPTY])

    on_c_style_for_statement = on_for_statement

    def on_case_statement(self, raw: Raw) -> Node:
        cases = []
        for item in (child for child in raw.children if child.type == "case_item"):
            patterns = item.children_by_field_name("value")
            body = self.sequence(child for child in item.children if child not in patterns)
            cases.append(Node("case", "", [block([self.word(p) for p in patterns]), EMPTY, body]))
        return Node("switch", "", [self.word(raw.child_by_field_name("value")), block(cases)])

    def on_function_definition(self, raw: Raw) -> Node:
        name = text_of(raw.child_by_field_name("name"))
        return Node("function", name, [EMPTY, EMPTY, EMPTY, self.field(raw, "body")])

    def other(self, raw: Raw) -> Node:
        return self.sequence(raw.children)

    def word(self, raw: Raw | None) -> Node:
        pieces = list(self.pieces(raw)) if raw else []
        return Node("template", "".join(text for text, _ in pieces), [node for _, node in pieces])

    def pieces(self, raw: Raw) -> Iterator[tuple[str, Node]]:
        """Yield each part of a word, as written and as a node."""
        kind, text = raw.type, text_of(raw)
        if kind in ("command_substitution", "process_substitution"):
            yield COMPUTED, Node("substitution", kind, self.sequence(raw.children).children)
        elif kind == "simple_expansion":
            yield text.strip(), Node("name", text.partition("$")[2])
        elif kind == "expansion":
            yield text.strip(), self.expansion(raw)
        elif kind == "arithmetic_expansion":
            yield COMPUTED, self.arithmetic(raw)
        elif kind == "array":
            yield text, Node("expansion", "()", [Node("name", ""), *map(self.word, parts_of(raw))])
        elif kind in ("concatenation", "string", "command_name", "heredoc_body", "translated_string"):
            yield from self._quoted(raw)
        else:
            quoted = kind in ("raw_string", "ansi_c_string")
            text = text.partition("'")[2][:-1] if quoted else re.sub(r"\\(.)", r"\1", text)
            yield text, _constant(text)

    def _quoted(self, raw: Raw) -> Iterator[tuple[str, Node]]:
        """The grammar leaves some of a string's text between its children, and spaces inside them."""
        data, at = raw.text or b"", int(raw.type == "string")
        literal = ("string_content", "heredoc_content")
        for child in (*(c for c in raw.named_children if c.type not in literal), None):
            end = len(data) - (raw.type == "string") if child is None else child.end_byte - raw.start_byte
            start = end - len((child.text or b"").lstrip()) if child else end
            if gap := re.sub(r'\\\n|\\([$`"\\])', r"\1", data[at:start].decode(errors="replace")):
                yield gap, _constant(gap)
            yield from self.pieces(child) if child else ()
            at = end

    def expansion(self, raw: Raw) -> Node:
        name, *words = parts_of(raw) or [raw]
        operator = "".join(child.type for child in raw.children[1:-1] if not child.is_named)
        variable = Node("name", text_of(name))
        return Node("expansion", operator, [variable, *map(self.word, words)]) if operator else variable

    def arithmetic(self, raw: Raw) -> Node:
        if raw.type == "variable_name" or (raw.type == "word" and text_of(raw).isidentifier()):
            return Node("name", text_of(raw))
        if not raw.type.endswith(("_expression", "_statement", "_assignment", "arithmetic_expansion")):
            return self.word(raw)
        brackets = ("(", ")", "((", "))", "$((")
        operator = "".join(c.type for c in raw.children if not c.is_named and c.type not in brackets)
        operands = [self.arithmetic(part) for part in parts_of(raw)]
        is_postfix = raw.type == "postfix_expression"
        return Node("binary", f"x{operator}" if is_postfix else operator, operands)
