"""Mutants, violations and generated inputs run only where they can do no harm."""

import json
import select
import socket
import sys

import pytest
from sandbox.backends import each_backend, every_way, under

from support import demur

START = {"notes.txt": "", "pytest.ini": "[pytest]\npythonpath = .\n"}
ASKS_FIRST = """
    from cleaning import wipe

    def test_it_asks_first():
        assert wipe() == "kept"
    """
VIOLATION = """\
--- a/cleaning.py
+++ b/cleaning.py
@@ -3,3 +3,3 @@
 def wipe(sure=False):
-    if not sure:
+    if sure:
         return "kept"
"""
CONTRACT = '''
    def twice(n: int) -> int:
        """
        post: __return__ == 2 * n
        """
        return n + n
    '''
LEAKS = """
    class Shelf:
        def __init__(self):
            self._books = []

        def books(self):
            return self._books
    """


def cleaning(harm):
    source = f"""
        import os, socket

        def wipe(sure=False):
            if not sure:
                return "kept"
            {harm}
        """
    return {"cleaning.py": source, "test_cleaning.py": ASKS_FIRST}


@every_way
def test_neither_a_mutant_nor_a_violation_deletes_a_file(repo, tmp_path, backend):
    (ledger := tmp_path / "ledger").touch()
    (patch := tmp_path / "unasked.patch").write_text(VIOLATION)
    outcome = repo.run(START, cleaning(f"os.unlink({str(ledger)!r})"), "--violation", patch)
    assert ledger.exists()
    for check in map(outcome.check, ("surviving-mutant", "blind-guard")):
        assert (check["status"] == "inconclusive") == (backend == "none"), check
        assert ("were left out" in check["reason"]) == (backend == "none")
    assert outcome.check("unreached-change")["status"] == "failed"


@under("none")
def test_mutants_run_anywhere_once_isolation_is_off(repo, backend):
    outcome = repo.run({**START, "demur.toml": 'isolation = "off"'}, cleaning("return 'gone'"))
    assert outcome.check("surviving-mutant")["examined"]["killed"]


@each_backend
def test_allow_network_is_not_for_mutants(repo, backend):
    with socket.create_server(("127.0.0.1", 0)) as server:
        change = cleaning(f"socket.create_connection({server.getsockname()!r})")
        outcome = repo.run({**START, "demur.toml": "allow-network = true"}, change)
        assert not select.select([server], [], [], 0)[0]
    assert outcome.check("surviving-mutant")["examined"]["killed"]


@pytest.mark.parametrize(
    ("backend", "offline"),
    [("bubblewrap", "raise"), ("landlock", "pytest.skip('offline')")],
    indirect=["backend"],
)
def test_a_test_that_loses_the_network_says_nothing_of_a_mutant_or_a_violation(
    repo, tmp_path, backend, offline
):
    (patch := tmp_path / "unasked.patch").write_text(VIOLATION)
    with socket.create_server(("127.0.0.1", 0)) as server:
        test = f"""
            import socket, pytest
            from cleaning import wipe

            def test_it_asks_first():
                answer = wipe()
                try:
                    socket.create_connection({server.getsockname()!r})
                except OSError:
                    {offline}
                assert answer == "kept"
            """
        change = {**cleaning("return 'gone'"), "test_cleaning.py": test}
        base = {**START, "cleaning.py": change["cleaning.py"].replace("kept", "left")}
        outcome = repo.run({**base, "demur.toml": "allow-network = true"}, change, "--violation", patch)
    assert outcome.check("failing-tests")["status"] == "passed"
    assert outcome.check("blind-guard")["status"] == "inconclusive"
    assert not outcome.check("surviving-mutant")["examined"]["killed"]
    assert not outcome.findings("surviving-mutant")


@under("landlock", "none")
def test_a_refactor_is_compared_only_under_isolation(repo, backend):
    old, new = (f"def half(n: int) -> int:\n    return {text}\n" for text in ("n // 2", "int(n / 2)"))
    outcome = repo.run({"maths.py": old}, {"maths.py": new}, "--intent", "refactor")
    assert outcome.check("behaviour-changed")["status"] == ("inconclusive" if backend == "none" else "failed")


@under("landlock", "none")
def test_a_leak_is_shown_by_a_script_only_under_isolation(repo, tmp_path, backend, monkeypatch):
    repo.commit({"shelf.py": LEAKS})
    (ticket := tmp_path / "ticket.md").write_text("`Shelf._books` never escapes.")
    monkeypatch.chdir(repo.path)
    outcome = demur("claims", ticket, "--python", sys.executable)
    assert outcome.status in (1, 3)
    assert ("generated inputs were left out" in " ".join(outcome.out.split())) == (backend == "none")


@under("none")
def test_prove_runs_no_input_until_the_user_turns_isolation_off(repo, backend, monkeypatch):
    repo.write({"maths.py": CONTRACT})
    monkeypatch.chdir(repo.path)
    refused = demur("prove", "maths.py")
    assert refused.status == 3 and "were left out" in " ".join(refused.out.split())
    repo.write({"demur.toml": 'isolation = "off"'})
    assert demur("prove", "maths.py").status == 0


@every_way
def test_a_receipt_cannot_turn_isolation_off(repo, tmp_path, backend):
    (settings := tmp_path / "theirs.toml").write_text('isolation = "off"')
    receipt = tmp_path / "receipt.json"
    repo.run(START, cleaning("return 'gone'"), "--config", settings, "--receipt", receipt)
    report = json.loads(demur("replay", receipt, repo.path, "--format", "json").out)
    assert report["tests"]["isolation"] == backend.replace("none", "copy")
    mutants = next(check for check in report["checks"] if check["rule"] == "surviving-mutant")
    assert (mutants["status"] == "inconclusive") == (backend == "none")
