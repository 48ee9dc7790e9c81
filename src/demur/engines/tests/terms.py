"""Expressions with their variables filled in, so that two spellings of one check come out equal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from demur.engines.tests.constants import UNKNOWN, apply, chain, positional
from demur.engines.tests.fixtures import defined_in_tests, find_fixture, result_of
from demur.engines.tests.libraries import exported_name, full_name, patcher_of
from demur.model.project import Project
from demur.model.tests_in_source import is_program_definition
from demur.syntax.module import Module, import_origin
from demur.syntax.node import EMPTY, Node
from demur.syntax.scopes import Binding

_MAX_DEPTH = 40
_DATA = ("constant", "sequence", "dict", "pair")
_IMPORTERS = ("import_module", "require", "import")


class Term:
    __slots__ = ("children", "is_data", "key", "kind", "outline", "value")

    def __init__(self, kind: str, value: Any = "", children: Sequence[Term] = ()) -> None:
        self.kind, self.value, self.children = kind, value, tuple(children)
        #: It is made of literals alone.
        self.is_data: bool = kind in _DATA and all(child.is_data for child in children)
        whole = isinstance(value, float) and value.is_integer()
        self.key: int = hash((kind, repr(int(value) if whole else value), *(c.key for c in children)))
        #: Equal for terms that differ only in their literals.
        self.outline: int = 0 if self.is_data else hash((kind, value, *(c.outline for c in children)))

    def walk(self) -> Iterator[Term]:
        seen, stack = set(), [self]
        while stack:
            term = stack.pop()
            if term.key not in seen:
                seen.add(term.key)
                yield term
                stack += term.children

    def holds(self, part: Term) -> bool:
        return any(term.key == part.key for term in self.walk())

    def __str__(self) -> str:
        """Literals as they would be written, for a message."""
        if self.kind == "constant":
            return repr(self.value)
        if not self.is_data:
            return str(self.value) if self.kind in ("ref", "attribute") else "…"
        inside = (": " if self.kind == "pair" else ", ").join(map(str, self.children[:6]))[:80]
        return {"pair": inside, "dict": f"{{{inside}}}"}.get(self.kind, f"[{inside}]")


NOTHING = Term("empty")
#: The values of parameters and loop variables, by the construct that binds each and its name.
Values = Mapping[tuple[Node, str], Term]


def bind(target: Node, value: Term, binder: Node = EMPTY) -> dict[tuple[Node, str], Term]:
    """Return what each name of a parameter or a pattern gets from a value."""
    if target.kind == "param":
        return {(target, target.value): value} if target.value else bind(target.target, value, target)
    if target.kind == "name":
        return {(binder or target.enclosing("loop", "assign"), target.value): value}
    bound: dict[tuple[Node, str], Term] = {}
    for at, part in enumerate(target if target.kind in ("sequence", "dict") else ()):
        index = Term("constant", part.index.value if part.kind == "pair" else at)
        bound |= bind(part.source if part.kind == "pair" else part, _member(value, index), binder)
    return bound


def _member(whole: Term, index: Term) -> Term:
    at = index.value
    if whole.kind == "sequence" and isinstance(at, int) and 0 <= at < len(whole.children):
        return whole.children[at]
    for pair in whole.children if whole.kind == "dict" else ():
        if pair.kind == "pair" and pair.children[0].key == index.key:
            return pair.children[1]
    if index.kind == "constant" and isinstance(at, str):
        return length_of(whole) if at == "length" else Term("attribute", at, [whole])
    return Term("subscript", "", [whole, index])


def length_of(whole: Term) -> Term:
    return Term("call", "", [Term("ref", "len"), whole])


class Terms:
    """Makes the terms of one module's expressions, given the values of some parameters."""

    def __init__(self, project: Project, module: Module, values: Values, depth: int = 0) -> None:
        self.project, self.module, self.values = project, module, values
        self._depth = depth
        self._made: dict[Node, Term] = {}
        #: Each fixture's result, by the depth at which it is asked for. Many fixtures take the same one.
        self._results: dict[tuple[Node, int], Term] = {}

    def given(self, more: Values, module: Module | None = None) -> Terms:
        terms = Terms(self.project, module or self.module, {**self.values, **more}, self._depth + 4)
        terms._results = self._results
        return terms

    def of(self, node: Node) -> Term:
        if node not in self._made:
            self._made[node] = NOTHING  # what a variable that is defined by itself comes to
            if node and self._depth < _MAX_DEPTH:
                self._depth += 1
                self._made[node] = self._make(node)
                self._depth -= 1
        return self._made[node]

    def _make(self, node: Node) -> Term:
        kind = node.kind
        if kind in ("await", "cast"):
            return self.of(node.source)
        if kind == "name":
            return self._name(node)
        if kind == "attribute":
            return self._attribute(node)
        if kind == "subscript" and (whole := self.of(node.source)).kind != "empty":
            # An item of a list that the test made may have been changed since.
            fixed = node.source.kind != "name" or self._is_given(node.source)
            index = self.of(node.index)
            return _member(whole, index) if fixed else _member(Term("held", "", [whole]), index)
        if kind == "call":
            return self._call(node)
        if kind == "function":
            body = node.body.statements
            only = body[0] if len(body) == 1 else EMPTY
            return self.of(only.source if only.kind == "return" else only) if only else Term("function")
        return _folded(kind, "" if kind == "sequence" else node.value, [self.of(child) for child in node])

    def _is_given(self, name: Node) -> bool:
        bindings = self.module.lookup(name)
        return any((b.node, b.name) in self.values or b.node.enclosing("function") is EMPTY for b in bindings)

    def _call(self, call: Node) -> Term:
        name = exported_name(self.module, call)
        has_string = any(argument.is_string for argument in call.arguments[:2])
        # Such a string names code, and follows it when it moves.
        if has_string and (name in _IMPORTERS or patcher_of(self.module, call)):
            return Term("patch", "", [self.of(a) for a in call.arguments if not a.is_string][-1:])
        given = [self.of(argument) for argument in positional(call)]
        named = sorted((self.of(a) for a in call.arguments if a.kind == "keyword"), key=lambda t: t.value)
        if name in ("raises", "assertRaises", "assertRaisesRegex") and (call.parent or EMPTY).kind != "item":
            return Term("call", "", given[1 + name.endswith("Regex") :] + named)
        if name == "param" and full_name(self.module, call) == "pytest.param":
            marks = {exported_name(self.module, part) for part in call.keyword("marks").walk()}
            return Term("skipped case" if marks & {"skip", "xfail"} else "case", "", given)
        return Term("call", "", [self.of(call.callee), *given, *named])

    def _name(self, name: Node) -> Term:
        bindings = self.module.lookup(name)
        if not bindings:
            return Term("ref", name.value)
        binding = _in_force(bindings, name)
        if (binding.node, binding.name) in self.values:
            return self.values[binding.node, binding.name]
        if origin := import_origin(binding):
            own_name = origin[1] if origin[1] not in ("", "default") else name.value
            return self._imported(name) or Term("ref", own_name)
        node = binding.node
        if is_program_definition(self.module, node):
            return Term("ref", name.value)
        if binding.value:
            return self.of(binding.value)
        if (node.kind == "item" or (node.kind == "assign" and node.value == "=")) and node.source:
            return bind(node.target, self.of(node.source), node).get((node, name.value), NOTHING)
        fixture = find_fixture(self.project, self.module, node) if node.kind == "param" else None
        if fixture and (result := result_of(fixture.node)):
            if (key := (result, self._depth)) not in self._results:
                self._results[key] = self.given({}, fixture.module).of(result)
            return self._results[key]
        return Term("ref", name.value) if node.kind in ("param", "function", "class") else Term("variable")

    def _imported(self, node: Node) -> Term | None:
        """Return the value of a constant that the tests keep in another file."""
        found = defined_in_tests(self.project, self.module, node)
        is_constant = found and found.node.kind == "assign"
        return self.given({}, found.module).of(found.node.source) if found and is_constant else None

    def _attribute(self, node: Node) -> Term:
        root = chain(node)[0] if node.dotted else EMPTY
        bindings = self.module.lookup(root)
        if bindings and import_origin(bindings[0]):
            return self._imported(node) or Term("ref", node.value)
        if node.source.dotted in ("self", "cls") and self.module.traits.explicit_self:
            owner = node.enclosing("class")
            values = [b.value for b in self.module.scopes.bound_in(owner).get(node.value, ()) if b.value]
            for place in self.module.scopes.attributes.get(node.value, ())[:20]:
                assignment = place.parent or EMPTY
                if assignment.target is place and place.enclosing("class") is owner:
                    values.append(assignment.source)
            return self.of(values[0]) if len(values) == 1 else Term("ref", node.value)
        whole = self.of(node.source)
        if root and node.source is root and not self._is_given(root):
            whole = Term("held", "", [whole]) if whole.kind == "dict" else whole
        return _member(whole, Term("constant", node.value))


def _in_force(bindings: list[Binding], name: Node) -> Binding:
    """Return the last assignment before a use in its own function, or else the first that has a value."""
    if len(bindings) > 1:
        around = {node for node in name.ancestors() if node.kind == "function"}
        for binding in reversed(bindings):
            node = binding.node
            done = (node.end_line, node.end_column) <= (name.line, name.column)
            if (done or (node.kind != "assign" and node.line <= name.line)) and (
                node.enclosing("function") in around and (node.kind != "assign" or node.source)
            ):
                return binding
    return next((binding for binding in bindings if binding.value), bindings[0])


def _folded(kind: str, value: Any, children: list[Term]) -> Term:
    constant = all(child.kind == "constant" for child in children)
    if kind == "unary" and value == "-" and constant:
        kind, children = "binary", [Term("constant", 0), *children]
    if kind == "binary" and constant and len(children) == 2:
        result = apply(value, children[0].value, children[1].value)
        if result is not UNKNOWN and len(str(children[0].value)) < 1000:
            return Term("constant", result)
    if kind == "template" and constant:
        return Term("constant", "".join(str(child.value) for child in children)[:10_000])
    if kind == "dict":
        children = sorted(children, key=lambda pair: str(pair.children[0]) if pair.children else "")
    return Term(kind, value, children)
