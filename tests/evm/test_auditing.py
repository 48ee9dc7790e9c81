"""Packages that prove, of which the audit passes only those that mean something."""

from dataclasses import replace

import pytest
from evm.evm_packages import PAUSE_CHECK, TOKEN, TRANSFER, artifact, bare, write

from demur.proof.evm import package, session
from demur.proof.evm.auditing import conditions, coverage, mutation, outcomes, witnesses
from demur.proof.evm.auditing.subjects import subjects
from demur.proof.evm.prover import Prover
from demur.proof.evm.semantics import words
from demur.proof.solver import Answer, Solver

PAUSED = """
def paused(to: address, amount: uint256):
    given(token.storage.paused)
    assert token.transfer(to, amount).reverted_with(token.Paused())
"""
BEGINNING = "    before = token.storage\n"


@pytest.fixture
def audited(tmp_path, oracle):
    def run(check, spec, **contracts):
        prover = Prover(package.load(write(tmp_path, spec, **contracts)), oracle, is_for_reading=False)
        verdicts = [prover.settle(claim) for claim in prover.package.claims.claims]
        assert {verdict.status for verdict in verdicts} == {"proved"}
        arguments = {
            coverage: [subjects(verdicts)],
            conditions: [verdicts],
            outcomes: [subjects(verdicts)],
            mutation: [verdicts, subjects(verdicts), len],
        }
        return check.check(prover, *arguments[check]).findings

    return run


def levels(findings):
    return {finding.level for finding in findings}


def test_a_claim_that_does_not_prove_fails(tmp_path):
    audit = package.audit(write(tmp_path, token=artifact(TOKEN.replace(PAUSE_CHECK, ""))))
    assert [(each.level, each.stage) for check in audit.checks for each in check.findings] == [
        ("fail", "program")
    ]


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (TRANSFER.replace(BEGINNING, BEGINNING + "    assume(not before.paused)\n"), {"fail"}),
        (TRANSFER.replace("assert call.reverted_with(token.Full())", "pass"), {"fail"}),
        (TRANSFER.replace(BEGINNING, BEGINNING + "    amount = 0\n"), {"fail"}),
        (TRANSFER.replace(BEGINNING, BEGINNING + "    assume(sender != to)\n"), {"concern"}),
        (TRANSFER.replace("amount: uint256", "amount: uint128"), {"concern"}),
        (TRANSFER.replace(BEGINNING, BEGINNING + "    assume(not before.paused)\n") + PAUSED, set()),
        (TRANSFER.replace(BEGINNING, BEGINNING + "    held = token.balanceOf(sender).result\n"), set()),
        (PAUSED, set()),
        (TRANSFER.replace(BEGINNING, BEGINNING + "    given(sender != to)\n"), {"concern"}),
    ],
    ids=[
        "assumed away",
        "silent",
        "constant",
        "no aliasing",
        "narrow type",
        "two claims",
        "observer",
        "given",
        "given arguments",
    ],
)
def test_coverage(audited, spec, expected):
    assert levels(audited(coverage, spec)) == expected


def test_an_uncovered_path_is_shown(audited):
    [finding] = audited(coverage, TRANSFER.replace("assert call.reverted_with(token.Short())", "pass"))
    assert (finding.subject, finding.evidence[-1]) == ("token.transfer", "  reverts with Short()")


@pytest.mark.parametrize(
    ("spec", "program", "expected"),
    [
        (PAUSED, TOKEN, set()),
        (PAUSED, TOKEN.replace(PAUSE_CHECK, "@paused JUMP"), {"fail"}),
        (
            PAUSED.replace("paused)", "paused and token.storage.balances[1] < amount)")
            .replace("amount).reverted_with(token.Paused())", "amount, sender=1).reverted"),
            TOKEN.replace(PAUSE_CHECK, ""),
            {"fail"},
        ),
        (PAUSED.replace("given(token.storage.paused)\n", "if token.storage.paused:\n    "), TOKEN.replace(PAUSE_CHECK, "@paused JUMP"), {"fail"}),
        (PAUSED + "    if amount < 0:\n        assert to == 0\n", TOKEN, {"concern"}),
    ],
    ids=["honest", "always reverts", "reverts for another reason", "if", "dead assertion"],
)  # fmt: skip
def test_conditions(audited, spec, program, expected):
    assert levels(audited(conditions, spec, token=artifact(program))) == expected


@pytest.mark.parametrize(
    ("dropped", "instead", "expected", "words"),
    [
        ("assert call.logs == [token.Transfer(sender, to, amount)]", "pass", "fail", "LOG3 is dropped"),
        ("call.returned(True)", "call.succeeded", "fail", "behaves differently"),
        ("reverted_with(token.Short())", "reverted", "concern", "reverts with other data"),
    ],
)
def test_a_weak_claim_lets_a_mutant_through(audited, monkeypatch, dropped, instead, expected, words):
    monkeypatch.setattr("demur.proof.evm.auditing.mutants.SAMPLED", 8 if "logs" in dropped else 200)
    findings = audited(mutation, TRANSFER.replace(dropped, instead))
    assert levels(findings) == {expected}
    assert words in findings[0].message
    assert "the mutant:" in findings[0].evidence


NEW_BALANCE = "assert after.balances[to] == before.balances[to] + moved"
FRAME = "assert call.changed_only(before.balances[sender], before.balances[to])"


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        (TRANSFER.replace(NEW_BALANCE, "pass"), {"fail"}),
        (TRANSFER.replace(FRAME, "pass"), {"concern"}),
        (
            TRANSFER.replace(NEW_BALANCE, "pass")
            + TRANSFER.replace(FRAME, "pass").replace("def transfer", "def rest"),
            set(),
        ),
    ],
    ids=["a value left open", "no frame", "two claims"],
)
def test_wrong_outcomes(audited, spec, expected):
    assert levels(audited(outcomes, spec)) == expected


def test_a_wrong_semantics_is_noticed(tmp_path, oracle, monkeypatch):
    spec = "def claim():\n    assert send(c, b'').succeeded\n"
    prover = Prover(package.load(write(tmp_path, spec, c=bare("1 2 ADD 0 SSTORE"))), oracle)
    monkeypatch.setitem(words.OPERATIONS, "ADD", words.OPERATIONS["SUB"])
    assert levels(witnesses.semantics(prover, [prover.settle(*prover.package.claims.claims)]).findings) == {
        "fail"
    }
    false = package.load(write(tmp_path, spec + "    assert c.storage[0] == 1\n", c=bare("1 2 ADD 0 SSTORE")))
    assert "py-evm contradicts" in replace(prover, package=false).settle(*false.claims.claims).reason


def test_a_second_solver_that_disagrees_takes_the_proof_back(tmp_path, monkeypatch):
    class Contrary(Solver):
        def check(self, *arguments):
            return Answer("sat") if self.name == "cvc5" else super().check(*arguments)

    monkeypatch.setattr(session.solver, "Solver", Contrary)
    [result] = package.prove(write(tmp_path), second_check=True).results
    assert (result.status, result.second_check["agreed"]) == ("unknown", 0)
