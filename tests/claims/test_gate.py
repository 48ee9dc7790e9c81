import subprocess
import sys

import pytest

RULE = "false-claim"
STORE = """
    class Store:
        def __init__(self):
            self._plan = {{"a": []}}  {beside}

        {above}
        def _save(self):
            {inside}
            pass

        def _flush(self):
            self._save()

        def add(self):
            self._flush()

        def drop(self, key):
            if key:
                self._save()
            return self._plan["a"]
"""


def store(beside="", above="", inside=""):
    return {"store.py": STORE.format(beside=beside, above=above, inside=inside)}


@pytest.mark.parametrize(
    ("remark", "is_false"),
    [
        ({"inside": '"""Called only by :meth:`drop`."""'}, True),
        ({"inside": "# This method is only called from drop()."}, True),
        ({"above": "# Only called from `_flush`, `drop` and `__init__`."}, True),
        ({"beside": "# never returned by reference"}, True),
        ({"inside": '"""Saves. The plan is never exposed to callers."""'}, True),
        ({"above": "# `drop` always calls `_save`."}, True),
        ({"inside": '"""Only called from `_flush` and `drop`."""'}, False),
        ({"inside": '"""Only called from `add` and `drop`."""'}, False),
        ({"inside": '"""Should only be called from `drop`."""'}, False),
        ({"inside": '"""Only called by `pytest`."""'}, False),
        ({"inside": '"""Only called when the plan is dirty."""'}, False),
        ({"above": "# `self._cache` does not exist yet."}, False),
    ],
)
def test_remarks(repo, remark, is_false):
    assert len(repo.findings(RULE, store(), store(**remark))) == is_false


def test_an_old_remark_is_not_held_against_the_change(repo):
    old = '"""Only called from `drop`."""'
    assert not repo.findings(RULE, store(inside=old), store(inside=old.replace("Only", "Writes. Only")))


def test_a_jsdoc_comment(repo):
    text = "/**\n * Only called from {@link add}.\n */\nfunction save() {}\nexport function add() { save(); }\nexport function drop() { save(); }\n"
    (finding,) = repo.findings(RULE, {"README": ""}, {"a.ts": text})
    assert (finding["line"], finding["related"][0]["line"]) == (2, 6)


def recorded(kind, target, more=""):
    return {"demur.toml": f"[[claim]]\nkind = '{kind}'\ntarget = '{target}'\n{more}"}


def test_a_recorded_claim_outlives_its_target_and_its_removal(repo):
    base = store() | recorded("only-called-from", "store.Store._flush", "callers = ['add']")
    (finding,) = repo.findings(
        RULE, base, {"store.py": store()["store.py"].replace("_flush", "_flash"), "demur.toml": ""}
    )
    assert "`store.Store._flash`" in finding["message"]


def test_a_claim_that_the_base_breaks_is_a_note_until_it_is_broken_anew(repo):
    base = store() | recorded("never-escapes", "store.Store._plan")
    assert not repo.findings(RULE, base, store(above="# Writes."))
    outcome = repo.run({}, store(above="def all(self): return self._plan"))
    (finding,) = outcome.findings(RULE)
    assert finding["line"] == 5 and "changed from outside" in finding["script"]


def test_a_recorded_claim_that_cannot_be_decided_is_inconclusive(repo):
    base = store() | recorded("only-called-from", "store.Store._flush", "callers = ['add']")
    outcome = repo.run(base, store(above="def go(self, name): getattr(self, name)()"), "--static")
    assert outcome.check(RULE)["status"] == "inconclusive" and "store.py:5" in outcome.check(RULE)["reason"]


BASE = {
    "pay.py": "def fee(n):\n    return n\n\ndef old():\n    pass\n\ndef older():\n    pass\n",
    "util.py": "X = 1\n",
    "test_pay.py": "from pay import fee\ndef test_fee():\n    assert fee(1) == 1\ndef test_red():\n    assert fee(0)\n",
}
HEAD = {
    "pay.py": "def fee(n):\n    return n * 2\n\ndef old():\n    pass\n",
    "util.py": "X = 2\n",
    "test_new.py": "import pytest\nfrom pay import fee\n@pytest.mark.parametrize('n', [2, 3])\ndef test_double(n):\n    assert fee(n) == 2 * n\n",
}


def false_sentences(repo, tmp_path, sentences, *options):
    (tmp_path / "summary.md").write_text("".join(f"- {sentence}\n" for sentence in sentences))
    outcome = repo.run(BASE, HEAD, "--summary", tmp_path / "summary.md", *options)
    return {finding["evidence"]["sentence"] for finding in outcome.findings(RULE)}


def test_a_summary_against_the_change(repo, tmp_path):
    false = ["I added five new tests.", "Removed the unused `old()` helper.", "`util.py` was deleted.", "Added `refund`.", "Renamed `fee` to `charge`.", "This only touches `pay.py`.", "I didn't change `pay.py`.", "Docs-only change.", "`fee` is only called from `old`."]  # fmt: skip
    true = ["Added 2 test cases.", "Added a regression test.", "Removed `older`.", "Removed the call to `old`.", "I have not removed `old`.", "We should add 9 tests.", "No existing tests were changed.", "All tests pass.", "[ ] Added 7 tests"]  # fmt: skip
    assert false_sentences(repo, tmp_path, [s for s in false + true if "util" not in s], "--static") == {
        s for s in false if "util" not in s
    }


@pytest.mark.parametrize(
    ("false", "true"),
    [
        (
            ["All tests pass ✅", "`test_fee` passes.", "40 passed."],
            ["The new tests pass.", "`test_double` passes."],
        ),
        (["`test_fee` was already failing."], ["`test_red` was already failing on main."]),
    ],
)
def test_a_summary_against_the_run(repo, tmp_path, false, true):
    assert false_sentences(repo, tmp_path, false + true, "--budget", "0") == set(false)


def test_a_change_with_no_claim_loads_none_of_the_analyses(repo):
    repo.commit(BASE)
    repo.write(HEAD)
    script = "import sys; from demur import gate; from demur.cli import main; gate.untrusted_rules = lambda _: {}; main(['check', '--static']); sys.exit('demur.claims' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=repo.path, capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("name", "body", "count"),
    [("flush", "pass", 0), ("flush", "log.flush(); go()", 1), ("Log.flush", "pass", 1)],
)
def test_to_remove_a_method_by_its_bare_name_may_be_to_remove_a_call(repo, tmp_path, name, body, count):
    (tmp_path / "summary.md").write_text(f"Removed `{name}`.\n")
    save = "def save(log):\n    {}\n"
    base = {"log.py": "class Log:\n    def flush(self): ...\n", "save.py": save.format("log.flush()")}
    head = {"save.py": save.format(body.replace("; ", "\n    "))}
    assert len(repo.run(base, head, "--summary", tmp_path / "summary.md", "--static").findings(RULE)) == count
