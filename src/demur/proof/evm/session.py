"""Proving or auditing a whole package, from nothing."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import replace

from demur.proof import solver
from demur.proof.evm.auditing import conditions, coverage, mutation, outcomes, witnesses
from demur.proof.evm.auditing.scope import Audit, blocks
from demur.proof.evm.auditing.subjects import subjects
from demur.proof.evm.manifest import Package
from demur.proof.evm.prover import Prover, Verdict
from demur.proof.evm.report import Proof, limits
from demur.proof.evm.symbolic.oracle import Oracle
from demur.proof.findings import Check, Finding

Progress = Callable[[str], None]


def prove(package: Package, only: Collection[str], second_check: bool, progress: Progress) -> Proof:
    with solver.Solver() as z3:
        z3.start()
        return _prove(Prover(package, Oracle(z3)), only, second_check, progress)


def _prove(prover: Prover, only: Collection[str], second_check: bool, progress: Progress) -> Proof:
    verdicts = []
    for claim in prover.package.claims.claims:
        if not only or claim.name in only:
            progress(f"proving {claim.name}")
            verdicts.append(prover.settle(claim))
    if second_check:
        with solver.Solver("cvc5") as cvc5:
            second = Oracle(cvc5)
            for verdict in verdicts:
                progress(f"checking {verdict.claim.name} with cvc5")
                _check_again(verdict, second)
    return Proof(prover.package, verdicts)


def _check_again(verdict: Verdict, second: Oracle) -> None:
    if verdict.status == "proved":
        answers = Counter(second.ask(question)[0] for question in verdict.refusals)
        verdict.second_check = {
            "agreed": answers["unsat"],
            "undecided": answers["unknown"],
            "disagreed": answers["sat"],
        }
        if answers["sat"]:
            verdict.status, verdict.reason = "unknown", "cvc5 contradicts Z3 on a step of the proof"


def audit(package: Package, progress: Progress) -> Audit:
    with solver.Solver() as z3:
        z3.start()
        prover = Prover(package, Oracle(z3))
        proof = _prove(prover, (), solver.is_installed("cvc5"), progress)
        proved = [verdict for verdict in proof.verdicts if verdict.status == "proved"]
        prover, about = replace(prover, is_for_reading=False), subjects(proved)
        steps: dict[str, Callable[[], Check]] = {
            "covering every path": lambda: coverage.check(prover, about),
            "negating conditions": lambda: conditions.check(prover, proved),
            "trying wrong outcomes": lambda: outcomes.check(prover, about),
            "trying mutants": lambda: mutation.check(prover, proved, about, progress),
            "comparing with py-evm": lambda: witnesses.semantics(prover, proved),
        }
        checks = [_replay(proof), _domain(proved)]
        for step, check in steps.items() if proved else ():
            progress(step)
            checks.append(check())
        checks += [witnesses.second_solver(proved)] if proved else []
    return Audit(str(package.folder), proof.digest, checks, blocks(proof, about))


def _domain(proved: list[Verdict]) -> Check:
    declared = dict.fromkeys(limit for verdict in proved for limit in limits(verdict))
    return Check("domain", "; ".join(declared) or "no claim declares a bound or a `given`")


def _replay(proof: Proof) -> Check:
    findings = [
        Finding(
            "fail",
            "program" if verdict.counterexample else "specification" if verdict.is_vacuous else "proof",
            verdict.claim.name,
            f"it is {verdict.status}: {verdict.reason}",
            "Mend the code or the claim." if verdict.counterexample else "Make it provable, or remove it.",
            tuple(verdict.counterexample.story) if verdict.counterexample else (),
            verdict.claim.node.lineno,
        )
        for verdict in proof.verdicts
        if verdict.status != "proved"
    ]
    total = len(proof.verdicts)
    return Check("replay", f"{total - len(findings)} of {total} claims were proved from nothing", findings)
