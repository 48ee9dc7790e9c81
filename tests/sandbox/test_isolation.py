import os
import py_compile
import signal
import subprocess
import sys
import sysconfig
import time
import uuid
from pathlib import Path

import pytest
from sandbox.backends import every_way
from sandbox.projects import (
    BROKEN,
    DISCOVER,
    HONEST,
    PYTEST,
    SOURCE,
    UNITTEST,
    Answer,
)

from demur.change.tree import SYMLINK, Blob
from demur.gate.rules.failing_tests import RULE
from demur.sandbox.process import OUTPUT_LIMIT, Processes
from support import DEMUR


def passes(statements, base=(), **options):
    """Whether a test with this body passes in a scratch copy."""
    test = f"import os, socket, subprocess, unittest\nclass T(unittest.TestCase):\n    def test_it(self):\n        {statements}\n"
    answer = Answer(RULE, {"tests/test_it.py": test, **dict(base)}, HONEST, test_cmd=DISCOVER, **options)
    return answer.status == "passed"


def snapshot(folder):
    return {path: path.read_bytes() if path.is_file() else None for path in folder.rglob("*")}


def environment_in(folder):
    """Its interpreter and its site-packages."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
    return str(folder / "bin/python"), Path(sysconfig.get_path("purelib", "venv", {"base": folder}))


def processes_named(word):
    listing = subprocess.check_output(["ps", "-axww", "-o", "args"], text=True)
    return [line for line in listing.splitlines() if word in line]


def wait_until(condition):
    for _ in range(1200):
        if condition():
            return True
        time.sleep(0.05)
    return False


@every_way
def test_only_named_variables_get_in(isolation, monkeypatch, tmp_path):
    monkeypatch.setenv("SHOP_TOKEN", "made up")
    monkeypatch.setenv("SHOP_REGION", "north")
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "index"))
    check = "assert {'SHOP_TOKEN', 'SHOP_REGION', 'GIT_INDEX_FILE'} & set(os.environ) == {'SHOP_REGION'}"
    assert passes(check, isolation=isolation, allow_env=("SHOP_REGION", "G*"))


@every_way
def test_an_editable_install_leads_into_the_copy_and_the_checkout_is_untouched(repo, isolation):
    base = {"lib/calc.py": SOURCE, "tests/test_calc.py": "import extra\n" + "from calc import double\nimport unittest\nclass T(unittest.TestCase):\n    def test_it(self): assert double(3) == 6\n", ".gitignore": ".venv\n"}  # fmt: skip
    repo.commit(base)
    _, packages = environment_in(repo.path / ".venv")
    (packages / "project.pth").write_text(f"{repo.path}/lib\n")
    (packages / "extra.py").touch()
    before = snapshot(repo.path)
    options = {"root": repo.path, "isolation": isolation, "python": None}
    assert Answer(RULE, base, {"lib/calc.py": HONEST["calc.py"]}, **options).status == "passed"
    assert "No module named 'calc'" in Answer(RULE, base, {"lib/calc.py": None}, **options).only.message
    assert snapshot(repo.path) == before


@every_way
def test_a_changed_module_from_outside_the_copy_is_no_proof(tmp_path, isolation):
    python, packages = environment_in(tmp_path / "venv")
    (packages / "calc.py").write_text(SOURCE)
    answer = Answer(RULE, UNITTEST, {"calc.py": None}, python=python, isolation=isolation)
    assert answer.status == "inconclusive"
    assert "loaded calc from" in answer.reason


def test_generated_files_are_copied_and_private_or_stale_ones_are_not(repo):
    base = {".gitignore": "_version.py\n.env\n*.egg-info\nsecrets.py\n*.so\n__pycache__\n"}
    wanted = ["pkg/_version.py", "pkg.egg-info/PKG-INFO", "pkg/fast.abi3.so"]
    unwanted = [".env", "pkg/secrets.py", "calc.abi3.so", "__pycache__/calc.cpython-311.pyc"]
    repo.commit({".gitignore": base[".gitignore"], "pkg/__init__.py": ""})
    repo.write(dict.fromkeys(wanted + unwanted, '__version__ = "1.2"\n'))
    assert passes(
        f"assert [p for p in {wanted + unwanted} if os.path.exists(p)] == {wanted}", base, root=repo.path
    )


def test_nothing_is_written_through_a_symlink(repo, tmp_path):
    outside = tmp_path / "outside"
    outside.mkdir()
    link = {"pkg": Blob(bytes(outside), SYMLINK)}
    repo.commit({".gitignore": "_version.py\n", "pkg/__init__.py": ""})
    repo.write({"pkg/_version.py": ""})
    assert passes("pass", link, root=repo.path)
    assert Answer(RULE, UNITTEST, {**link, "pkg/new.py": ""}).status == "inconclusive"
    assert not any(outside.iterdir())


@every_way
def test_a_suite_that_calls_git_gets_a_repository_of_its_own(repo, isolation, monkeypatch):
    repo.commit({"a.txt": ""})
    monkeypatch.setenv("GIT_DIR", str(repo.path / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(repo.path / ".git/index"))
    before = snapshot(repo.path)
    uses_git = "assert b'calc.py' in subprocess.check_output('git commit -qm x --allow-empty && git ls-files', shell=True)"
    assert passes(uses_git, root=repo.path, isolation=isolation)
    assert snapshot(repo.path) == before


@every_way
def test_pytest_settings_above_the_project_do_not_apply(repo, tmp_path, monkeypatch, isolation):
    (tmp_path / "pytest.ini").write_text("[pytest]\naddopts = -k small\n")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert Answer(RULE, PYTEST, HONEST, root=repo.path, isolation=isolation).suite.passed == 2


def test_committed_bytecode_is_not_run(tmp_path):
    (tmp_path / "calc.py").write_text(SOURCE)
    compiled = py_compile.compile(str(tmp_path / "calc.py"), invalidation_mode=py_compile.PycInvalidationMode.UNCHECKED_HASH)  # fmt: skip
    stale = {f"__pycache__/{Path(compiled).name}": Blob(Path(compiled).read_bytes())}
    assert Answer(RULE, UNITTEST, {**BROKEN, **stale}, test_cmd=DISCOVER).status == "failed"


def test_a_flood_is_bounded_and_ended_with_all_that_it_started(tmp_path):
    word = uuid.uuid4().hex
    sleeper = f"{sys.executable} -c 'import time; time.sleep(600)' {word}"
    script = f"{sleeper} & (setsid {sleeper} &) ; yes"
    done = Processes().run(["sh", "-c", script], tmp_path, os.environ, timeout=0.5)
    assert done.hung
    assert len(done.output) <= OUTPUT_LIMIT
    assert wait_until(lambda: not processes_named(word))


WAITS = """
import subprocess, sys

sleeper = [sys.executable, "-c", "import time; time.sleep(600)"]
subprocess.Popen([*sleeper, "{word} aside"], env={{}}, start_new_session=True)
subprocess.run([*sleeper, "{word} awaited"])
"""


def interrupt(repo, folder, setting, stop, *arguments):
    """Stop demur while a test waits, and see that neither a process nor a folder stays."""
    word = uuid.uuid4().hex
    folder.mkdir()
    repo.commit({**UNITTEST, "demur.toml": f'isolation = "{setting}"\n'})
    repo.git("checkout", "-qb", "change")
    repo.commit({"calc.py": WAITS.format(word=word) + SOURCE})
    command = [*DEMUR, *arguments, "--base", "main", "--python", sys.executable]
    env = {**os.environ, "TMPDIR": str(folder)}
    with subprocess.Popen(command, cwd=repo.path, env=env, start_new_session=True) as process:
        started = wait_until(lambda: processes_named(f"{word} awaited") or process.poll())
        stop(process.pid)
    assert started and process.returncode != 2
    assert wait_until(lambda: not processes_named(word) and not any(folder.iterdir()))


@pytest.mark.parametrize(("number", "setting"), [(signal.SIGINT, "auto"), (signal.SIGTERM, "off")])
def test_an_interruption_leaves_no_process_and_no_folder(repo, tmp_path, number, setting):
    interrupt(repo, tmp_path / "scratch", setting, lambda pid: os.kill(pid, number), "check")


@every_way
@pytest.mark.parametrize("kill", [os.kill, os.killpg])
def test_nor_does_a_kill(repo, tmp_path, isolation, kill):
    interrupt(repo, tmp_path / "scratch", isolation, lambda pid: kill(pid, signal.SIGKILL), "check")


def test_nor_does_a_kill_of_a_batch(repo, tmp_path):
    batch = ("batch", "--branches", "change", "--workers", "2", "--output", tmp_path / "results.jsonl")
    interrupt(repo, tmp_path / "scratch", "off", lambda pid: os.kill(pid, signal.SIGKILL), *batch)
