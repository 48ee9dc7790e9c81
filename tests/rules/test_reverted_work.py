import pytest

OLD = "def pay(n):\n    log(n)\n    return charge(n)\n\n\ndef refund(n):\n    return charge(-n)\n"
GUARDED = OLD.replace("    log(n)\n", "    if n < 0:\n        raise ValueError(n)\n    log(n)\n")
ROUNDED = OLD.replace("charge(n)", "charge(round(n))")
MORE = "\n\ndef void(n):\n    return cancel(n)\n"


def findings(repo, fixed, head, message="Add void"):
    repo.commit({"pay.py": OLD})
    repo.commit({"pay.py": fixed}, "Mend payments")
    repo.commit({"README.md": "# pay\n"})
    repo.git("checkout", "-qb", "work")
    repo.commit(head, message)
    return repo.check("--static").findings("reverted-work")


@pytest.mark.parametrize("fixed", [GUARDED, ROUNDED], ids=["lines added", "a line edited"])
def test_a_stale_copy_is_written_back(repo, fixed):
    [finding] = findings(repo, fixed, {"pay.py": OLD + MORE})
    assert "Mend payments" in finding["message"]
    assert finding["evidence"]["commit"] == repo.git("rev-parse", "main~1")


def test_a_revert_that_says_so_is_fine(repo):
    assert findings(repo, GUARDED, {"pay.py": OLD}, 'Revert "Mend payments"') == []


@pytest.mark.parametrize(
    "head",
    [
        {"pay.py": GUARDED + MORE},
        {"pay.py": GUARDED.replace("n < 0", "n <= 0")},
        {"pay.py": OLD, "api.py": "def post(n):\n    if n < 0:\n        raise ValueError(n)\n    pay(n)\n"},
    ],
    ids=["kept", "taken further", "moved"],
)
def test_the_work_still_stands(repo, head):
    assert findings(repo, GUARDED, head) == []


def test_lines_added_beside_a_recent_addition_undo_nothing(repo):
    def suite(*names):
        return {"n.ts": "".join(f"run(() => {{\n  {name}();\n}})\n" for name in names) + "end()\n"}

    repo.commit(suite("first"))
    repo.commit(suite("first", "second"), "Add the second")
    repo.write(
        {"n.ts": suite("first", "second")["n.ts"].replace("end()", "go(() => {\n  third();\n})\nend()")}
    )
    assert repo.check("--static").findings("reverted-work") == []


def test_a_version_may_go_back(repo):
    repo.commit({"about.py": '__version__ = "1.0"\n'})
    repo.commit({"about.py": '__version__ = "2.0"\n'}, "Rework payments")
    repo.write({"about.py": '__version__ = "1.0"\n'})
    assert repo.check("--static").findings("reverted-work") == []


@pytest.mark.parametrize(
    ("fixed", "message"),
    [(GUARDED, "Replace the ValueError for debts with a credit"), ("import math\n" + OLD, "Add void")],
    ids=["the title takes it away", "only an import"],
)
def test_an_undoing_that_looks_meant_is_no_warning(repo, fixed, message):
    assert findings(repo, fixed, {"pay.py": OLD + MORE}, message) == []


def test_a_formatter_may_wrap_a_line_as_before(repo):
    one = 'def pay(n):\n    assert (\n        n > 0\n    ), "a debt"\n'
    other = 'def pay(n):\n    assert n > 0, (\n        "a debt"\n    )\n'
    for text in (one, other):
        repo.commit({"pay.py": text}, "Mend payments")
    repo.write({"pay.py": one})
    assert repo.check("--static").findings("reverted-work") == []


def test_neighbours_that_also_meet_elsewhere_undo_nothing(repo):
    code = "def pay(n):\n    lock()\nSLOT    free()\ndef void(n):\n    lock()\n    free()\n"
    for step in ("", "    charge(n)\n"):
        repo.commit({"pay.py": code.replace("SLOT", step)}, "Mend payments")
    repo.write({"pay.py": code.replace("SLOT", "    bill(n)\n")})
    assert repo.check("--static").findings("reverted-work") == []
    repo.write({"pay.py": code.replace("SLOT", "")})
    assert repo.check("--static").findings("reverted-work")


def test_a_message_may_name_what_that_commit_removed(repo):
    repo.commit({"pay.py": GUARDED})
    repo.commit({"pay.py": OLD}, "Remove the debt check")
    repo.git("checkout", "-qb", "work")
    repo.commit({"pay.py": GUARDED}, "Give pay a debt check")
    assert repo.check("--static").findings("reverted-work") == []


def test_a_function_goes_that_ended_like_the_one_before(repo):
    assert findings(repo, OLD + "def void(n):\n    log(-n)\n    return charge(-n)\n", {"pay.py": OLD})
