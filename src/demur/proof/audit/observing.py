"""Asks the observer, in the sandbox, about one claim. No code of a package runs anywhere else."""

from __future__ import annotations

import ast
import contextlib
import json
from dataclasses import replace
from typing import Any

from demur.core.errors import Inconclusive
from demur.proof.audit.case import Case
from demur.proof.audit.observations import Observations, trusted_in
from demur.proof.contracts import Contract
from demur.proof.semantics.scopes import Function
from demur.proof.subject import shape_if_any
from demur.proof.trials import Trials, constants_of
from demur.sandbox.guest.inputs.literals import written
from demur.sandbox.scripts import run_guest

_LARGEST_SMALL_INTEGER, _HIGHEST_POWER = 200, 400


def observe(case: Case) -> Observations:
    package, subject, claim, domain = case.package, case.package.subject, case.claim, case.demands.domain
    assert claim.function
    bounds = [*claim.contract.pre, *([domain] if domain else [])]
    texts = {subject.path: package.program, "spec.py": package.specification, "the tests": package.task.tests}
    request = {
        "path": subject.path,
        "program": subject.files[subject.path],
        "specification": subject.specification,
        "definitions": _definitions(package.proof),
        "tests": package.task.tests,
        "documented": texts,
        "domain": [clause.text for clause in bounds],
        "one_answer": case.demands.one_answer,
        "is_recursive": case.is_recursive,
        "examples": claim.examples,
        "constants": list(map(written, _constants(case))),
        "claim": _written(claim.function, claim.contract, claim.types),
        "result_type": shape_if_any(case.returns),
        "mutants": [text for _, text in case.mutants],
        "trusted": [
            _written(each.function, each.contract, each.shapes) | {"is_helper": not each.is_lemma}
            for each in trusted_in(subject)
        ],
    }
    with contextlib.closing(Trials(replace(subject, files={}))) as trials:
        finished, answer = run_guest(trials.scratch, trials.workspace, "audit.observer", request)
        try:
            return Observations(**json.loads(answer))
        except (ValueError, TypeError):
            raise Inconclusive(
                f"the package could not be run: {finished.tail(1) or finished.ending}"
            ) from None


def _constants(case: Case) -> list[object]:
    """The literals of the function and its contract, then the large integers of spec.py and the domain."""
    domain = case.demands.domain
    roots = [ast.parse(case.package.specification), *([domain.node] if domain else [])]
    integers = (_integer(node) for root in roots for node in ast.walk(root))
    large = (value for value in integers if value > _LARGEST_SMALL_INTEGER)
    return list(dict.fromkeys([*constants_of(case.package.subject, case.claim), *large]))


def _integer(node: ast.AST) -> int:
    """The value of a number as bounds are written, such as `2 * 10**5` or `1 << 20`, and otherwise 0."""
    match node:
        case ast.Constant(int(value)):
            return value
        case ast.BinOp(left, ast.Mult(), right):
            return _integer(left) * _integer(right)
        case ast.BinOp(ast.Constant(int(base)), ast.Pow() | ast.LShift() as sign, ast.Constant(int(power))):
            power = min(power, _HIGHEST_POWER)
            return int(base**power) if isinstance(sign, ast.Pow) else base << power
    return 0


def _written(function: Function, contract: Contract, types: object) -> dict[str, Any]:
    return {
        "name": function.name,
        "parameters": function.parameters,
        "keywords": [each.arg for each in function.node.args.kwonlyargs],
        "types": types,
        **{kind: [clause.text for clause in getattr(contract, kind)] for kind in ("pre", "post", "raises")},
    }


def _definitions(proof: str) -> str:
    """The part of proof.py that a trusted contract may call."""
    kept = [
        node
        for node in ast.parse(proof).body
        if not getattr(node, "decorator_list", None)
        and not (isinstance(node, ast.ImportFrom) and node.module not in ("math", "string"))
    ]
    return ast.unparse(ast.Module(kept, []))
