"""Says what a proof rests on, or why there is none, in the program's own names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from demur.proof.checker import Checker
from demur.proof.logic import terms as t
from demur.proof.logic.display import show
from demur.proof.logic.terms import Term
from demur.proof.obligations import Obligation
from demur.proof.results import Result
from demur.proof.search.models import models
from demur.proof.semantics import values as v
from demur.proof.semantics.loops import DONE
from demur.proof.theory import Instance, Verdict
from demur.sandbox.guest.inputs.literals import written


def instances_behind(verdict: Verdict) -> list[Instance]:
    """Every addition that a proof uses, or that the proofs of those use."""
    found: dict[Instance, None] = {}
    pending = [verdict]
    for each in pending:
        for instance in (
            *each.exploration.summarised,
            *[i for question in each.settled for i in question.instances],
        ):
            if instance not in found:
                found[instance] = None
                pending += [instance.verdict] if instance.verdict else []
    return list(found)


def invariants_of(verdict: Verdict) -> dict[int, list[str]]:
    shown: dict[int, list[str]] = {}
    for loop, terms in verdict.certificate.invariants.items():
        shown.setdefault(
            loop.node.lineno, [show(term, loop.varying) for term in terms if not _is_about_start(term)]
        )
    return shown


def _is_about_start(term: Term) -> bool:
    """Every loop has the invariant that nothing has changed before its first round."""
    return term.op == "or" and term.args[0].op == "ge" and DONE in show(term.args[0])


def describe_open(checker: Checker, verdict: Verdict, result: Result) -> None:
    assert verdict.open
    obligation, missing = verdict.open
    where = f"Line {obligation.line}"
    if obligation.kind == "unsupported":
        result.status, result.reason = "unsupported", f"{where}: outside the subset: {obligation.what}."
        return
    loop = obligation.loop or (obligation.passed[-1] if obligation.passed else None)
    kind = (
        obligation.kind
        if obligation.loop
        else "exit"
        if loop and obligation.kind == "post"
        else obligation.kind
    )
    name = f"loop {loop.number} of {loop.function.name} (line {loop.node.lineno})" if loop else ""
    sentences = {
        "entry": f"Entry to {name}: the invariant may not hold before the first round.",
        "step": f"Step of {name}: a round may not keep the invariant.",
        "exit": f"Exit from {name}: its invariant does not give `post: {obligation.what}`.",
        "post": f"{where}: `post: {obligation.what}` is not shown for this return.",
        "raise": f"{where}: {obligation.what} may be raised{' in or after ' * bool(loop)}{name}.",
        "call": f"{where}: {obligation.what}.",
        "recursion": f"{where}: no measure was found that this call makes smaller.",
    }
    if missing is t.FALSE and obligation.facts and obligation.kind != "call":
        missing = t.negate(obligation.facts[-1])
    shown = show(missing, [name for each in obligation.passed for name in each.varying])
    state = dict(_state(checker, verdict, obligation, missing))
    result.obligation = {
        "kind": kind,
        "line": loop.node.lineno if loop else obligation.line,
        "missing": shown,
        "state": state,
    }
    result.reason = sentences[kind] + f" Missing: {shown}." * (missing is not t.FALSE)
    if state:
        result.reason += (
            f" Nothing known rules out: {', '.join(f'{name} = {value}' for name, value in state.items())}."
        )
    if kind in ("exit", "raise") and loop:
        result.reason += " State an invariant that does, in a proof package."


def _state(
    checker: Checker, verdict: Verdict, obligation: Obligation, missing: Term
) -> Iterator[tuple[str, str]]:
    names = dict(zip(verdict.exploration.goal.function.parameters, obligation.arguments, strict=True))
    for loop in obligation.passed:
        names |= {
            f"__old__.{name}": names.pop(name)
            for name in loop.varying
            if name in names and loop is obligation.passed[0]
        }
        names |= loop.varying | {loop.done.data.name: loop.done}
    if model := next(models(checker, obligation, verdict.certificate, missing), None):
        for name, value in names.items():
            with contextlib.suppress(v.NotConcrete):
                yield name, written(v.lower(value, model.known))[:80]
