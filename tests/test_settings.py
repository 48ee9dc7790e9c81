import pytest
from hypothesis import given
from hypothesis import strategies as st

from demur.core import settings_file
from demur.core.errors import InputError
from demur.core.settings import Settings
from demur.gate.rules import all_rules

NOQA = {"app/a.py": "import os  # noqa\n", "old/b.py": "import os  # noqa\n"}


def suppressions(repo, settings, *options, name="demur.toml", head=NOQA):
    outcome = repo.run({name: settings}, head, "--static", *options)
    return outcome.verdict, {
        f["path"]: f["severity"] for f in outcome.report["findings"] if f["rule"] == "suppression"
    }


@pytest.mark.parametrize(
    "settings, verdict, app, old",
    [
        ("", "accept", "warning", "warning"),
        ("strict = true", "reject", "warning", "warning"),
        ('[levels]\nsuppression = "error"', "reject", "error", "error"),
        ('[levels]\nsuppression = "off"', "accept", None, None),
        ('[levels."old/**"]\nsuppression = "off"', "accept", "warning", None),
        ('[levels.suppression]\n"app" = "error"', "reject", "error", "warning"),
        ('[levels]\nsuppression = "off"\n[levels.app]\nsuppression = "error"', "reject", "error", None),
        ('exclude = "old"', "accept", "warning", None),
    ],
)
def test_levels_and_exclude(repo, settings, verdict, app, old):
    expected = {path: level for path, level in (("app/a.py", app), ("old/b.py", old)) if level}
    assert suppressions(repo, settings) == (verdict, expected)


def test_pyproject_holds_settings_too(repo):
    assert suppressions(repo, "[tool.demur]\nstrict = true", name="pyproject.toml")[0] == "reject"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_settings_as_windows_saves_them(repo, encoding):
    assert suppressions(repo, "# caf\xe9\r\nstrict = true\r\n".encode(encoding))[0] == "reject"


def test_letter_case_and_quotes_round_the_version_do_not_matter():
    typed = {"version": "1", "intent": "Fix", "isolation": "OFF", "levels": {"suppression": "Error"}}
    plain = {"version": 1, "intent": "fix", "isolation": "off", "levels": {"suppression": "error"}}
    read = [settings_file.updated(Settings(), table, "test", all_rules()) for table in (typed, plain)]
    assert read == 2 * [Settings(intent="fix", isolation="off", levels={"suppression": "error"})]


def test_the_change_cannot_loosen_its_own_gate(repo):
    assert suppressions(repo, "strict = true", head={**NOQA, "demur.toml": '[levels]\nsuppression = "off"'})[
        1
    ]


def test_config_replaces_the_base_settings(repo, tmp_path):
    (tmp_path / "other.toml").write_text('[levels]\nsuppression = "off"')
    assert suppressions(repo, "strict = true", "--config", tmp_path / "other.toml") == ("accept", {})


def test_an_excluded_file_is_mentioned(repo):
    outcome = repo.run({"demur.toml": 'exclude = ["gen"]'}, {"gen/a.py": "def (\n"}, "--static")
    assert outcome.verdict == "accept"
    assert outcome.report["unanalysed"] == [{"path": "gen/a.py", "reason": "excluded by the settings"}]


def test_settings_can_name_the_base(repo):
    repo.commit({"demur.toml": 'base = "develop"'})
    repo.git("checkout", "-qb", "develop")
    repo.commit({"a.txt": "a"})
    repo.git("checkout", "-qb", "work")
    repo.commit({"b.txt": "b"})
    assert [file["path"] for file in repo.check("--static").report["unanalysed"]] == ["b.txt"]


def test_a_waiver_survives_moved_lines(repo, tmp_path):
    [finding] = repo.run({}, {"a.py": "x = 1\nreturn x\n"}, "--static").findings("syntax-error")
    repo.write({"a.py": "y = 2\nz = 3\nx = 1\nreturn x\n"})
    assert repo.check("--static", "--waive", finding["fingerprint"]).verdict == "accept"
    (tmp_path / "w.toml").write_text(
        f'[[waiver]]\nfingerprint = "{finding["fingerprint"]}"\nreason = "a fragment"'
    )
    report = repo.check("--static", "--config", tmp_path / "w.toml").report
    [waived] = [f for f in report["findings"] if f["rule"] == "syntax-error"]
    assert (report["verdict"], waived["severity"], waived["waived"], waived["line"]) == (
        "accept",
        "note",
        "a fragment",
        4,
    )


@pytest.mark.parametrize(
    "settings, words",
    [
        ('test_cmd = "x"', "Did you mean `test-cmd`?"),
        ("exlude = []", "Did you mean `exclude`?"),
        ('[levels]\nsupression = "off"', "Did you mean `suppression`?"),
        ('[levels]\nsuppression = "warn"', "Did you mean `warning`?"),
        ('intent = "bugfix"', "Did you mean `fix`?"),
        ('strict = "yes"', "true or false"),
        ('[[waiver]]\nfingerprint = "a"', "`reason`"),
        ("version = 2", "Upgrade demur"),
        ('version = "2"', "Upgrade demur"),
        ('version = "one"', "the version must be 1, not 'one'."),
        ("version = 0", "the version must be 1, not '0'."),
        ('head = "main"', "--head"),
        ("\nstrict = \n", "line 1"),
    ],
)
def test_bad_settings_get_one_message(repo, settings, words):
    outcome = repo.run({"demur.toml": settings}, {"a.txt": "a"}, "--static")
    assert (outcome.status, outcome.out, outcome.err.count("\n")) == (2, "", 1)
    assert "demur.toml" in outcome.err
    assert words in outcome.err


values = st.recursive(
    st.booleans() | st.integers() | st.floats() | st.sampled_from(["", "fix", "off", "auto", "a/*"]),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(st.sampled_from(["reason", "fingerprint", "stray-file", "a"]), inner)
    ),
    max_leaves=4,
)


@given(st.dictionaries(st.sampled_from(settings_file.KEYS), values, max_size=2))
def test_any_table_is_refused_or_survives_being_stored(table):
    try:
        settings = settings_file.updated(Settings(), table, "test", all_rules())
    except InputError as error:
        assert str(error).startswith("test")
    else:
        assert (
            settings_file.updated(Settings(), settings_file.as_table(settings), "test", all_rules())
            == settings
        )
