"""Rewrites modules as they are imported, so that a call shows what it ran and what it compared."""

from __future__ import annotations

import ast
import builtins
import copy
import datetime
import operator
import os
import sys
from decimal import Decimal
from importlib.machinery import SourceFileLoader
from typing import Any, Callable, Collection

#: Begins the constants that are added to the code, which tells them from the project's own.
MARK = "\0"
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "Eq": operator.eq,
    "NotEq": operator.ne,
    "Lt": operator.lt,
    "LtE": operator.le,
    "Gt": operator.gt,
    "GtE": operator.ge,
    "In": lambda item, group: item in group,
    "NotIn": lambda item, group: item not in group,
}
_ITERATING = set("list tuple iter enumerate zip map filter sorted min max join extend fromkeys deque".split())
_MOST_COMPARISONS = 48
_MOST_MEMBERS = 12


class Trace:
    """What the running scenario has done so far."""

    def __init__(self) -> None:
        self.lines: set[str] = set()
        #: By place: how far apart two numbers were, or a text and those that it was held against.
        self.comparisons: dict[str, Any] = {}
        self.reverses_sets = False
        #: Every statement that can be hit, and every string that is used as a subscript.
        self.statements: set[str] = set()
        self.keys: set[str] = set()

    def compare(self, place: str, operation: str, left: Any, right: Any) -> Any:
        if len(self.comparisons) < _MOST_COMPARISONS:
            self.note(place, left, right)
        return _OPERATORS[operation[1:]](left, right)

    def note(self, place: str, left: Any, right: Any) -> None:
        if place in self.comparisons:  # of a loop, the first turn and the last are kept
            place += "+"
        if type(right) in (set, frozenset, list, tuple, dict) and 0 < len(right) <= _MOST_MEMBERS:
            members = list(right)
        else:
            members = [right.start, right.stop] if type(right) is range else [right]
        if type(left) is str:
            self.comparisons[place] = (left[:200], [m for m in members if type(m) is str and len(m) < 200])
            return
        try:
            distances = [_distance(left, member) for member in members if type(member) in _MEASURABLE]
            if distances and type(left) in _MEASURABLE:
                self.comparisons[place] = min(distances, key=abs)
        except (TypeError, ArithmeticError, ValueError):
            pass

    def extreme(self, place: str, function: Any, left: Any, right: Any) -> Any:
        self.note(place, left, right)
        return function(left, right)

    def iterated(self, group: Any) -> Any:
        """A set promises no order, so a result that changes with it is not to be relied on."""
        return list(group)[::-1] if self.reverses_sets and type(group) in (set, frozenset) else group


_MEASURABLE = {int, float, Decimal, datetime.date, datetime.datetime, datetime.timedelta}
TRACE = Trace()


def _distance(left: Any, right: Any) -> float:
    if type(left) not in _MEASURABLE:
        return 0
    gap = left - right
    return gap.total_seconds() if isinstance(gap, datetime.timedelta) else float(gap)


def _hook(name: str, at: ast.AST, *arguments: str | ast.expr) -> ast.expr:
    parts = [ast.Constant(MARK + part) if isinstance(part, str) else part for part in arguments]
    return ast.copy_location(ast.Call(ast.Name(f"__demur_{name}__", ast.Load()), parts, []), at)


def _can_repeat(node: ast.expr) -> bool:
    if isinstance(node, ast.Call):
        return getattr(node.func, "id", "") in ("len", "abs") and all(map(_can_repeat, node.args))
    if isinstance(node, ast.BinOp):
        return _can_repeat(node.left) and _can_repeat(node.right)
    return isinstance(node, (ast.Name, ast.Constant, ast.Attribute))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, path: str) -> None:
        self._path = path
        self._depth = 0

    def generic_visit(self, node: ast.AST) -> Any:
        is_function = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        self._depth += is_function
        super().generic_visit(node)
        if self._depth:
            for field in ("body", "orelse", "finalbody"):
                if isinstance(getattr(node, field, None), list):
                    setattr(node, field, self._counted(getattr(node, field)))
        self._depth -= is_function
        if isinstance(node, (ast.For, ast.comprehension)):
            node.iter = _hook("iterated", node.iter, node.iter)
        elif isinstance(node, ast.Starred) and isinstance(node.ctx, ast.Load):
            node.value = _hook("iterated", node.value, node.value)
        elif isinstance(node, ast.Subscript) and isinstance(getattr(node.slice, "value", None), str):
            TRACE.keys.add(node.slice.value)  # type: ignore[attr-defined]
        return node

    def _counted(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        counted: list[ast.stmt] = []
        for statement in statements:
            if not (isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)):
                place = f"{self._path}:{statement.lineno}"
                TRACE.statements.add(MARK + place)
                counted.append(ast.copy_location(ast.Expr(_hook("hit", statement, place)), statement))
            counted.append(statement)
        return counted

    def _place(self, node: ast.expr) -> str:
        return f"{self._path}:{node.lineno}:{node.col_offset}"

    def visit_Compare(self, node: ast.Compare) -> ast.expr:
        repeatable = all(map(_can_repeat, node.comparators[:-1]))
        self.generic_visit(node)
        names = [type(operation).__name__ for operation in node.ops]
        if not repeatable or not _OPERATORS.keys() >= set(names):
            return node
        lefts = [node.left, *map(copy.deepcopy, node.comparators[:-1])]
        links = [
            _hook("compare", node, self._place(right), name, left, right)
            for name, left, right in zip(names, lefts, node.comparators)
        ]
        return links[0] if len(links) == 1 else ast.copy_location(ast.BoolOp(ast.And(), links), node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        name = getattr(node.func, "id", None) or getattr(node.func, "attr", "")
        if any(isinstance(argument, ast.Starred) for argument in node.args):
            return node
        if name in ("min", "max") and len(node.args) == 2 and not node.keywords:
            return _hook("extreme", node, self._place(node), node.func, *node.args)
        if name in _ITERATING:
            node.args = [_hook("iterated", argument, argument) for argument in node.args]
        return node


def install(root: str, paths: Collection[str]) -> None:
    hooks = {"hit": TRACE.lines.add, "compare": TRACE.compare}
    for name, hook in {**hooks, "extreme": TRACE.extreme, "iterated": TRACE.iterated}.items():
        setattr(builtins, f"__demur_{name}__", hook)
    files = {os.path.join(root, path): path for path in paths}
    plain = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, name: str) -> Any:
        if loader.path not in files:
            return plain(loader, name)
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 3000))
        tree = _Rewriter(files[loader.path]).visit(ast.parse(loader.get_data(loader.path), loader.path))
        return compile(ast.fix_missing_locations(tree), loader.path, "exec", dont_inherit=True)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]
