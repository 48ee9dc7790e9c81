"""What the observer saw when it ran one claim's function, its mutants and its contract."""

from __future__ import annotations

import ast
from dataclasses import dataclass
from typing import Any

from demur.proof.subject import Subject
from demur.proof.theory import PRIMITIVE, Addition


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
