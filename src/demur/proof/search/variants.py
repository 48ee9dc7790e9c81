"""Other goals that would serve as well: a proof by induction for a bare lemma, a domain for a recursion."""

from __future__ import annotations

import ast
import dataclasses
import itertools
from collections.abc import Iterator

from demur.proof.contracts import clause
from demur.proof.goals import Goal
from demur.proof.semantics.scopes import Function
from demur.proof.semantics.top_level import is_empty


def proofs_of_lemma(goal: Goal) -> Iterator[Goal]:
    """As it is written. If it has no body, also by induction on each argument, and on several at once."""
    yield goal
    node, names = goal.function.node, goal.function.parameters
    if not isinstance(node, ast.FunctionDef) or not is_empty(node.body):
        return
    kinds = dict(zip(names, (shape.kind for shape in goal.shapes), strict=True))
    numbers = [name for name in names if kinds[name] == "int"]
    sequences = [name for name in names if kinds[name] in ("list", "str", "tuple")]
    groups = [(name,) for name in sequences + numbers] + list(itertools.combinations(sequences + numbers, 2))
    for cut, group in itertools.product(("[:-1]", "[1:]"), groups[:8]):
        if cut == "[:-1]" or group[0] in sequences:
            test = " and ".join(f"{name} > 0" if name in numbers else name for name in group)
            args = [
                name + ("" if name not in group else " - 1" if name in numbers else cut) for name in names
            ]
            body = ast.parse(
                f"def proof({', '.join(names)}):\n if {test}: {node.name}({', '.join(args)})"
            ).body[0]
            assert isinstance(body, ast.FunctionDef)
            for part in ast.walk(body):
                part.lineno = node.lineno  # type: ignore[attr-defined]
            yield dataclasses.replace(goal, body=Function(body, goal.function.module))


def domains(goal: Goal) -> Iterator[Goal]:
    """For a function with no `pre`: its integer arguments not being negative, or being positive."""
    numbers = [
        name for name, shape in zip(goal.function.parameters, goal.shapes, strict=True) if shape.kind == "int"
    ]
    groups = [*[[name] for name in numbers], *[numbers] * (len(numbers) > 1)]
    for least, group in itertools.product((0, 1), groups if not goal.contract.pre else ()):
        pre = tuple(clause(f"{name} >= {least}", goal.function.node.lineno) for name in group)
        yield dataclasses.replace(goal, contract=dataclasses.replace(goal.contract, pre=pre))


def signs(goal: Goal) -> Iterator[Goal]:
    """For a function with no `post`: what its callers most often need to know of an integer result."""
    for text in ("__return__ >= 1", "__return__ >= 0") if not goal.contract.post else ():
        post = (clause(text, goal.function.node.lineno),)
        yield dataclasses.replace(goal, contract=dataclasses.replace(goal.contract, post=post))
