"""What demur writes is never the change, and never lands on what it reads."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from demur.core.settings_file import FORMATS
from support import DEMUR, demur

STORED = Path(__file__).parent / "stored/files"


@pytest.fixture
def broken(repo, monkeypatch):
    """The default branch, whose last commit does not parse."""
    repo.commit({"app.py": "x = 1\n", "README.md": "An app.\n"})
    repo.commit({"app.py": "x = (\n"})
    monkeypatch.chdir(repo.path)
    return repo


def shell(line):
    return subprocess.run(
        line.replace("demur", shlex.join(DEMUR)), shell=True, capture_output=True, text=True
    )


def assert_only_the_last_commit(report):
    assert (report["verdict"], report["change"]["files"]) == ("reject", 1)
    assert {finding["rule"] for finding in report["findings"]} == {"syntax-error"}


@pytest.mark.parametrize(
    "line",
    [
        "{} > report.txt 2> run.log",
        "{} | tee report.txt",
        "(echo started >&2; {}) > report.txt 2> log.data",
        "echo old > report.txt; {} --output report.txt",
    ],
)
def test_the_file_that_takes_the_report_is_not_the_change(broken, line):
    shell(line.format("demur check --static --format json"))
    assert_only_the_last_commit(json.loads(Path("report.txt").read_text()))


def test_nothing_that_an_earlier_run_left_is_the_change(broken):
    for name in FORMATS:
        demur("check", "--static", "--format", name, "--output", f"as-{name}.out")
    demur("check", "--static", "--receipt", "receipt", "--attestation", "statement")
    batch = demur("batch", "--commits", "HEAD~..", "--static", "--output", "lines", "--csv", "rows")
    texts = {"table": batch.out, "replay": demur("replay", "receipt").out, "quiet.log": ""}
    broken.write({**texts, "refusal": demur("check", "--base", "nope").err})
    broken.git("add", "as-text.out")
    report = broken.check("--static").report
    assert_only_the_last_commit(report)
    assert "own output was left out: as-github.out" in " ".join(report["notes"])


def test_a_report_that_went_through_a_filter_is_not_the_change(broken):
    lines, report = demur("check", "--static").out.splitlines(True), broken.check("--static").report
    filtered = {
        "last.txt": "".join(lines[-3:]),
        "errors.log": "".join(line for line in lines if line.startswith("error")),
        "sorted.json": json.dumps(report, sort_keys=True, indent=4),
        "findings.json": json.dumps(report["findings"]),
        "verdict": report["verdict"] + "\n",
    }
    for name, text in filtered.items():
        (broken.path / name).write_text(text)
    assert_only_the_last_commit(broken.check("--static").report)


def test_a_committed_report_may_be_written_again(broken):
    demur("check", "--static", "--output", "report.txt")
    broken.git("add", "-A")
    broken.git("commit", "-q", "--amend", "--no-edit")
    assert [demur("check", "--static", "--output", "report.txt").status for _ in range(2)] == [1, 1]


def test_outputs_that_the_settings_name_and_an_untracked_summary_are_not_the_change(repo, monkeypatch):
    repo.commit({"demur.toml": 'receipt = "kept.json"\n'})
    repo.commit({"app.py": "x = (\n"})
    repo.write({"kept.json": "{}\n", "account.md": "A new module.\n"})
    monkeypatch.chdir(repo.path)
    assert_only_the_last_commit(repo.check("--static", "--summary", "account.md").report)


@pytest.mark.parametrize(
    "path, text",
    [
        ("notes.txt", "ACCEPT is a word.\n"),
        ("README.md", "## demur: accept\n"),
        ("README.md", ""),
        ("tests/data/report.md", "## demur: accept\n"),
        ("hooks.yml", "demur: on every commit\n"),
        ("pkg/py.typed", ""),
    ],
)
def test_a_file_that_only_resembles_output_is_the_change(broken, path, text):
    broken.write({path: text})
    assert broken.check("--static").report["change"]["description"].startswith("uncommitted changes")


@pytest.mark.parametrize(
    "line, cause",
    [
        ("check --patch ../fix.patch --output ../fix.patch", "is an input"),
        ("check --patch ../fix.patch --receipt ../soft", "is an input"),
        ("check --patch ../fix.patch --attestation ../hard", "is an input"),
        ("check --summary ../fix.patch --output ../fix.patch", "is an input"),
        ("check --violation ../fix.patch --output ../fix.patch", "is an input"),
        ("check --config ../own.toml --output ../own.toml", "is an input"),
        ("check --config ../own.toml --output ../account.md", "is an input"),
        ("check --output README.md", "README.md, which git tracks"),
        ("check --output ../readme", "README.md, which git tracks"),
        ("check --output new.py", "part of the project"),
        ("check --output .git/HEAD", "git's own files"),
        ("check --output ../r --receipt .././r", "where --output goes"),
        ("batch --patches .. --csv ../fix.patch", "is an input"),
        ("batch --commits HEAD --csv README.md", "git tracks"),
        ("hook github --sarif app.py", "git tracks"),
        ("audit ../proof-package --scope ../proof-package/spec.py", "is an input"),
        ("trial report ../trial-archive --output ../trial-archive/journal.jsonl", "is an input"),
    ],
)
def test_an_output_overwrites_nothing_that_matters(broken, tmp_path, line, cause):
    broken.write({"new.py": "y = 2\n", "../fix.patch": broken.git("diff", "HEAD", "HEAD~") + "\n"})
    broken.write({"../own.toml": 'summary = "account.md"\n', "../account.md": "Done.\n"})
    (tmp_path / "soft").symlink_to("fix.patch")
    os.link(tmp_path / "fix.patch", tmp_path / "hard")
    os.link("README.md", tmp_path / "readme")
    for name in ("proof-package", "trial-archive"):
        shutil.copytree(STORED / name, tmp_path / name)
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    outcome = demur(*line.split())
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert cause in outcome.err
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


@pytest.mark.parametrize(
    "line, cause",
    [
        ("demur check --static --patch ../p > ../p", "is an input"),
        ("demur check --static --patch - --output ../p < ../p", "standard input"),
        ("demur replay ../p >> ../p", "is an input"),
        ("demur check --static --receipt r > r", "where standard output goes"),
        ("demur check --static > app.py", "Restore that file"),
    ],
)
def test_a_redirection_onto_an_input_is_refused(broken, line, cause):
    broken.write({"../p": broken.git("diff", "HEAD", "HEAD~") + "\n"})
    done = shell(line)
    assert done.returncode == 2 and cause in done.stderr


def test_outputs_may_share_a_device(broken):
    assert demur("check", "--static", "--output", os.devnull, "--receipt", os.devnull).status == 1


def test_results_among_the_patches_are_no_patch(broken, tmp_path):
    broken.write({"../patches/fix.patch": broken.git("diff", "HEAD", "HEAD~") + "\n"})
    command = ["batch", "--patches", "../patches", "--static", "--output", "../patches/results"]
    assert [demur(*command).status for _ in range(2)] == [0, 0]
