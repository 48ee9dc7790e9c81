"""What an earlier release stored still opens whole."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support import Repo, demur

FILES = Path(__file__).parent / "files"


@pytest.fixture
def library(tmp_path, monkeypatch):
    """A clone of the stored repository, as the current folder."""
    subprocess.run(["git", "clone", "-q", FILES / "library.bundle", tmp_path / "library"], check=True)
    repo = Repo(tmp_path / "library")
    for branch in ("fix", "broken"):
        repo.git("branch", "-q", branch, f"origin/{branch}")
    monkeypatch.chdir(repo.path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    return repo


@pytest.fixture
def archive(tmp_path):
    return shutil.copytree(FILES / "trial-archive", tmp_path / "archive")


def load(path):
    return json.loads(Path(path).read_text())


def waived(report):
    return {(f["rule"], f["fingerprint"], f["waived"]) for f in report["findings"] if f["waived"]}


def test_settings_are_read_and_every_waiver_still_matches(library):
    assert demur("check", "--head", "fix").status == 0
    then, now = load(FILES / "report.json"), load("report.json")
    assert len({rule for rule, _, _ in waived(then)}) == 7
    assert waived(now) == waived(then)
    assert then.keys() <= now.keys()
    assert then["findings"][0].keys() <= now["findings"][0].keys()
    stored, written = (load(path)["settings"]["values"] for path in (FILES / "receipt.json", "receipt.json"))
    assert stored.items() <= written.items()
    assert load("attestation.json")["predicateType"] == load(FILES / "attestation.json")["predicateType"]


def test_the_settings_still_reject_a_broken_change(library):
    assert demur("check", "--head", "broken").status == 1
    assert "failing-tests" in {f["rule"] for f in load("report.json")["findings"] if f["severity"] == "error"}


def test_a_recorded_claim_holds(library):
    outcome = demur("claims")
    assert outcome.status == 0
    assert "_require_days" in outcome.out


@pytest.mark.parametrize("name", ["receipt.json", "attestation.json", "receipt-uncommitted.json"])
def test_a_receipt_replays(library, name):
    outcome = demur("replay", FILES / name)
    assert outcome.status == 0, outcome.out + outcome.err


def test_a_batch_resumes_from_its_results_and_keeps_them(library, tmp_path):
    results = shutil.copy(FILES / "batch.jsonl", tmp_path)
    assert demur("batch", "--branches", "fix", "broken", "--output", results).status == 1
    assert Path(results).read_bytes() == (FILES / "batch.jsonl").read_bytes()


def test_a_proof_package_is_proved():
    assert demur("prove", FILES / "proof-package").status == 0


def test_a_trial_archive_is_reported_and_measured_again(archive):
    (cell,) = archive.glob("cells/*")
    before = demur("trial", "report", archive, "--format", "json")
    assert before.status == 0
    assert before.report["schema"] == "demur.trial.report/1"
    assert "1 of 1 planned are counted (1 completed)" in demur("trial", "report", archive).out
    assert demur("trial", "measure", archive).status == 0
    (again,) = cell.glob("measures-*.json")
    assert load(cell / "measures.json")["values"].items() <= load(again)["values"].items()


def test_a_cell_of_a_trial_unpacks_and_its_receipt_replays(archive, tmp_path):
    (cell,) = archive.glob("cells/*")
    assert demur("trial", "unpack", cell, tmp_path / "copy").status == 0
    outcome = demur("replay", cell / "receipt.json", tmp_path / "copy", "--python", sys.executable)
    assert outcome.status == 0, outcome.out + outcome.err
