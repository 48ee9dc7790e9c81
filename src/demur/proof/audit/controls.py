"""The controls of a proof: it must fail for a wrong program, and its semantics must match CPython's."""

from __future__ import annotations

import contextlib
import copy
import math
from collections import Counter
from itertools import islice
from typing import Any

from demur.core.errors import InputError
from demur.core.text import counted
from demur.proof.api import assemble
from demur.proof.audit.case import Case
from demur.proof.audit.observations import literal, trusted_in
from demur.proof.findings import Check
from demur.proof.semantics import values
from demur.proof.semantics.interpreter import Interpreter, run
from demur.proof.semantics.values import NotConcrete, Raised, Unsupported, Value
from demur.proof.solver import Status
from demur.proof.solvers import Solvers

#: A run has shown these to break the contract, so asking the prover tests only the prover and what is
#: trusted. That is slow.
_BROKEN_ONES_TO_PROVE, _IF_ANY_IS_TRUSTED = 1, 3
_DIFFERENT_ONES_TO_PROVE = 3
_ATTEMPTS = 2
#: Solver work that such a mutant may spend without an answer, beyond all that the program's own proof did.
_SPARE_UNITS = 300_000
_CALLS_TO_COMPARE, _STEPS_OF_A_CALL = 40, 3000


def mutants(case: Case) -> Check:
    fates = list(zip(case.mutants, case.seen.mutants, strict=True))
    counts = Counter(fate for _, (fate, _) in fates)
    check = Check("mutants")
    # Where the task has several answers, a mutant that gives another of them is right to prove.
    rooms = {
        "broken": _IF_ANY_IS_TRUSTED if trusted_in(case.package.subject) else _BROKEN_ONES_TO_PROVE,
        "different": _DIFFERENT_ONES_TO_PROVE * case.demands.one_answer,
    }
    asked = [
        each for kind, room in rooms.items() for each in islice((f for f in fates if f[1][0] == kind), room)
    ]
    for (mutant, text), (fate, story) in asked:
        units = case.wasted + _SPARE_UNITS if fate == "broken" else math.inf
        if story and _still_proves(case, text, units):
            evidence = (*mutant.diff().splitlines(), story)
            if fate == "broken":
                message, remedy = (
                    "A mutant that breaks the contract still proves.",
                    "Find what the proof assumes.",
                )
                check.findings.append(case.fail("proof", message, remedy, *evidence))
            else:
                message, remedy = (
                    "A mutant that behaves differently still proves.",
                    "Say what the answer is, in full.",
                )
                check.findings.append(case.fail("specification", message, remedy, *evidence))
            break
    check.summary = (
        f"in runs of {len(fates)}, {counts['broken']} break the contract, {counts['different']} differ "
        f"within it and {counts['same']} behave the same; the prover was given {len(asked)}"
    )
    return check


def semantics(case: Case) -> Check:
    check, agreed = Check("semantics"), 0
    for arguments, ending, value, final in case.seen.calls[-_CALLS_TO_COMPARE:]:
        if not isinstance(given := literal(arguments), tuple) or not (
            ending == "raises" or literal(f"({value},)")
        ):
            continue
        expected = (ending, value) if ending == "raises" else (ending, literal(value), literal(final))
        with contextlib.suppress(Unsupported, NotConcrete):
            if (modelled := _modelled(case, given)) != expected:
                story = f"On {arguments} CPython {ending} {value}, and the semantics has {modelled}."
                message = "demur's semantics disagrees with CPython on this program."
                check.findings.append(case.fail("proof", message, "Report this as a fault of demur.", story))
                break
            agreed += 1
    if not (agreed or check.findings):
        message = "demur's semantics could not be run beside CPython on any input."
        check.findings.append(case.concern("proof", message, "Add small examples."))
    check.summary = f"agrees with CPython on {counted(agreed, 'call')}"
    return check


class _Spent(BaseException):
    pass


class _Rationed(Solvers):
    """The same solvers, with the answers that they have given, until `units` of new work are in vain."""

    def __init__(self, solvers: Solvers, units: float) -> None:
        vars(self).update(vars(solvers))
        self.wasted, self.left = 0, units

    def status(self, *args: Any, **keywords: Any) -> Status:
        if self.left < 0:
            raise _Spent
        before = self.wasted
        status = super().status(*args, **keywords)
        self.left -= self.wasted - before
        return status


def _still_proves(case: Case, program: str, units: float) -> bool:
    session = copy.copy(case.session)
    session.solvers = _Rationed(session.solvers, units)
    # A mutant may lack a loop that a hint names.
    with contextlib.suppress(InputError, Unsupported, _Spent):
        subject = assemble(program, case.package.specification, case.package.proof)
        claim = next(each for each in subject.claims if each.name == case.claim.name)
        prover = session.prover(subject)
        return any(verdict.holds for verdict in islice(prover.attempts(prover.goal_of(claim)), _ATTEMPTS))
    return False


def _modelled(case: Case, given: tuple[object, ...]) -> tuple[object, ...]:
    arguments: list[Value] = []

    def lifted(interpreter: Interpreter) -> list[Value]:
        arguments.extend(values.lift(each, interpreter.new) for each in given)
        return arguments

    assert case.claim.function
    try:
        result = run(case.claim.function, lifted, _STEPS_OF_A_CALL)
    except Raised as raised:
        return "raises", raised.kind.__name__
    return "returns", values.lower(result), tuple(map(values.lower, arguments))
