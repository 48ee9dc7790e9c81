"""Audit a package: each claim, by each check."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from pathlib import Path

from demur.core.errors import Inconclusive, InputError
from demur.proof import package as packages
from demur.proof import solver
from demur.proof.api import Session
from demur.proof.audit import controls, proof, specification
from demur.proof.audit.case import Case, Package
from demur.proof.audit.observing import observe
from demur.proof.audit.report import Audit
from demur.proof.audit.scope import scope_lines
from demur.proof.audit.task import read_task
from demur.proof.findings import Check

_CHECKS = (
    proof.program,
    controls.mutants,  # while the solvers still remember the proof's questions
    specification.precondition,
    specification.postcondition,
    specification.arguments,
    specification.one_answer,
    specification.independence,
    proof.trust,
    proof.termination,
    proof.stack,
    controls.semantics,
    proof.second_solver,
)


def audit(
    folder: Path,
    program: str | None = None,
    tests: str | None = None,
    session: Session | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Audit:
    """`program` and `tests` are texts, for a package that does not hold them."""
    solver.require("z3")
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. `demur audit` takes a proof package.")
    subject = packages.load(folder, program)
    hints = folder / packages.PROOF
    package = Package(
        subject,
        read_task(folder, subject, tests),
        packages.read_text(folder / packages.SPECIFICATION),
        packages.read_text(hints) if hints.exists() else "",
    )
    checks: list[Check] = []
    scope: list[str] = []
    with contextlib.nullcontext(session) if session else Session() as running:
        for claim in subject.claims:
            [result] = running.prove(subject, [claim.name], second_check=True, progress=progress)
            progress(f"auditing {claim.name}")
            case = Case(package, claim, result, running, running.solvers.wasted, observe)
            own = _checks_of(case)
            for check in own if len(subject.claims) > 1 else ():
                check.summary = f"{claim.name}: {check.summary}"
            checks += own
            scope += scope_lines(case)
    return Audit(str(folder), subject.digest, checks, scope)


def _checks_of(case: Case) -> list[Check]:
    checks = [proof.replay(case)]
    if case.result.status != "proved":
        return checks
    try:
        for check in _CHECKS:
            checks.append(check(case))
    except Inconclusive as problem:
        finding = case.concern(
            "program", f"The audit could not go on: {problem}.", "Mend that, and audit again."
        )
        checks.append(Check("runs", "not made", [finding]))
    return checks
