"""The example of the kit's skill does what the skill says."""

import json
import re
import shutil
from pathlib import Path

import pytest
from evm.evm_packages import artifact

import demur
from demur.proof.evm import package
from demur.proof.findings import verdict_of

SKILL = Path(demur.__file__).parent / "hosts/kit/skills/proving-evm-bytecode"


@pytest.fixture
def example(tmp_path):
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", (SKILL / "SKILL.md").read_text(), re.DOTALL))
    (tmp_path / "package.toml").write_text(blocks["toml"])
    (tmp_path / "spec.py").write_text(blocks["python"])
    shutil.copy(SKILL / "token.json", tmp_path)
    return tmp_path


def test_its_token_is_the_one_that_these_tests_assemble():
    assert json.loads((SKILL / "token.json").read_text()) == artifact()


def test_it_passes_every_check_of_the_audit(example):
    audit = package.audit(example)
    assert verdict_of(audit.checks) == "pass"
    names = "replay,domain,coverage,conditions,outcomes,mutants,semantics,second solver".split(",")
    assert [check.name for check in audit.checks] == names
    page = "\n".join(audit.scope)
    assert all(part in page for part in (audit.digest, "def transfer(", "`balanceOf`", "Gas is unbounded"))


def test_it_is_refuted_without_the_aliased_case(example):
    spec = example / "spec.py"
    spec.write_text(spec.read_text().replace("0 if sender == to else amount", "amount"))
    sender, to, _ = eval(package.prove(example).results[0].counterexample)
    assert sender == to
