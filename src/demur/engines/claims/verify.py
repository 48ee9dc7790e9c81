"""Decide one claim about one tree."""

from __future__ import annotations

from dataclasses import replace

from demur.change.tree import Blob
from demur.core.roles import language_of
from demur.engines.claims import always, callers, existence, targets
from demur.engines.claims.breaches import Breach, breaches
from demur.engines.claims.escape.leaks import survey
from demur.engines.claims.escape.witness import Witnesses
from demur.engines.claims.model import Claim, Result
from demur.engines.claims.targets import MissingTarget
from demur.model.answers import Evidence
from demur.model.codebase import Codebase, Target, unreadable


def verify(code: Codebase, claim: Claim, witnesses: Witnesses | None = None) -> Result:
    """Raises `MissingTarget` or `AmbiguousTarget`, except for `exists` and `absent`."""
    if claim.kind in ("exists", "absent"):
        return existence.check(code, claim)
    try:
        target = targets.find(code, claim.target)
    except MissingTarget:
        owners, _ = targets.nearest_owner(code, claim.target)
        if unparsed := [module for owner in owners if (module := code.module(owner.path)).problem]:
            return Result(claim, "unknown", tuple(map(unreadable, unparsed)))
        raise
    if not target.node:
        return Result(claim, "unknown", (target.at("This is a module. Name something in it."),))
    if claim.kind == "never-escapes":
        return _escapes(code, claim, target, witnesses)
    checks = {"only-called-from": callers.check_callers, "only-referenced-in": callers.check_paths}
    return checks.get(claim.kind, always.check)(code, claim, target)


def _escapes(code: Codebase, claim: Claim, target: Target, witnesses: Witnesses | None) -> Result:
    if target.node.kind in ("function", "class", "type"):
        return Result(
            claim, "unknown", (target.at(f"`{target.word}` is code. Name the attribute with the data."),)
        )
    found = survey(code, target)
    if claim.informal and "return" in claim.sentence.lower():  # it says nothing of what is passed in
        found.leaks = [leak for leak in found.leaks if not leak.is_kept]
    if claim.method:
        found.leaks = [leak for leak in found.leaks if leak.entry == claim.method]
    can_run = witnesses and found.leaks and language_of(target.path) == "python"
    witness = witnesses.find(code, target, found) if witnesses and can_run else None
    certain = [leak.evidence for leak in found.leaks if not leak.doubt]
    possible = [leak for leak in found.leaks if leak.doubt]
    if certain or witness:
        suspected = [
            leak.evidence._replace(message=f"Possibly: {leak.evidence.message}") for leak in possible
        ]
        return Result(claim, "refuted", (*certain, *suspected), witness)
    doubts = [*(each for leak in possible for each in (leak.doubt, leak.evidence) if each), *found.gaps]
    if doubts:
        return Result(claim, "unknown", tuple(dict.fromkeys(doubts)))
    return Result(
        claim, "holds", (target.at(f"None of {found.methods} method(s) hands out or keeps a part."),)
    )


def with_control(code: Codebase, result: Result) -> Result:
    """A claim that holds counts once a planted breach has been seen to refute it."""
    if result.status != "holds":
        return result
    missed: Breach | None = None
    for breach in breaches(code, result.claim):
        blob = None if breach.after is None else Blob(breach.after.encode(errors="replace"))
        breached = Codebase(code.project.with_tree(code.project.tree.overlay({breach.path: blob})))
        status = verify(breached, result.claim).status
        if status == "refuted":
            return replace(result, breach=breach.patch)
        missed = breach if status == "holds" else None
    # A name that is defined twice, in a base class say, outlives the loss of one definition.
    if missed and result.claim.kind != "exists":
        message = "A breach was planted in this file and went unnoticed, so the check proves nothing."
        return Result(result.claim, "unknown", (Evidence(missed.path, 1, message),))
    return result
