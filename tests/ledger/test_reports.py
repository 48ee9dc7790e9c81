"""What the user sees, through the command line and real git."""

import pytest

from demur.change.model import Change
from demur.change.tree import tree_of
from demur.engines.ledger.accounts import ledger_of
from demur.model.edits import Edits
from support import demur

BEFORE = """\
def pay(account, cents, bank):
    if cents <= 0:
        raise ValueError("cents")
    if account.frozen:
        raise PermissionError("frozen")
    bank.wire(account, cents)
    bank.receipt(account)
"""
AFTER = """\
def _wire(payer, amount, bank):
    if amount <= 0:
        raise ValueError("cents")
    bank.wire(payer, amount)

def pay(account, cents, bank):
    _wire(account, cents, bank)
    bank.receipt(account)
"""


def test_the_totals_and_both_places(repo):
    outcome = repo.run({"pay.py": BEFORE}, {"pay.py": AFTER}, "--static", "--intent", "refactor")
    [found] = outcome.findings("dropped-guard")
    assert (outcome.verdict, found["severity"], found["side"], found["line"]) == (
        "reject",
        "error",
        "base",
        4,
    )
    assert [(place["side"], place["line"]) for place in found["related"]] == [("head", 4)]
    assert (
        "2 old guards: 0 kept, 1 moved, 0 merged, 0 weakened, 1 lost"
        in outcome.check("dropped-guard")["reason"]
    )
    assert (
        "2 old effects: 1 kept, 1 moved, 0 merged, 0 weakened, 0 lost"
        in outcome.check("dropped-effect")["reason"]
    )
    text = demur("check", repo.path, "--static", "--intent", "refactor").out
    assert "| if account.frozen:" in text and '|     raise PermissionError("frozen")' in text
    assert "| bank.wire(payer, amount)" in text


def test_copies_made_one_count_as_merged(repo):
    twice = BEFORE + BEFORE.replace("def pay", "def tip")
    once = (
        BEFORE.replace("def pay", "def _send")
        + "def pay(a, c, b): _send(a, c, b)\ndef tip(a, c, b): _send(a, c, b)\n"
    )
    outcome = repo.run({"pay.py": twice}, {"pay.py": once}, "--static", "--intent", "refactor")
    assert "4 old guards: 0 kept, 0 moved, 4 merged" in outcome.check("dropped-guard")["reason"]


def test_it_is_a_warning_without_the_intent(repo):
    assert [f["severity"] for f in repo.findings("dropped-guard", {"pay.py": BEFORE}, {"pay.py": AFTER})] == [
        "warning"
    ]


def test_the_fingerprint_survives_moved_lines(repo):
    first = repo.findings("dropped-guard", {"pay.py": BEFORE}, {"pay.py": AFTER})
    second = repo.findings(
        "dropped-guard", {"pay.py": "import os\n" + BEFORE}, {"pay.py": "import os\n" + AFTER}
    )
    assert first[0]["line"] != second[0]["line"] and first[0]["fingerprint"] == second[0]["fingerprint"]


@pytest.mark.parametrize(
    "save", [lambda t: t.replace("\n", "\r\n").encode(), lambda t: t.encode("utf-8-sig")]
)
def test_files_as_people_save_them(repo, save):
    found = repo.findings("dropped-guard", {"pay.py": save(BEFORE)}, {"pay.py": save(AFTER)})
    assert [finding["line"] for finding in found] == [4]


def test_a_function_too_large_to_compare_is_not_a_pass(repo):
    calls = "".join(f"    io.step(x, {n})\n" for n in range(70))
    helper = (
        "def _part(io, x):\n" + calls + "def run(io):\n" + "".join(f"    _part(io, {n})\n" for n in range(99))
    )
    outcome = repo.run(
        {"a.py": "def run(io):\n    io.start()\n"}, {"a.py": helper}, "--static", "--intent", "refactor"
    )
    assert outcome.check("dropped-effect")["status"] == "inconclusive"
    assert "too large to compare: `run`" in outcome.check("dropped-effect")["reason"]


def test_an_unchanged_function_is_not_compared_for_spelling_the_name_of_a_new_one(repo):
    kept = """\
def run(io, limit):
    if limit > 3:
        io.start()
"""
    added = """\
def limit():
    return 3
"""
    outcome = repo.run({"a.py": kept}, {"a.py": kept + added}, "--static", "--intent", "refactor")
    assert outcome.check("dropped-guard")["examined"]["old guards"] == 0


def test_many_callers_of_one_vast_new_helper_share_a_budget():
    steps = "".join(f"    io.step({n})\n" for n in range(1000))
    callers = "".join(f"def run_{n}(io):\n    SLOT\n" for n in range(60))
    base = tree_of({"a.py": callers.replace("SLOT", "io.start()\n    io.step(0)")})
    head = tree_of({"a.py": f"def _all(io):\n{steps}" + callers.replace("SLOT", "io.start(_all(io))")})
    change = Change(base, head)
    ledger = ledger_of(Edits(change, change.files))
    assert sum(len(comparison.new.facts) for comparison in ledger.comparisons) < 10_000
    assert "`run_59`" in ledger.too_large and "`run_0`" not in ledger.too_large


def test_a_vast_new_helper_hides_nothing_from_a_caller_that_keeps_every_step(repo):
    calls = "".join(f"    io.step(x, {n})\n" for n in range(70))
    parts = "".join(f"    _part(io, {n})\n" for n in range(99))
    helpers = f"def _part(io, x):\n{calls}def _all(io):\n{parts}"
    before = "def run(io):\n    io.start()\n"
    outcome = repo.run({"a.py": before}, {"a.py": f"{helpers}{before}    _all(io)\n"}, "--static")
    assert outcome.check("dropped-effect")["status"] == "passed"


@pytest.mark.parametrize(("intent", "status"), [((), "passed"), (("--intent", "refactor"), "inconclusive")])
def test_tangled_paths_do_not_cost_the_account_of_the_steps(repo, intent, status):
    asks = "".join(f"    if a{n}:\n        io.note({n})\n" for n in range(20))
    pairs = " or ".join(f"(a{n} and b{n})" for n in range(20))
    before = f"def run(io):\n{asks}    if {pairs}:\n        io.send()\n{{}}"
    refusal = "    if io.closed:\n        raise ValueError\n"
    outcome = repo.run({"a.py": before.format(refusal)}, {"a.py": before.format("")}, "--static", *intent)
    assert len(outcome.findings("dropped-guard")) == 1
    assert outcome.check("dropped-effect")["status"] == status
    assert "too tangled to compare in `run`" in outcome.check("dropped-effect")["reason"]


def test_a_step_of_a_helper_that_is_passed_over_is_placed_at_the_old_call(repo):
    rules = """\
def vet(name):
    if not name:
        raise ValueError("empty")
    if name.startswith("."):
        raise ValueError("hidden")
"""
    before = "from rules import vet\ndef save(name, disk):\n    vet(name)\n    disk.write(name)\n"
    after = before.replace("vet(name)", 'if not name:\n        raise ValueError("empty")')
    outcome = repo.run({"rules.py": rules, "save.py": before}, {"save.py": after}, "--static")
    [found] = outcome.findings("dropped-guard")
    assert (found["path"], found["line"]) == ("save.py", 3)
    assert ("rules.py", 4) in [(place["path"], place["line"]) for place in found["related"]]


def test_a_method_that_is_left_to_subclasses_does_not_end_its_caller(findings):
    before = """\
class Reader:
    def read(self, text, out):
        out.put(text)
        out.close()
"""
    hook = "    def parse(self, text):\n        raise NotImplementedError\n"
    assert findings(before, before.replace("put(text)", "put(self.parse(text))") + hook) == []


def test_a_guard_behind_a_table_of_lists_is_compared(repo):
    rows = "".join(f"  {n}: ['a{n}', 'b{n}'],\n" for n in range(20))
    code = f"""const TABLE = {{\n{rows}}};
export function run(io, key) {{
  if (!TABLE[key]) throw new Error("key");
  if (TABLE[key] === "all") return;
  GUARD
  io.send(key);
}}
"""
    before, after = (code.replace("GUARD", guard) for guard in ("if (io.closed) throw new Error('x');", ""))
    outcome = repo.run({"a.ts": before}, {"a.ts": after}, "--static", "--intent", "refactor")
    assert outcome.check("dropped-guard")["status"] == "failed"
    assert outcome.check("dropped-effect")["status"] == "passed"


def test_a_large_file_that_the_clone_lacks_does_not_cost_the_report(repo):
    repo.commit({"pay.py": BEFORE, "docs/film.webm": "frames"})
    repo.commit({"pay.py": AFTER})
    oid = repo.git("rev-parse", "HEAD:docs/film.webm").strip()
    (repo.path / ".git/objects" / oid[:2] / oid[2:]).unlink()
    (repo.path / "docs/film.webm").unlink()
    outcome = repo.check(
        "--base", "HEAD^", "--head", "HEAD", "--static", "--intent", "refactor", "--rename", "receipt=slip"
    )
    assert len(outcome.findings("dropped-guard")) == 1
    assert outcome.check("rename-remnant")["status"] == "inconclusive"
