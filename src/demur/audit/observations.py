"""Asks the observer, in the sandbox, about one claim. No code of a package runs anywhere else."""

from __future__ import annotations

import ast
import contextlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from demur.errors import Inconclusive
from demur.proof.contracts import Contract
from demur.proof.cpython import inputs
from demur.proof.cpython.trials import Trials, constants_of
from demur.proof.semantics.values import Function
from demur.proof.subject import Claim, Subject, shape_if_any
from demur.proof.theory import PRIMITIVE, Addition
from demur.sandbox.scripts import run_script

_FOLDER = ".demur-audit"
_SCRIPTS = (
    Path(inputs.__file__),
    *(Path(__file__).with_name(name) for name in ("observer.py", "perturbing.py")),
)


@dataclass(frozen=True)
class Observations:
    test_failure: str
    task_inputs: int
    #: Inputs of the task: of other types than the claim's, left out by `pre`, and on which the call is slow.
    mistyped: list[str]
    excluded: list[str]
    unfinished: list[str]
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


def trusted_in(subject: Subject) -> list[Addition]:
    return [addition for addition in subject.additions if addition.kind == PRIMITIVE]


def observe(
    subject: Subject, claim: Claim, returns: ast.expr | None, tests: str, proof: str, mutants: Sequence[str]
) -> Observations:
    assert claim.function
    request = {
        "path": subject.path,
        "program": subject.files[subject.path],
        "specification": subject.specification,
        "definitions": _definitions(proof),
        "tests": tests,
        "examples": claim.examples,
        "constants": list(map(inputs.written, constants_of(subject, claim))),
        "claim": _written(claim.function, claim.contract, claim.types),
        "result_type": shape_if_any(returns),
        "mutants": mutants,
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
