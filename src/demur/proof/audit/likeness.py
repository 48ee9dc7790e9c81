"""Whether two pieces of code are the same but for names and small edits."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Iterator
from difflib import SequenceMatcher

_ALIKE = 0.9


def outline(*nodes: ast.AST) -> list[str]:
    """The syntax in order, without the names that an author chooses, annotations and docstrings."""
    return [label for node in nodes for label in _labels(node)]


def is_alike(first: list[str], second: list[str]) -> bool:
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= _ALIKE


def _labels(node: ast.AST) -> Iterator[str]:
    children = list(ast.iter_child_nodes(node))
    match node:
        case ast.Expr(ast.Constant(str())) | ast.Import() | ast.ImportFrom() | ast.expr_context():
            return
        case ast.FunctionDef(body=body):
            children = list(body)
        case ast.Return() | ast.BinOp() | ast.Compare() | ast.BoolOp() | ast.UnaryOp():
            pass  # the operator among its children says enough
        case ast.AnnAssign(target, _, value) if value:
            yield "Assign"
            children = [target, value]
        case ast.Name(name):
            yield name if hasattr(builtins, name) else "name"
        case ast.Constant(value):
            yield repr(value)
        case ast.Attribute(attr=attribute):
            yield attribute
        case _:
            yield type(node).__name__.replace("IfExp", "If").replace("GeneratorExp", "ListComp")
    for child in children:
        yield from _labels(child)
