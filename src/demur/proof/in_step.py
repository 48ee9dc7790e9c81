"""Writes two forms of a function as one, which forks only where they differ.

A loop that both forms keep is then one loop, and needs no invariant to relate two states.
"""

from __future__ import annotations

import ast
import copy
import difflib
import itertools
from collections.abc import Collection, Iterator, Sequence

from demur.proof.semantics.bindings import bound_by, free_names, local_names
from demur.proof.semantics.forks import Fork, fork_of
from demur.proof.semantics.values import Unsupported
from demur.proof.side_by_side import OLD

Block = list[ast.stmt]
_DEFERRED = (ast.FunctionDef, ast.Lambda, ast.GeneratorExp)


def bodies_in_step(old: ast.FunctionDef, new: ast.FunctionDef, looping: Collection[str]) -> Iterator[Block]:
    """With ever less in common. `looping` has the names of the functions that may loop or recur."""
    only_old, only_new = _locals(old) - _locals(new), _locals(new) - _locals(old)
    if only_new & free_names(old) or (only_old - _renamable(old)) & free_names(new):
        raise Unsupported("a name that is local in only one of the two forms")
    gone = [each for each in _in_order(old) if each in only_old & _renamable(old)]
    added = [each for each in _in_order(new) if each in only_new and each not in _in_order(old)]
    apart = {each: each + OLD for each in gone}
    seen = set()
    for names, shares_loops in (
        (apart | dict(zip(gone, added, strict=False)), True),
        (apart, True),
        (apart, False),
    ):
        if shares_loops and not all(_may_loop(each, looping) for each in (old, new)):
            continue
        sides = [_renamed(old, names), copy.deepcopy(new)]
        # An invariant can speak only of what was worked out before its loop.
        first, second = sorted(sides, key=lambda each: _may_loop(each, looping))
        body = _Weaving(first, second, looping if shares_loops else None).block(
            first.body, second.body, set()
        )
        _close(body, ast.Return(None))
        if (text := ast.dump(ast.Module(body, []))) not in seen:
            seen.add(text)
            yield body


def _locals(function: ast.FunctionDef) -> set[str]:
    parameters = (each.arg for each in ast.iter_child_nodes(function.args) if isinstance(each, ast.arg))
    return {*local_names(function), *parameters}


def _in_order(function: ast.FunctionDef) -> list[str]:
    """Each name that it has, as a variable of any scope."""
    parts = sorted((x for x in ast.walk(function) if hasattr(x, "lineno")), key=_place)
    names = (getattr(x, "id", None) or (x.arg if isinstance(x, ast.arg) else bound_by(x)) for x in parts)
    return list(dict.fromkeys(filter(None, names)))


def _place(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)


def _renamable(function: ast.FunctionDef) -> set[str]:
    others = (each for each in ast.walk(function) if not isinstance(each, ast.Name))
    return _locals(function) - {each.arg if isinstance(each, ast.arg) else bound_by(each) for each in others}


def _renamed(function: ast.FunctionDef, names: dict[str, str]) -> ast.FunctionDef:
    function = copy.deepcopy(function)
    for part in (part for statement in function.body for part in ast.walk(statement)):
        if isinstance(part, ast.Name):
            part.id = names.get(part.id, part.id)
    return function


def _may_loop(node: ast.AST, looping: Collection[str]) -> bool:
    return any(
        isinstance(part, ast.For | ast.While) or getattr(part, "id", getattr(part, "attr", "")) in looping
        for part in ast.walk(node)
    )


def _names(nodes: Sequence[ast.AST]) -> set[str]:
    return {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}


def _differ(one: ast.AST, other: ast.AST) -> bool:
    return ast.dump(one) != ast.dump(other)


def _common(first: Block, second: Block) -> int:
    return [*map(_differ, first, second), True].index(True)


class _Weaving:
    def __init__(
        self, first: ast.FunctionDef, second: ast.FunctionDef, looping: Collection[str] | None
    ) -> None:
        """Without `looping`, only the statements that both start with are shared."""
        self._looping, self._counter = looping, itertools.count()
        self._shared, self._own = _locals(first) & _locals(second), _locals(first) - _locals(second)
        parts = [part for side in (first, second) for each in side.body for part in ast.walk(each)]
        self._captured = _names([part for part in parts if isinstance(part, _DEFERRED)])

    def block(self, first: Block, second: Block, later: set[str]) -> Block:
        """`later` has the names that may be read after it."""
        if self._looping is None:
            start = _common(first, second)
            return first[:start] + self._fork(first[start:], second[start:], later)
        keys = [self._key(each, 0) for each in first], [self._key(each, 1) for each in second]
        found: Block = []
        i = j = 0
        for a, b, count in difflib.SequenceMatcher(None, *keys, autojunk=False).get_matching_blocks():
            for x, y in zip(range(a, a + count), range(b, b + count), strict=True):
                after = later | _names([*first[x + 1 :], *second[y + 1 :]])
                found += self._paired(first[i : x + 1], second[j : y + 1], after)
                i, j = x + 1, y + 1
        return found + self._between(first[i:], second[j:], later)

    def _key(self, node: ast.stmt, side: int) -> object:
        """Alike for the statements that are run as one."""
        if not _may_loop(node, self._looping or ()):
            return side
        if isinstance(node, ast.While) and node.orelse:
            return ast.While, ast.dump(node.test)
        return type(node) if isinstance(node, ast.For | ast.While | ast.If) else ast.dump(node)

    def _paired(self, first: Block, second: Block, later: set[str]) -> Block:
        """The last statements have one key."""
        (*first, one), (*second, other) = first, second
        needed = later | _names([one, other])
        match one, other:
            case ast.If(), ast.If():
                one.test = (
                    self._as_one(first, second, _truth(one.test), _truth(other.test), needed) or one.test
                )
                one.body = self.block(one.body, other.body, later)
                one.orelse = self.block(one.orelse, other.orelse, later)
            case ast.For() | ast.While(), ast.For() | ast.While():
                self._join_heads(first, second, one, other, needed)
                one.body = self.block(one.body, other.body, needed)
                _close(one.body, ast.Continue())
                one.orelse = self.block(one.orelse, other.orelse, later)
        return [*self._between(first, second, needed), one]

    def _join_heads(
        self,
        first: Block,
        second: Block,
        one: ast.For | ast.While,
        other: ast.For | ast.While,
        needed: set[str],
    ) -> None:
        if isinstance(one, ast.For) and isinstance(other, ast.For):
            for view, whole in ((one, other), (other, one)):
                match view.iter:
                    case ast.Call(ast.Attribute(owner, "keys"), [], []) if not _differ(owner, whole.iter):
                        whole.iter = view.iter  # which is inside the subset only for a dict
            one.iter = self._as_one(first, second, one.iter, other.iter, needed) or one.iter
            if _differ(one.target, other.target):
                name = self._variable(needed)
                for loop in (one, other):
                    loop.body.insert(0, _assignment(loop.target, ast.Name(name, ast.Load())))
                one.target = ast.Name(name, ast.Store())
        elif isinstance(one, ast.While) and isinstance(other, ast.While) and _differ(one.test, other.test):
            for each in (one, other):
                each.body.insert(0, ast.If(ast.UnaryOp(ast.Not(), each.test), [ast.Break()], []))
            one.test = ast.Constant(True)

    def _as_one(
        self, first: Block, second: Block, one: ast.expr, other: ast.expr, needed: set[str]
    ) -> ast.expr | None:
        """If they differ, a variable that each form sets to its own."""
        if not _differ(one, other):
            return None
        name = self._variable(needed)
        for block, value in ((first, one), (second, other)):
            block.append(_assignment(ast.Name(name, ast.Store()), value))
        return ast.Name(name, ast.Load())

    def _variable(self, needed: set[str]) -> str:
        self._shared.add(name := f"both_{next(self._counter)}{OLD}")
        needed.add(name)
        return name

    def _between(self, first: Block, second: Block, later: set[str]) -> Block:
        start = _common(first, second)
        end = _common(first[start:][::-1], second[start:][::-1])
        tail = first[len(first) - end :]
        apart = [each[start : len(each) - end] for each in (first, second)]
        return first[:start] + self._fork(apart[0], apart[1], later | _names(tail)) + tail

    def _fork(self, first: Block, second: Block, later: set[str]) -> Block:
        shared = self._shared & (later | self._captured)
        return [Fork(first, second, shared, self._own).written()] if first or second else []


def _close(block: Block, ending: ast.stmt) -> None:
    """In a fork that comes last, running off the end is the same as this statement."""
    if block and isinstance(last := block[-1], ast.If):
        for side in (last.body, last.orelse):
            if fork_of(last):
                side.append(ending)
            else:
                _close(side, ending)


def _truth(test: ast.expr) -> ast.expr:
    return ast.UnaryOp(ast.Not(), ast.UnaryOp(ast.Not(), test))


def _assignment(target: ast.expr, value: ast.expr) -> ast.stmt:
    return ast.Assign([target], value, lineno=0)
