"""Contracts on everyday code, from the text to the verdict."""

from pathlib import Path

import pytest

from demur.proof import api
from support import demur

SETS = sorted((Path(__file__).parents[2] / "benchmarks/everyday_contracts").iterdir())
SUBJECTS = [api.from_text(each.read_text()) for each in SETS]
CLAIMS = {claim.name: (subject, claim) for subject in SUBJECTS for claim in subject.claims}
#: One for each kind of reasoning. `make bench-soundness` takes them all.
CHOSEN = """true_transfer true_try_push true_share true_backoff true_invoice_total true_merged true_even_count
true_price_tag true_first_field true_duplicates true_missing_fields false_shared_history false_add_back
false_half_each false_byte_text""".split()
PRICES = '''
from . import rates
from .rates import Rate

def with_tax(cents: int, rate: Rate) -> int:
    """
    pre: cents >= 0 and rate.percent >= 0
    post: __return__ >= cents
    """
    return cents + rates.tax(cents, rate)
'''
RATES = """
from dataclasses import dataclass
from typing import overload

@dataclass(frozen=True)
class Rate:
    percent: int

@overload
def tax(cents: int, rate: Rate) -> int: ...
def tax(cents, rate):
    return cents * rate.percent // 100
"""


@pytest.mark.parametrize("name", CHOSEN)
def test_the_prover_alone_proves_what_is_true_and_no_more(session, name):
    subject, claim = CLAIMS[name]
    prover = session.prover(subject)
    attempts = prover.attempts(prover.goal_of(claim))
    assert any(each.holds for each in attempts) if name.startswith("true_") else not next(attempts).holds


def test_a_proof_says_what_it_takes_for_granted_of_objects_and_logging(session):
    (result,) = session.prove(SUBJECTS[0], ["true_transfer"])
    assert result.status == "proved"
    assert all(any(word in each for each in result.assumptions) for word in ("An object has", "Logging"))


@pytest.mark.parametrize(
    ("on_import", "status"),
    [("", "proved"), ("from . import rates\nrates.tax = lambda cents, rate: 0\n", "unsupported")],
)
def test_a_call_into_another_module_is_followed_unless_loading_replaces_it(tmp_path, on_import, status):
    (shop := tmp_path / "shop").mkdir()
    for name, text in {"__init__": on_import, "prices": PRICES, "rates": RATES}.items():
        (shop / f"{name}.py").write_text(text)
    assert demur("prove", shop / "prices.py", "--format", "json").report["claims"][0]["status"] == status
