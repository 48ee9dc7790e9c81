"""What a function's body amounts to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from demur.core.patterns import lazy_pattern
from demur.model.effects import is_logging as is_logging
from demur.model.library_types import members
from demur.model.names import defined_as, known_name
from demur.syntax.module import Module, module_of
from demur.syntax.node import DEFINITIONS, EMPTY, Node

#: `nothing`: it only passes. `unimplemented`: it only says so. `constant`: it returns fixed data.
Hollow = Literal["nothing", "unimplemented", "constant"]

_UNIMPLEMENTED = lazy_pattern(
    r"not\W*(yet\W*)?implemented|unimplemented|\btodo\b|implement me|\bstub\b", re.I
)
_WRAPPERS = {
    *members("builtins", "list dict set tuple frozenset str"),
    *("decimal.Decimal", "Map", "Set", "Promise.resolve"),
}
_LEAVES = ("return", "raise", "break", "continue")


def is_literal(node: Node) -> bool:
    """Data written out in full."""
    if node.kind == "call":
        return all(map(is_literal, node.arguments)) and known_name(module_of(node), node) in _WRAPPERS
    if node.kind == "cast":
        return is_literal(node.source)
    if node.kind in ("sequence", "dict", "pair", "unary", "keyword", "template"):
        return all(map(is_literal, node))
    return node.kind == "constant"


def is_idle(statement: Node) -> bool:
    # `void` also marks a call whose promise nobody waits for.
    is_voided = (statement.kind, statement.value) == ("unary", "void") and not any(statement.find("call"))
    return is_voided or statement.kind in ("pass", "constant", "name")


def reachable(block: Node) -> Sequence[Node]:
    """A block's statements up to the first that always leaves it, with `if True` and `if False` decided."""
    statements: list[Node] = []
    for statement in block.statements:
        if statement.kind == "if" and statement.test.kind == "constant":
            statements += reachable(statement.body if statement.test.value else statement.orelse)
        else:
            statements.append(statement)
        if statements and statements[-1].kind in _LEAVES:
            break
    return statements


def working_statements(function: Node) -> list[Node]:
    """Those that can run and do more than pass or log."""
    return [s for s in reachable(function.body) if not is_idle(s) and not is_logging(s)]


def hollowness(function: Node) -> Hollow | None:
    """None if the function does real work."""
    statements = working_statements(function)
    data = {s.target.value for s in statements if s.kind == "assign" and _sets_local_data(s)}
    statements = [s for s in statements if not (s.kind == "assign" and _sets_local_data(s))]
    if not statements:
        return "nothing"
    last = statements[-1]
    if len(statements) > 1 or last.kind not in ("return", "raise"):
        return None
    if last.kind == "raise":
        return "unimplemented" if says_unimplemented(last) else None
    if not last.source or (last.source.kind == "constant" and last.source.value is None):
        return "nothing"
    return "constant" if is_literal(last.source) or last.source.dotted in data else None


def _sets_local_data(assignment: Node) -> bool:
    # In TypeScript a bare assignment writes to an outer variable. Python says so with `global`.
    is_local = "declare" in assignment.flags or assignment.enclosing("module").value == "python"
    return is_local and assignment.target.kind == "name" and is_literal(assignment.source)


def says_unimplemented(raised: Node) -> bool:
    words = (str(node.value) for node in raised.walk() if node.kind == "name" or node.is_string)
    return any(_UNIMPLEMENTED.search(word) for word in words)


def owner_class(function: Node) -> Node:
    owner = function.enclosing(*DEFINITIONS)
    return owner if owner.kind == "class" and function.parent is owner.body else EMPTY


def is_declaration(function: Node) -> bool:
    """Its body is rightly empty: an abstract method, an overload, a dispatcher, or part of a protocol."""
    dispatches = any(defined_as(d) in ("singledispatch", "singledispatchmethod") for d in function.decorators)
    if dispatches and hollowness(function) == "unimplemented":
        return True
    if function.flags & {"abstract", "signature", "ambient"}:
        return True
    if any(is_for_type_checkers(node) for node in function.ancestors()):
        return True
    bases = (node for base in owner_class(function).bases for node in base.find("name", "attribute"))
    return any(defined_as(base) in ("Protocol", "Interface") for base in bases)


def is_for_type_checkers(node: Node) -> bool:
    """Whether a statement is an `if TYPE_CHECKING`."""
    return node.kind == "if" and defined_as(node.test) == "TYPE_CHECKING"


def inputs(function: Node) -> list[str]:
    """The names of a function's parameters, without `self`."""
    names = [p.value for p in function.params if p.value not in ("", "self", "cls", "this")]
    return names + [n.value for p in function.params for n in p.target.find("name") if "store" in n.flags]


def names_read(node: Node) -> set[str]:
    return {name.value for name in node.find("name") if "store" not in name.flags}


def remarks(module: Module, function: Node) -> Iterator[tuple[str, int]]:
    """The comments and docstrings within a function, with their lines."""
    for comment in module.comments:
        if function.line <= comment.line <= function.end_line:
            yield comment.text, comment.line
    yield from ((node.value, node.line) for node in function.body if node.is_string)
