"""Annotations, with a module's own names for types put in."""

from __future__ import annotations

import ast
import builtins
import contextlib
import copy
import typing
from collections.abc import Collection
from typing import Any

from demur.proof.semantics.scopes import Builtin, Module
from demur.proof.semantics.values import Unsupported

_MOST_NAMES = 200


def expanded(annotation: ast.expr, module: Module) -> ast.expr:
    """Each name that is left has its usual meaning."""
    result: ast.expr = _Aliases(module).visit(copy.deepcopy(annotation))
    return result


class _Aliases(ast.NodeTransformer):
    def __init__(self, module: Module) -> None:
        self.module, self.names = module, 0

    def visit_Constant(self, node: ast.Constant) -> Any:
        with contextlib.suppress(SyntaxError, ValueError):
            if isinstance(node.value, str):
                return self.visit(ast.parse(node.value, mode="eval").body)
        return node

    def visit_Name(self, node: ast.Name) -> Any:
        name, self.names = node.id, self.names + 1
        usual = [f"import typing.{name}", *[f"import collections.abc.{name}"] * (name != "Set")]
        usual += ["import typing"] * (name == "typing")
        imported = self.module.imported(name)
        if not self.module.binds(name) or (imported and imported.name in usual):
            return node
        if (value := self.module.assigned(name)) and self.names < _MOST_NAMES and not hasattr(builtins, name):
            return self.visit(copy.deepcopy(value))
        raise Unsupported(f"an argument of type {name}")


def require_harmless(function: ast.FunctionDef, module: Module, local_names: Collection[str]) -> None:
    """A `def` evaluates its annotations, so each has to be a type that can be made."""
    if module.imported("annotations") == Builtin("import __future__.annotations"):
        return
    parameters = [each for each in ast.walk(function.args) if isinstance(each, ast.arg)]
    for annotation in filter(None, [function.returns, *[each.annotation for each in parameters]]):
        if not _can_be_made(annotation, module, local_names):
            raise Unsupported(f"the annotation `{ast.unparse(annotation)[:60]}`")


def _can_be_made(annotation: ast.expr, module: Module, local_names: Collection[str]) -> bool:
    if any(getattr(part, "id", None) in local_names for part in ast.walk(annotation)):
        return False
    try:
        _made(annotation, module)
    except (TypeError, ValueError, SyntaxError, AttributeError, RecursionError):
        return False
    return True


def _made(node: ast.expr, module: Module) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name) | ast.Attribute(ast.Name(name)):
            return _named(node, name, module)
        case ast.Tuple(parts) | ast.List(parts):
            made = [_made(part, module) for part in parts]
            return made if isinstance(node, ast.List) else tuple(made)
        case ast.Subscript(ast.Name() | ast.Attribute() as generic, inside):
            if callable(found := _made(generic, module)):
                return found[_made(inside, module)]
        case ast.BinOp(left, ast.BitOr(), right):
            return _made(left, module) | _made(right, module)
    raise TypeError


def _named(node: ast.expr, name: str, module: Module) -> Any:
    found, imported = module.resolve(name), module.imported(name)
    path = (imported.name if imported else "") + ast.unparse(node).removeprefix(name)
    if path.startswith(("import typing.", "import collections.abc.")):
        return getattr(typing, path.rpartition(".")[2])
    if isinstance(node, ast.Name) and isinstance(found, ast.expr):
        return _made(found, module)
    if isinstance(node, ast.Name) and not module.binds(name):
        return getattr(builtins, name)
    raise TypeError
