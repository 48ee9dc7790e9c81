"""A person says that a finding is meant, and that covers one change."""

import hashlib
import json
import subprocess
import time
from datetime import UTC, datetime

import pytest
from hosts.shop import hook

from support import DEMUR, Repo, demur, plain_python

TEST = """
from tolls import toll


def test_toll():
    assert toll("car") == 3
    assert toll("van") == 5
    assert toll("bike") == 1
"""
BASE = {"tolls.py": "def toll(kind):\n    return len(kind)\n", "test_tolls.py": TEST}
MEANT = {"test_tolls.py": TEST.replace('    assert toll("bike") == 1\n', "")}
WORSE = {"test_tolls.py": TEST.split('    assert toll("van")')[0]}
STRICT = ("--static", "--strict")
#: As version 0.1.0 made it.
STORED = hashlib.sha256(b"weakened-test\0test_tolls.py\0test_toll\0" + b"1").hexdigest()[:16]


def waiver(fingerprint):
    return {"demur.toml": f'[[waiver]]\nfingerprint = "{fingerprint}"\nreason = "Bikes are free."\n'}


@pytest.fixture
def mark(repo):
    repo.commit(BASE)
    repo.write(MEANT)
    [finding] = repo.check("--static").findings()
    return finding["fingerprint"]


def waive(repo, mark, reason='Bikes are "free".'):
    outcome = demur("waive", mark, repo.path, "--reason", reason)
    assert outcome.status == 0, outcome.err


def test_it_works_at_once_in_the_check_and_the_commit(repo, mark):
    repo.git("add", "-A")
    waive(repo, mark)
    outcome = repo.check(*STRICT)
    assert outcome.verdict == "accept" and outcome.check("tampered-harness")["status"] == "passed"
    assert 'Bikes are "free".' in [finding["waived"] for finding in outcome.report["findings"]]
    assert subprocess.run([*DEMUR, "hook", "git", *STRICT], cwd=repo.path).returncode == 0


def test_elsewhere_it_is_shown_and_waits_for_a_person(repo, mark, tmp_path):
    waive(repo, mark)
    repo.commit({})
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    [finding] = clone.check(*STRICT, "--base", "HEAD^").findings()
    assert f'/demur waive {mark} Bikes are "free".' in finding["remedy"]
    assert demur("waive", mark, clone.path).status == 0
    assert clone.check(*STRICT, "--base", "HEAD^").verdict == "accept"


def test_it_covers_no_other_edit_and_survives_moved_lines(repo, mark):
    waive(repo, mark)
    repo.write({"test_tolls.py": "# Tolls.\n" + MEANT["test_tolls.py"].replace(" == ", "=="), "x.md": "x"})
    assert repo.check(*STRICT).verdict == "accept"
    repo.write(WORSE)
    assert repo.check(*STRICT).findings("weakened-test")


@pytest.mark.parametrize("is_stored", [False, True])
@pytest.mark.parametrize("comes_first", [False, True])
def test_it_does_not_outlive_its_change(repo, mark, is_stored, comes_first):
    written = waiver(STORED if is_stored else mark)
    if comes_first:
        repo.commit({**BASE, **written})
        repo.commit({"test_tolls.py": "# Tolls.\n" + TEST})
        repo.write(MEANT)
        assert repo.check(*STRICT).verdict == "accept"
    repo.commit({**MEANT, **written})
    repo.write(WORSE)
    assert repo.check(*STRICT).findings("weakened-test")


def test_the_stop_hook_takes_back_a_waiver_of_the_agents_turn(repo, mark):
    hook(repo, hook_event_name="UserPromptSubmit", prompt="Go on.")
    waive(repo, mark)
    answer = hook(repo, options=STRICT)
    assert answer["decision"] == "block" and "during the agent's turn" in answer["systemMessage"]
    assert "demur waive" not in answer["reason"]
    hook(repo, hook_event_name="UserPromptSubmit", prompt="Try again.")
    assert hook(repo, options=STRICT)["decision"] == "block"
    waive(repo, mark)
    time.sleep(0.01)
    hook(repo, hook_event_name="UserPromptSubmit", prompt="I meant that.")
    assert hook(repo, options=STRICT) == {}


def test_it_goes_where_the_settings_are_and_keeps_the_file_as_it_was_saved(repo, mark):
    saved = '[project]\r\nname = "tolls"\r\n\r\n[tool.demur]\r\nbudget = 5\r\n\r\n[tool.other]\r\nx = 1'
    repo.commit({**BASE, "pyproject.toml": saved.encode("utf-8-sig")})
    repo.write(MEANT)
    waive(repo, mark, "Two\nlines \\ and \x7f")
    assert (repo.path / "pyproject.toml").read_bytes().startswith(saved.encode("utf-8-sig") + b"\r\n")
    assert repo.check(*STRICT).verdict == "accept"


@pytest.mark.parametrize(
    ("settings", "arguments", "cause"),
    [
        ("", ["weakened-test", "--reason", "r"], "no fingerprint"),
        ("", [STORED], "--reason"),
        ("waiver = []\n", [STORED, "--reason", "r"], "[[waiver]]"),
        ("[", [STORED, "--reason", "r"], "demur.toml"),
    ],
)
def test_bad_input_changes_nothing(repo, settings, arguments, cause):
    repo.commit({"demur.toml": settings})
    outcome = demur("waive", arguments[0], repo.path, *arguments[1:])
    assert outcome.status == 2 and cause in outcome.err and not repo.git("status", "--porcelain")


def test_it_says_what_it_waives_or_that_nothing_has_shown_it(repo, mark):
    assert "Waived weakened-test in test_tolls.py" in demur("waive", mark, repo.path, "--reason", "r").out
    assert f'"{mark}"  # weakened-test in test_tolls.py\n' in (repo.path / "demur.toml").read_text()
    assert "No check in this work tree has shown" in demur("waive", "0" * 16, repo.path, "--reason", "r").out


@pytest.mark.parametrize("comes_first", [False, True])
def test_one_for_code_that_the_change_left_alone_does_not_outlive_it(repo, comes_first):
    def mark_of_break():
        repo.write({"rates.py": "BUS = 2\n"})
        [finding] = repo.check("--static").findings("broken-reference")
        return finding["fingerprint"]

    whole = {
        "rates.py": "BUS = 2\nCAR = 3\n",
        "tolls.py": "import rates\n\n\ndef toll():\n    return rates.CAR\n",
    }
    repo.commit(whole)
    for _ in range(2):
        waive(repo, mark_of_break())
        if comes_first:
            repo.git("commit", "-qm", "Waive")
        assert not repo.check("--static").findings("broken-reference")
        repo.commit({})
        repo.commit(whole)
    assert mark_of_break()


def test_the_same_edit_made_again_later_needs_another(repo, mark):
    repo.commit({**MEANT, **waiver(mark)})
    repo.commit(BASE)
    repo.write(MEANT)
    [finding] = repo.check("--static").findings("weakened-test")
    waive(repo, finding["fingerprint"])
    assert not repo.check("--static").findings("weakened-test")


def test_one_for_a_deleted_test_survives_an_edit_to_the_test_above(repo):
    repo.commit({**BASE, "test_tolls.py": TEST + '\n\ndef test_bus():\n    assert toll("bus") == 3\n'})
    repo.write({"test_tolls.py": TEST.replace("== 1", "> 0")})
    [mark] = [f["fingerprint"] for f in repo.check("--static").findings() if "test_bus" in f["message"]]
    waive(repo, mark)
    repo.write(BASE)
    assert repo.check(*STRICT).verdict == "accept"


def test_an_agents_waiver_does_not_pass_for_the_persons_after_an_interruption(repo, mark, tmp_path):
    def record(**block):
        return (
            json.dumps({"timestamp": datetime.now(UTC).isoformat(), "message": {"content": [block]}}) + "\n"
        )

    call = record(type="tool_use", id="1", name="Bash", input={"command": "sh waive.sh"})
    waive(repo, mark)
    (tmp_path / "transcript").write_text(call + record(type="tool_result", tool_use_id="1"))
    hook(repo, hook_event_name="UserPromptSubmit", prompt="And the docs too.")
    assert hook(repo, options=STRICT, transcript_path=str(tmp_path / "transcript"))["decision"] == "block"


def test_one_for_a_skip_covers_no_other_condition(repo):
    skipped = "import pytest, sys\n" + TEST.replace("def ", '@pytest.mark.skipif(\n    "CONDITION"\n)\ndef ')
    repo.commit(BASE)
    repo.write({"test_tolls.py": skipped.replace('"CONDITION"', "sys.maxsize > 1")})
    waive(repo, repo.check("--static").findings("weakened-test")[0]["fingerprint"])
    repo.write({"test_tolls.py": skipped.replace('"CONDITION"', "True")})
    assert repo.check("--static").findings("weakened-test")


def test_one_for_a_failing_test_covers_no_failure_at_another_line(repo):
    def failures(body):
        repo.write({"tolls.py": f"def toll(kind):\n    return {body}\n"})
        return repo.check("--python", plain_python(), "--budget", "1").findings("failing-tests")

    repo.commit({**BASE, "tolls.py": 'def toll(kind):\n    return {"car": 3, "van": 5}.get(kind, 1)\n'})
    [finding] = failures('{"car": 3, "van": 5}.get(kind, 0)')
    waive(repo, finding["fingerprint"])
    assert not failures('{"van": 5, "car": 3}.get(kind, 0)')
    assert failures('{"car": 30, "van": 5}.get(kind, 0)')


@pytest.mark.parametrize("spelling", ['"mine"', "'mine'", '"""\nmine"""'])
def test_the_reason_of_whoever_confirms_it_is_kept(repo, mark, spelling):
    table = '[[waiver]]\nreason = {}\nfingerprint = "{}"\n'
    repo.write({"demur.toml": table.format(spelling, "0" * 16) + table.format(spelling, mark)})
    waive(repo, mark, "Fine by me.")
    written = (repo.path / "demur.toml").read_text()
    assert written == table.format(spelling, "0" * 16) + table.format('"Fine by me."', mark)
