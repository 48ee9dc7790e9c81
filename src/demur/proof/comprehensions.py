"""Rewrites a loop that only fills a new list or set as a comprehension, which needs no invariant."""

from __future__ import annotations

import ast
from collections import Counter

from demur.proof.semantics.bindings import bound_by

#: They mean something else in a comprehension, or see its scope.
_SCOPED = (ast.NamedExpr, ast.Yield, ast.YieldFrom, ast.Await)
_SEEING_SCOPE = ("super", "locals", "vars", "dir", "eval", "exec")


def fold_loops(function: ast.FunctionDef, module: ast.Module) -> None:
    """Only among its outermost statements, where no handler can see a list that is half filled."""
    if any(isinstance(part, ast.Global | ast.Nonlocal) for part in ast.walk(function)):
        return
    body, fillers = function.body, {"[]": "append"}
    parts = (part for tree in (module, function) for part in ast.walk(tree))
    if {"set", "*"}.isdisjoint(part.arg if isinstance(part, ast.arg) else bound_by(part) for part in parts):
        fillers["set()"] = "add"
    for at in reversed(range(1, len(body))):
        match body[at - 1], body[at]:
            case (
                ast.Assign([ast.Name(name)], value)
                | ast.AnnAssign(ast.Name(name), _, ast.expr() as value) as start,
                ast.For() as loop,
            ) if method := fillers.get(ast.unparse(value)):
                folded = _comprehension(loop, f"{name}.{method}", [])
                if folded and _stands_alone(function, loop, name, folded):
                    start.value = folded if method == "append" else ast.SetComp(folded.elt, folded.generators)
                    del body[at]


def _comprehension(node: ast.stmt, filling: str, outer: list[ast.comprehension]) -> ast.ListComp | None:
    match node:
        case ast.For(ast.Name() | ast.Tuple() as target, source, [inner], []):
            return _comprehension(inner, filling, [*outer, ast.comprehension(target, source, [], 0)])
        case ast.If(test, [inner], []):
            outer[-1].ifs.append(test)
            return _comprehension(inner, filling, outer)
        case ast.Expr(ast.Call(called, [element], [])) if ast.unparse(called) == filling:
            return None if isinstance(element, ast.Starred) else ast.ListComp(element, outer)
    return None


def _names(*nodes: ast.AST) -> Counter[str]:
    parts = (part for node in nodes for part in ast.walk(node))
    return Counter(
        name for part in parts if (name := getattr(part, "id", None) or getattr(part, "arg", None))
    )


def _stands_alone(function: ast.FunctionDef, loop: ast.For, name: str, folded: ast.ListComp) -> bool:
    """Whether nothing sees the list while it is filled, or the loop's variables outside the loop."""
    inside, everywhere = _names(loop), _names(function)
    targets = [each.target for each in folded.generators]
    deferred = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda | ast.ClassDef | ast.GeneratorExp
    closures = [
        part for statement in function.body for part in ast.walk(statement) if isinstance(part, deferred)
    ]
    return (
        inside[name] == 1
        and not any(each.lineno <= (loop.end_lineno or 0) for each in closures)
        and everywhere.keys().isdisjoint(_SEEING_SCOPE)
        and not any(isinstance(part, ast.Attribute | ast.Subscript) for x in targets for part in ast.walk(x))
        and not any(isinstance(part, _SCOPED) for part in ast.walk(folded))
        and all(
            inside[each] == everywhere[each] and each not in _names(loop.iter) for each in _names(*targets)
        )
    )
