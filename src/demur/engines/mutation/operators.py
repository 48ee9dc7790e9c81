"""The mistakes that people make, as edits to one site."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from demur.engines.mutation import equivalents
from demur.engines.mutation.changed import ChangedFile
from demur.engines.mutation.exempt import is_inert, library_name
from demur.engines.mutation.mutant import Mutant
from demur.engines.mutation.sites import Site
from demur.model.bodies import working_statements
from demur.model.prose import is_prose
from demur.syntax.node import DEFINITIONS, Node

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {
    "==": "!=", "!=": "==", "===": "!==", "!==": "===", "is": "is not", "is not": "is", "in": "not in",
    "not in": "in", "<": ">=", "<=": ">", ">": "<=", ">=": "<",
}  # fmt: skip
_ARITHMETIC = {
    "+": "-", "-": "+", "*": "/", "/": "*", "//": "*", "%": "*", "**": "*", "<<": ">>", ">>": "<<",
    "&": "|", "|": "&", "^": "|",
}  # fmt: skip
_TWINS = {
    "min": "max",
    "any": "all",
    "some": "every",
    "floor": "ceil",
    "startswith": "endswith",
    "startsWith": "endsWith",
}
_TWINS |= {twin: name for name, twin in _TWINS.items()}
#: They return a tidied form of their argument, or of their receiver.
_TIDYING_FUNCTIONS = {"sorted", "reversed", "abs", "round", "deepcopy", "structuredClone"}
_TIDYING_METHODS = set(
    "strip lstrip rstrip lower upper casefold title capitalize replace removeprefix removesuffix "
    "trim trimStart trimEnd toLowerCase toUpperCase replaceAll filter sort toSorted reverse".split()
)
#: A table of data would otherwise use up the budget, and each of its mutants needs a fresh process.
_MOST_ON_IMPORT = 3


def mutants_of(file: ChangedFile) -> list[Mutant]:
    mutants = list(_emptied_bodies(file))
    for site in file.sites:
        found = {
            (mutant.start, mutant.end, mutant.replacement): mutant
            for mutant in sorted(
                _SiteMutator(site, file.added_lines).mutants(), key=lambda mutant: -mutant.rank
            )
            if mutant.line in file.added_lines or mutant.kind in ("statement", "result")
        }
        ranked = sorted(found.values(), key=lambda mutant: (mutant.rank, mutant.start))
        mutants += ranked if site.function else ranked[:_MOST_ON_IMPORT]
    return mutants


def _emptied_bodies(file: ChangedFile) -> Iterator[Mutant]:
    source, seen = file.source, set()
    for site in file.sites:
        function = site.function
        if not function or function in seen or function.value in ("constructor", "__init__"):
            continue
        seen.add(function)
        steps = working_statements(function)
        if not steps or steps[0].kind in DEFINITIONS or (len(steps) == 1 and not steps[0].body):
            continue
        line = steps[0].line
        is_new = all(step.line in file.added_lines for step in steps)
        start = source.offset(line) + len(source.indent(line))
        starts_its_line = source.text[start : source.start(steps[0])].strip() in ("", "const", "let", "var")
        if is_new and starts_its_line and line > function.line and site.node.line == line:
            stop = source.module.traits.spell("return")
            entry = replace(site, form="before", start=start, end=start)
            yield Mutant(entry, "body", line, start, start, f"{stop}\n{source.indent(line)}")


class _SiteMutator:
    def __init__(self, site: Site, added_lines: set[int]) -> None:
        self._added_lines = added_lines
        self._site = site
        self._source = site.source
        self._python = site.source.is_python
        self._spell = site.source.module.traits.spell

    def mutants(self) -> Iterator[Mutant]:
        site, node = self._site, self._site.node
        if is_inert(node) or (node.kind == "case" and site.source.module.traits.cases_fall_through):
            return
        if node.kind == "if" or (node.kind == "loop" and node.value != "for"):
            yield from self._condition(node.test, node)
        elif node.kind == "return":
            yield from self._result(node.source)
        if site.code is node and site.form != "around" and equivalents.can_be_dropped(site):
            yield self._put(
                "statement", node, "pass" if self._python else "{}" if site.form == "braces" else "void 0"
            )
        if node.kind != "raise":
            yield from self._within(site.code)

    def _put(self, kind: str, node: Node, text: str) -> Mutant:
        return Mutant(self._site, kind, node.line, self._source.start(node), self._source.end(node), text)

    def _cut(self, kind: str, line: int, start: int, end: int) -> Iterator[Mutant]:
        text = re.sub(r"""(["'`])(\\.|(?!\1).)*\1""", "", self._source.text[start:end])
        depths = [
            text[: found.end()].count("(") - text[: found.end()].count(")")
            for found in re.finditer(r"[()]", text)
        ]
        if not depths or (min(depths) >= 0 and depths[-1] == 0):
            yield Mutant(self._site, kind, line, start, end, "")

    def _within(self, node: Node) -> Iterator[Mutant]:
        if not node or node.kind in DEFINITIONS or is_inert(node) or equivalents.is_tuning(node):
            return
        if node.kind in ("compare", "binary", "assign"):
            yield from self._operator(node)
        elif not (self._python and node.enclosing("template")):  # there, not every edit is valid
            yield from getattr(self, "_on_" + node.kind, lambda _: ())(node)
        for child in node.children:
            yield from self._within(child)

    def _condition(self, test: Node, owner: Node) -> Iterator[Mutant]:
        if test.kind == "constant" or any(part.kind == "assign" for part in test.walk()):
            return
        if test.kind not in ("compare", "unary"):  # those are reversed where they stand
            yield self._put("negation", test, self._spell("not ") + self._source.operand(test))
        for kind, word in (("never", "False"), ("always", "True")):
            if equivalents.can_be_forced(owner, test, kind == "always"):
                yield self._put(kind, test, self._spell(word))

    def _result(self, value: Node) -> Iterator[Mutant]:
        if value.kind == "sequence" and value.value == "tuple" and len(value.children) == 2:
            first, second = value.children
            if first.shape != second.shape and "spread" not in (first.kind, second.kind):
                parts = ", ".join(map(self._source.operand, (second, first)))
                yield self._put("swap", value, f"({parts})" if self._source.of(value)[0] == "(" else parts)
        if value and equivalents.result_matters(value, self._site):
            yield self._put("result", value, self._spell("None"))

    def _operator(self, node: Node) -> Iterator[Mutant]:
        left, right = node.children[:2]
        span = self._source.operator_between(left, right) if right else None
        if span is None:
            if not self._python and node.kind == "assign" and (text := self._source.of(node)).endswith("++"):
                yield self._put("operator", node, text[:-2] + "--")
            return
        written = " ".join(self._source.text[span[0] : span[1]].split())
        line = left.end_line + self._source.text.count("\n", self._source.end(left), span[0])

        def to(kind: str, operator: str) -> Mutant:
            return Mutant(self._site, kind, line, *span, operator)

        if node.kind == "compare":
            if written in _OPPOSITES and (self._python or written != "in"):
                yield to("negation", _OPPOSITES[written])
            if written in _BOUNDARIES and equivalents.boundary_matters(node):
                yield to("boundary", _BOUNDARIES[written])
        elif node.kind == "binary" and written in _ARITHMETIC and equivalents.is_arithmetic(node):
            yield to("operator", _ARITHMETIC[written])
        elif written[:-1] in _ARITHMETIC and node.kind == "assign" and equivalents.is_arithmetic(node):
            yield to("operator", _ARITHMETIC[written[:-1]] + "=")
            if (
                written == "+="
                and node.enclosing("loop", *DEFINITIONS).kind == "loop"
                and right.kind != "constant"
            ):
                yield to("operator", "=")

    def _on_boolean(self, node: Node) -> Iterator[Mutant]:
        operands = list(node.children)
        if any(part.kind == "assign" for part in node.walk()):
            return
        if operands[0].kind == "compare" and operands[0].span[2:] > operands[1].span[:2]:
            return  # `a < b < c`, whose links share an operand
        word = self._spell(node.value)
        for dropped in operands:
            if equivalents.clause_matters(node, dropped, self._source.module):
                kept = [part for part in operands if part is not dropped]
                plain = ("compare", "unary")
                texts = [
                    self._source.of(p)
                    if p.kind in plain and p.line == p.end_line
                    else self._source.operand(p)
                    for p in kept
                ]
                mutant = self._put("clause", node, f" {word} ".join(texts))
                yield replace(mutant, line=dropped.line)

    def _on_conditional(self, node: Node) -> Iterator[Mutant]:
        if not (is_prose(node.body) and is_prose(node.orelse) and node.enclosing("template")):
            yield from self._condition(node.test, node)

    def _on_loop(self, node: Node) -> Iterator[Mutant]:
        for test in node.body:  # the filters of a comprehension
            if test.kind != "constant":
                yield self._put("always", test, "True")

    def _on_sequence(self, node: Node) -> Iterator[Mutant]:
        """Yield mutants that each drop one row of a table."""
        if self._site.function or node.line in self._added_lines:
            return
        for entry in node.children:
            start, end = self._source.start(entry), self._source.end(entry)
            starts_its_line = start == self._source.offset(entry.line) + len(self._source.indent(entry.line))
            if starts_its_line and self._source.text.startswith(",", end) and len(node.children) > 2:
                yield Mutant(self._site, "entry", entry.line, start, end + 1, "")

    _on_dict = _on_sequence

    def _on_unary(self, node: Node) -> Iterator[Mutant]:
        if node.value == "not" or (node.value in ("-", "~") and node.source.kind != "constant"):
            yield self._put(
                "negation" if node.value == "not" else "operator", node, self._source.operand(node.source)
            )

    def _on_await(self, node: Node) -> Iterator[Mutant]:
        if equivalents.await_matters(node, self._source.module.traits):
            yield self._put("await", node, re.sub(r"^await\s*", "", self._source.of(node)))

    def _on_constant(self, node: Node) -> Iterator[Mutant]:
        value, text = node.value, self._source.of(node)
        if isinstance(value, bool):
            if equivalents.flag_matters(node):
                yield self._put("constant", node, self._spell(str(not value)))
        elif isinstance(value, int | float) and re.fullmatch(r"[\d.][\w.+-]*", text) and abs(value) < 1e15:
            kind, step = equivalents.number_step(node)
            if step:
                changed = value * 2 if isinstance(value, float) and 0 < value < 1 else value + step
                changed = int(changed) if not self._python and changed == int(changed) else changed
                base = {"0x": "#x", "0o": "#o", "0b": "#b"}.get(text[:2].lower(), "")
                spelt = format(changed, base)
                yield self._put(kind, node, spelt + "n" * (not self._python and text.endswith("n")))
        elif (
            node.is_string
            and re.fullmatch(r"\d+(\.\d+)?", value)
            and library_name(node.enclosing("call")) == "decimal.Decimal"
        ):
            yield self._put("constant", node, f"{text[0]}1{text[1:]}")
        elif (
            node.is_string
            and re.fullmatch(r"""(["'])[^"'\\]*\1""", text)
            and equivalents.string_matters(node)
        ):
            yield self._put("constant", node, f"{text[0]}XX{text[1:]}")

    def _on_call(self, node: Node) -> Iterator[Mutant]:
        callee, name, source = node.callee, node.last_name, self._source
        arguments = sorted(node.arguments, key=lambda argument: argument.span)
        is_method = callee.kind == "attribute" and callee.source.dotted not in ("Math", "copy")
        is_used = node is not self._site.node
        if name in _TWINS and callee.kind in ("name", "attribute") and not name.lower().endswith("with"):
            yield self._put("call", callee, source.of(callee).removesuffix(name) + _TWINS[name])
        if is_used and is_method and name in _TIDYING_METHODS and callee.source.dotted != "dataclasses":
            if equivalents.tidying_matters(node):
                yield replace(self._put("call", node, source.operand(callee.source)), line=callee.end_line)
        elif is_used and not is_method and name in _TIDYING_FUNCTIONS and arguments:
            if arguments[0].kind not in ("keyword", "spread", "comprehension"):
                yield self._put("call", node, source.operand(arguments[0]))
        elif copied := equivalents.defensively_copied(node):
            yield self._put("call", node, source.operand(copied))
        for at, argument in enumerate(arguments):
            if is_inert(argument) or not equivalents.argument_matters(node, argument, source.module):
                continue
            if argument.kind != "keyword":
                yield self._put("argument", argument, self._spell("None"))
            elif at + 1 < len(arguments):
                yield from self._cut(
                    "keyword", argument.line, source.start(argument), source.start(arguments[at + 1])
                )
            elif at:
                yield from self._cut(
                    "keyword", argument.line, source.end(arguments[at - 1]), source.end(argument)
                )
            elif not re.match(r"\s*,", source.text[source.end(argument) :][:80]):
                yield from self._cut("keyword", argument.line, source.start(argument), source.end(argument))
