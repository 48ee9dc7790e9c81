"""Asks the observer, in the sandbox, about one claim. No code of a package runs anywhere else."""

from __future__ import annotations

import ast
import contextlib
import json
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from demur.core.errors import Inconclusive
from demur.proof.contracts import Contract
from demur.proof.cpython import inputs
from demur.proof.cpython.trials import Trials, constants_of
from demur.proof.semantics.values import Function
from demur.proof.subject import Subject, shape_if_any
from demur.proof.theory import PRIMITIVE, Addition
from demur.sandbox.scripts import run_script

if TYPE_CHECKING:
    from demur.proof.audit.case import Case

_FOLDER = ".demur-audit"
_LARGEST_SMALL_INTEGER, _HIGHEST_POWER = 200, 400
_GUESTS = "observer calls docstring_examples large_inputs other_answers perturbing pytest_run task_run"
_SCRIPTS = (Path(inputs.__file__), *(Path(__file__).with_name(f"{name}.py") for name in _GUESTS.split()))


@dataclass(frozen=True)
class Observations:
    #: The task's tests and docstring examples that fail, and those that did not run, each with the cause.
    failed_tests: list[str]
    unrun_tests: list[str]
    task_inputs: int
    #: Inputs of the task: of other types than the claim's, left out by `pre`, and on which the call is slow.
    mistyped: list[str]
    excluded: list[str]
    unfinished: list[str]
    #: Inputs of the task, or of a bounded domain, on which the call raises `RecursionError`.
    overflows: list[str]
    #: A real call that the contract does not accept.
    refused: str | None
    #: As literals: the arguments, "returns" or "raises", the result or the error's type, the final arguments.
    calls: list[list[str]]
    #: For each mutant, its fate and the call that shows it.
    mutants: list[list[str]]
    #: For each trusted contract, how many inputs met its `pre`, and one on which it is false.
    trusted: dict[str, tuple[int, str]]
    perturbed: int
    accepted: int
    #: An input, its true answer, and another that `post` accepts too.
    wrong_answer: list[str] | None
    #: Where several answers are right: one that `post` accepts and the tests reject, one that it accepts
    #: whatever the input and that no test judges, and an input on which it accepts anything.
    rejected_by_tests: str
    fixed_answer: str
    silent_on: str


def literal(text: str) -> Any:
    """None for a text that is no literal. It comes from the sandbox, so it is never evaluated."""
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def trusted_in(subject: Subject) -> list[Addition]:
    return [addition for addition in subject.additions if addition.kind == PRIMITIVE]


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
        "constants": list(map(inputs.written, _constants(case))),
        "claim": _written(claim.function, claim.contract, claim.types),
        "result_type": shape_if_any(case.returns),
        "mutants": [text for _, text in case.mutants],
        "trusted": [
            _written(each.function, each.contract, each.shapes) | {"is_helper": not each.is_lemma}
            for each in trusted_in(subject)
        ],
    }
    scripts = {f"{_FOLDER}/{path.name}": path.read_text(encoding="utf-8") for path in _SCRIPTS}
    with contextlib.closing(Trials(replace(subject, files=scripts))) as trials:
        script = ["-B", f"{_FOLDER}/observer.py"]
        finished, answer = run_script(trials.scratch, trials.workspace, script, request)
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
