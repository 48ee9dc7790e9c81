"""Settings that the change itself edits."""

import json
import tomllib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.core import globs, settings_file
from demur.core.settings import Settings
from demur.gate.rules import all_rules
from demur.gate.tightening import tightened
from support import demur

NOQA = {"app/a.py": "import os  # noqa\n"}
CLAIM = '[[claim]]\nkind = "exists"\ntarget = "app.a"\n'


def settings_of(text):
    return settings_file.updated(Settings(), tomllib.loads(text), "test", all_rules())


def governing(repo, tmp_path, old, new, *options):
    """The settings in the receipt, and the report's notes."""
    receipt = tmp_path / "receipt.json"
    head = {"demur.toml": new, "breach.patch": "\n"}
    outcome = repo.run({"demur.toml": old}, head, "--static", "--receipt", receipt, *options)
    return json.loads(receipt.read_text())["settings"]["values"], " ".join(outcome.report["notes"])


def table_of(text):
    return json.loads(json.dumps(settings_file.as_table(settings_of(text))))


@pytest.mark.parametrize(
    "key, loose, tight",
    [
        ("strict", "", "strict = true"),
        ("isolation", "", 'isolation = "required"'),
        ("isolation", 'isolation = "off"', ""),
        ("allow-network", "allow-network = true", ""),
        ("allow-env", 'allow-env = ["APP_*", "HOME"]', 'allow-env = ["APP_MODE"]'),
        ("exclude", 'exclude = ["gen/**"]', 'exclude = ["gen/old/*.py"]'),
        ("lend", 'lend = ["data", "keys.py"]', 'lend = ["data"]'),
        ("waiver", 'waive = ["0123456789abcdef"]', ""),
        ("budget", "budget = 5", ""),
        ("timeout", "", "timeout = 100"),
        ("test-cmd", 'test-cmd = ["make a"]', 'test-cmd = ["make a", "make b"]'),
        ("lint-cmd", "", 'lint-cmd = "make lint"'),
        ("rename", "", 'rename = ["cart=basket"]'),
        ("claim", "", CLAIM),
        ("levels.suppression", 'levels.suppression = "off"', ""),
        ("levels.failing-tests", 'levels.failing-tests = "warning"', ""),
        ("levels.suppression", "", 'levels."later/**".suppression = "error"'),
        ("levels.suppression", 'levels."later/**".suppression = "off"', ""),
    ],
)
def test_the_stricter_side_of_each_key_governs(repo, tmp_path, key, loose, tight):
    field = key.partition(".")[0]
    for old, new, fate in ((loose, tight, "apply now"), (tight, loose, "wait for the merge")):
        values, notes = governing(repo, tmp_path, old, new)
        assert values[field] == table_of(tight)[field]
        assert f"{fate}: `{key}`." in notes and notes.count(f"`{key}`") == 1


@pytest.mark.parametrize(
    "edit", ['test-cmd = ["true"]', 'setup-cmd = ["true"]', 'intent = "docs"', "jobs = 3"]
)
def test_what_could_cut_either_way_waits(repo, tmp_path, edit):
    key = edit.split()[0]
    values, notes = governing(repo, tmp_path, "", edit)
    assert values.get(key) == table_of("").get(key)
    assert f"wait for the merge: `{key}`" in notes


def test_a_new_violation_comes_from_the_change_and_never_from_the_disk(repo, tmp_path):
    repo.write({".gitignore": ".env\n", ".env": "TOKEN=1\n"})
    assert governing(repo, tmp_path, "", 'violation = [".env"]')[0]["violation"] == []
    assert "not a file of the repository" in repo.check("--static").findings("syntax-error")[0]["message"]
    repo.write({"demur.toml": ""})
    assert governing(repo, tmp_path, "", 'violation = ["breach.patch"]')[0]["violation"] == ["breach.patch"]


@pytest.mark.parametrize(
    "head", [{"demur.toml": "strict = true\n"}, {"pyproject.toml": "[tool.demur]\nstrict = true\n"}]
)
def test_a_tightening_decides_the_verdict_and_its_replay(repo, tmp_path, head):
    assert repo.run({}, {**NOQA, **head}, "--static", "--receipt", tmp_path / "r").verdict == "reject"
    assert "The receipt holds" in demur("replay", tmp_path / "r", repo.path).out


def test_a_new_scope_binds_all_but_the_edit_that_brings_it(repo):
    outcome = repo.run({}, {"demur.toml": 'scope = ["app"]', "app/a.py": "", "lib/b.py": ""}, "--static")
    assert [finding["path"] for finding in outcome.findings("out-of-scope")] == ["lib/b.py"]


@pytest.mark.parametrize(
    "text, fault",
    [
        ("exlude = []", "Did you mean `exclude`?"),
        ('[[claim]]\nkind = "exsts"', "exsts"),
        ("version = 9", "Upgrade demur"),
        ("strict = ", "does not parse"),
    ],
)
def test_an_invalid_setting_is_an_error(repo, text, fault):
    outcome = repo.run({}, {"demur.toml": text}, "--static")
    [finding] = outcome.findings("syntax-error")
    assert fault in finding["message"] and outcome.verdict == "reject"


def test_the_valid_settings_apply_beside_an_invalid_one(repo):
    report = repo.run({}, {"pyproject.toml": "[tool.demur]\nstrict = true\nexlude = []"}, "--static").report
    assert "apply now: `strict`" in " ".join(report["notes"]) and report["verdict"] == "reject"


def test_settings_that_are_passed_over_are_named(repo, tmp_path):
    def notes(*options):
        return " ".join(repo.check("--static", *options).report["notes"])

    (tmp_path / "other.toml").touch()
    repo.commit({"demur.toml": "budget = 1\n"})
    repo.write({"demur.toml": "budget = 2\n"})
    assert "command line replaces these: `budget`" in notes("--budget", "3")
    assert "--config is read in their place" in notes("--config", tmp_path / "other.toml")
    assert "uncommitted settings in demur.toml" in notes("--staged")
    repo.write({"demur.toml": "budget = 1  # seconds\n", "pyproject.toml": "[project]\n"})
    assert notes() == ""
    repo.write({"pyproject.toml": "[tool.demur]\nstrict = true\n"})
    assert "not read beside demur.toml" in notes()


PATHS = ["a/x.py", "a/b/x.py", "a/b/y.txt", "c/x.py", "x.py"]
patterns = st.sampled_from(
    ["a", "a/**", "a/*", "a/b", "a/*/x.py", "a/**/x.py", "*.py", "?.py", "c", "**", *PATHS]
)
levels = st.sampled_from(["off", "warning", "error"])
some_settings = st.builds(
    Settings,
    exclude=st.lists(patterns, max_size=2).map(tuple),
    levels=st.dictionaries(st.just("suppression"), levels),
    path_levels=st.lists(st.tuples(patterns, st.just("suppression"), levels), max_size=3).map(tuple),
)


@given(some_settings, some_settings)
def test_no_changed_file_is_held_less_strictly_than_either_side_asks(old, new):
    def rank(settings, path):
        return ["off", "warning", "error"].index(settings.level_of("suppression", path) or "warning")

    both = tightened(old, new, Change(tree_of({}), tree_of(dict.fromkeys(PATHS, ""))))
    for path in PATHS:
        assert rank(both, path) == max(rank(old, path), rank(new, path))
        assert globs.matches(path, both.exclude) <= all(globs.matches(path, s.exclude) for s in (old, new))
