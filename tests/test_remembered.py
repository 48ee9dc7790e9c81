"""Tests are remembered only where a whole run would give the same results."""

import contextlib
import os
import random
import shutil
import sys
import textwrap
import venv
from pathlib import Path

import pytest

from demur.change.git import Repository
from demur.core.store import store_folder
from demur.engines.runs.lab import Lab
from demur.gate.request import Request, prepare
from support import Repo, demur, plain_python

NODE_MODULES = Path(__file__).parent / "node/node_modules"


def run_of(repo, **options):
    with Repository.open(repo.path) as repository:
        change, settings = prepare(repository, Request(options={"python": plain_python(), **options}))
        with contextlib.closing(Lab(change, settings, lambda _: None)) as lab:
            if lab.scratch.isolation == "copy":
                pytest.skip("nothing is remembered without isolation")
            return lab.run(change.head, None, "")


def ran(run):
    return {test.name for test in run.tests if test.id not in run.remembered}


def red(run):
    return {test.name or test.id for test in run.results.values() if test.is_red}


def edit(repo, path, old, new):
    file = repo.path / path
    text = file.read_text() if old else ""
    assert old in text
    repo.write({path: text.replace(old, new) if old else new})


class Warm:
    """A project with the store that one run of it left."""

    def __init__(self, folder, files, lent=None):
        self.repo, self.store = Repo.create(folder / "repo"), folder / "store"
        self.repo.commit(files)
        if lent:
            (self.repo.path / "node_modules").symlink_to(lent)
        shutil.rmtree(store_folder(), ignore_errors=True)
        self.first = run_of(self.repo)
        assert not red(self.first)
        shutil.copytree(store_folder(), self.store)

    def fresh(self):
        self.repo.git("checkout", "-q", ".")
        self.repo.git("clean", "-qfd")
        shutil.rmtree(store_folder(), ignore_errors=True)
        shutil.copytree(self.store, store_folder())
        return self.repo


SHOP = {
    "README.md": "A shop.\n",
    "rates.txt": "3",
    "forms/a.txt": "a",
    "shop.py": """
        import functools
        import os
        from pathlib import Path

        SIZES = {"small": 1}
        OPTIONS = {"loud": False}
        _known = {}

        class Till:
            FLOAT = 50

        def double(n):
            return n * 2

        def halve(n):
            return n // 2

        def unused():
            return 0

        def rate():
            return int(Path("rates.txt").read_text())

        def forms():
            return os.listdir("forms")

        def is_closed():
            return os.path.exists("closed.txt")

        def base_fee():
            return 5

        @functools.cache
        def fee():
            return base_fee()

        def look_up():
            return 7

        def code():
            if not _known:
                _known["code"] = look_up()
            return _known["code"]

        def stock():
            return ["tea"]

        def close_up():
            return "closed"

        def greet(name="you"):
            return f"hello {name}"

        def label():
            return "tea"
        """,
    "extra.py": "def bonus():\n    return 1\n",
    "tool.py": "def main():\n    print('ready')\n\nmain()\n",
    "conftest.py": """
        import pytest
        import shop

        @pytest.fixture(scope="session")
        def shelf():
            yield shop.stock()
            assert shop.close_up() == "closed"
        """,
    "test_first.py": """
        import shop

        def test_warms_up(shelf):
            shop.fee()

        def test_fills():
            shop.code()

        def test_double():
            assert shop.double(2) == 4

        def test_halve():
            assert shop.halve(4) == 2

        def test_writes():
            with open("label.tmp", "w") as file:
                file.write(shop.label())
        """,
    "test_second.py": """
        import importlib
        import subprocess
        import sys
        from pathlib import Path

        import shop

        def test_constants():
            assert (shop.Till.FLOAT, shop.SIZES["small"], shop.greet()) == (50, 1, "hello you")

        def test_rate():
            assert shop.rate() == 3

        def test_forms():
            assert shop.forms() == ["a.txt"]

        def test_open():
            assert not shop.is_closed()

        def test_fee():
            assert shop.fee() == 5

        def test_code():
            assert shop.code() == 7

        def test_shelf(shelf):
            assert shelf == ["tea"]

        def test_by_name():
            assert importlib.import_module("ex" + "tra").bonus() == 1

        def test_program():
            assert subprocess.check_output([sys.executable, "tool.py"]) == b"ready\\n"

        def test_quiet():
            assert not shop.OPTIONS["loud"]

        def test_reads():
            assert Path("label.tmp").read_text() == "tea"
        """,
}
#: They leave something for later tests, or start a program that may read any file.
ALONG = {"test_fills", "test_writes", "test_program"}


@pytest.fixture(scope="module")
def warm_shop(tmp_path_factory):
    return Warm(tmp_path_factory.mktemp("shop"), SHOP)


@pytest.fixture
def shop(warm_shop, own_store):
    return warm_shop.fresh()


@pytest.mark.parametrize(
    ("path", "old", "new", "failing"),
    [
        ("shop.py", "FLOAT = 50", "FLOAT = 51", "test_constants"),
        ("shop.py", 'name="you"', 'name="me"', "test_constants"),
        ("shop.py", "return 5", "return 6", "test_fee"),
        ("shop.py", "return 7", "return 8", "test_code"),
        ("shop.py", '["tea"]', '["milk"]', "test_shelf"),
        ("shop.py", 'return "closed"', 'return "open"', "test_reads"),
        ("shop.py", 'return "tea"', 'return "milk"', "test_reads"),
        ("shop.py", "return n * 2", 'OPTIONS["loud"] = True\n    return n * 2', "test_quiet"),
        ("test_first.py", "import shop\n", 'import shop\nshop.OPTIONS["loud"] = True\n', "test_quiet"),
        ("rates.txt", "3", "4", "test_rate"),
        ("forms/b.txt", "", "b", "test_forms"),
        ("closed.txt", "", "yes", "test_open"),
        ("extra.py", "return 1", "return 2", "test_by_name"),
        ("tool.py", "ready", "late", "test_program"),
        ("test_third.py", "", "def test_new():\n    assert False\n", "test_new"),
    ],
)
def test_a_break_is_found_however_a_test_depends_on_it(shop, path, old, new, failing):
    edit(shop, path, old, new)
    assert red(run_of(shop)) == {failing}


@pytest.mark.parametrize(
    ("path", "old", "new", "needed"),
    [
        ("shop.py", "n * 2", "n + n", {"test_double"}),
        ("shop.py", "return 0", "return 1  # no test runs this", set()),
        ("rates.txt", "3", "03", {"test_rate"}),
        ("test_third.py", "", "def test_new():\n    pass\n", {"test_new"}),
    ],
)
def test_only_the_tests_that_reach_a_change_run(shop, warm_shop, path, old, new, needed):
    edit(shop, path, old, new)
    run = run_of(shop)
    assert ran(run) - ALONG == needed
    assert not red(run)
    assert run.planted
    assert [test.id for test in run.tests if test.path != "test_third.py"] == [
        t.id for t in warm_shop.first.tests
    ]


def test_an_edit_that_no_test_reads_runs_nothing(shop):
    edit(shop, "README.md", "A shop", "The shop")
    assert not ran(run_of(shop))
    assert not run_of(shop, **{"no-cache": True}).remembered


def test_a_hook_of_git_shares_its_results_with_other_checks(shop, monkeypatch):
    helpers = shop.git("--exec-path").strip()
    monkeypatch.setenv("GIT_EXEC_PATH", helpers)
    monkeypatch.setenv("PATH", helpers, prepend=os.pathsep)
    assert not ran(run_of(shop))


@pytest.fixture
def library(tmp_path):
    """The folder of packages in an environment of its own."""
    venv.create(tmp_path / "env", symlinks=True)
    return next(tmp_path.glob("env/lib/*/site-packages"))


def test_a_file_that_a_library_keeps_counts_for_every_test(repo, library):
    pages = """
        kept = {}

        def page(name):
            if name not in kept:
                kept[name] = open(name).read()
            return kept[name]
        """
    (library / "pages.py").write_text(textwrap.dedent(pages))
    page = "__import__('pages').page('page.txt')"
    tests = {
        "test_a.py": UNITTEST.format(body=page),
        "test_b.py": UNITTEST.format(body=f"assert {page} == 'a'"),
    }
    repo.commit({"page.txt": "a", **tests})
    python = str(library.parents[2] / "bin/python")
    assert not red(run_of(repo, python=python))
    repo.write({"page.txt": "b"})
    assert red(run_of(repo, python=python))


def test_other_circumstances_are_another_suite(repo, library, monkeypatch):
    (library / "limits.py").write_text("MOST = 1\n")
    python = library.parents[2] / "bin/python"
    repo.commit(
        {
            "test_a.py": UNITTEST.format(
                body="assert (__import__('limits').MOST, os.getenv('MODE')) == (1, None)"
            )
        }
    )
    options = {"python": str(python), "allow-env": ["MODE"]}
    assert not red(run_of(repo, **options))
    assert not ran(run_of(repo, **options))
    assert ran(run_of(repo, **options, **{"allow-network": True}))
    with monkeypatch.context() as patch:
        patch.setenv("MODE", "fast")
        assert red(run_of(repo, **options))
    (library / "limits.py").write_text("MOST = 22\n")
    assert red(run_of(repo, **options))


def test_a_workflow_knows_its_packages_again_after_a_new_install(repo, library, monkeypatch):
    def install(text, time):
        (library / "limits.py").write_text(text)
        (library / "uv_cache.json").write_text(f'{{"timestamp": {time}}}')
        os.utime(library / "limits.py", (time, time))
        return run_of(repo, python=str(library.parents[2] / "bin/python"))

    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    repo.commit({"test_a.py": UNITTEST.format(body="assert __import__('limits').MOST == 1")})
    assert ran(install("MOST = 1\n", 1000))
    assert not ran(install("MOST = 1\n", 2000))
    assert red(install("MOST = 2\n", 2000))


UNITTEST = """
import os, unittest

class Case(unittest.TestCase):
    def test_it(self):
        {body}
"""
FEES = {
    "fees.py": "def fee(n):\n    return n\n\ndef tax(n):\n    return n\n",
    "test_fees.py": """
        import unittest
        import fees

        class Fees(unittest.TestCase):
            def test_fee(self):
                self.assertEqual(fees.fee(1), 1)

            def test_tax(self):
                self.assertEqual(fees.tax(1), 1)
        """,
    "demur.toml": 'test-cmd = ["{python} -m unittest"]\n[levels]\nsurviving-mutant = "off"\n',
}


def test_a_second_check_says_the_same_and_runs_nothing(repo, tmp_path):
    head = {"fees.py": FEES["fees.py"].replace("n):\n", "n):\n    if n > 9:\n        return 9\n", 1)}
    first = repo.run(FEES, head).report
    second = repo.check("--python", plain_python(), "--receipt", tmp_path / "receipt").report
    assert (first["tests"]["remembered"], second["tests"]["remembered"]) == (0, 2)
    assert "unreached-change" in [finding["rule"] for finding in first["findings"]]
    assert (second["findings"], second["evidence"]) == (first["findings"], first["evidence"])
    assert (
        demur("replay", tmp_path / "receipt", repo.path, "--format", "json").report["tests"]["remembered"]
        == 0
    )

    edit(repo, "fees.py", "def tax(n):\n    return n", "def tax(n):\n    return abs(n)")
    third = demur("check", repo.path, "--python", plain_python())
    assert "1 ran, 1 remembered" in third.out
    assert third.out.count("[unreached-change]") == demur(
        "check", repo.path, "--python", plain_python(), "--no-cache"
    ).out.count("[unreached-change]")


def test_a_test_that_the_change_turns_green_is_found_on_the_base(repo):
    base = {**FEES, "fees.py": FEES["fees.py"].replace("return n", "return 0", 1)}
    outcome = repo.run(base, {"fees.py": FEES["fees.py"]})
    assert (outcome.verdict, outcome.findings()) == ("accept", [])


@pytest.mark.parametrize(
    "more", ["", "class Odd:\n    __module__ = type('', (), {'__str__': None})()\nodd = Odd()\n"]
)
def test_a_blocked_test_is_not_remembered(repo, more):
    """`more` holds an object that stops demur from watching what tests leave behind."""
    repo.commit(
        {
            **FEES,
            "fees.py": FEES["fees.py"] + more,
            "test_service.py": UNITTEST.format(body="raise OSError('Connection refused')"),
        }
    )
    run_of(repo)
    assert ran(run_of(repo)) == {"Case.test_it"}


def test_a_test_that_fails_only_under_the_recording_is_not_held_against_the_change(repo):
    base = {
        **FEES,
        "test_code.py": UNITTEST.format(body="__import__('marshal').dumps(__import__('fees').tax.__code__)"),
    }
    outcome = repo.run(base, {"test_fees.py": textwrap.dedent(FEES["test_fees.py"]) + "# edited\n"})
    assert (outcome.verdict, outcome.report["findings"], outcome.report["tests"]["passed"]) == (
        "accept",
        [],
        3,
    )


def test_any_other_command_is_remembered_by_what_it_read(repo):
    repo.commit({"a.txt": "ok", "b.txt": "ok", "c.txt": "ok"})
    options = {"setup-cmd": ["cp c.txt made"], "test-cmd": ["grep ok a.txt && grep ok made"]}
    run_of(repo, **options)
    repo.write({"b.txt": "bad"})
    assert run_of(repo, **options).remembered
    for path in ("a.txt", "c.txt"):
        repo.write({"a.txt": "ok", path: "bad"})
        assert red(run_of(repo, **options))


SCRIPT_RUNNERS = {
    "vitest run": (
        'import { test } from "vitest";\nimport assert from "node:assert";\nimport fs from "node:fs";',
        "mjs",
    ),
    "jest": ('const assert = require("assert");\nconst fs = require("fs");', "js"),
    "node --test": (
        'import test from "node:test";\nimport assert from "node:assert";\nimport fs from "node:fs";',
        "mjs",
    ),
}


@pytest.mark.skipif(not NODE_MODULES.is_dir(), reason="the JavaScript runners are not installed")
@pytest.mark.parametrize("runner", SCRIPT_RUNNERS)
def test_scripts_are_selected_by_file(tmp_path, runner):
    header, suffix = SCRIPT_RUNNERS[runner]
    export, load = ("export const n =", "await import") if suffix == "mjs" else ("exports.n =", "require")
    files = {
        ".gitignore": "node_modules\n",
        "package.json": f'{{"scripts": {{"test": "{runner}"}}}}',
        "rate.txt": "1",
        **{f"src/{name}.{suffix}": f"{export} 1;\n" for name in "ab"},
        f"a.test.{suffix}": f'{header}\ntest("a", async () => assert.equal(({load}("./src/a.{suffix}")).n, 1));',
        f"b.test.{suffix}": f'{header}\ntest("b", async () => assert.equal(({load}("./src/b.{suffix}")).n, 1));',
        f"c.test.{suffix}": f'{header}\ntest("c", () => assert.ok(fs.readFileSync("src/b.{suffix}", "utf8").includes("= 1")));',
    }
    repo = Warm(tmp_path, files, NODE_MODULES).repo
    edit(repo, f"src/b.{suffix}", "= 1", "= 1 + 0")
    run = run_of(repo)
    assert (ran(run), red(run), len(run.tests)) == ({"b", "c"}, set(), 3)


class Program:
    """Functions that call one another, cache and keep things, and tests that pin what each first gave."""

    KINDS = (
        "def f{n}():\n    return {sum}\n",
        "def f{n}():\n    return {sum}\n",
        "@functools.cache\ndef f{n}():\n    return {sum}\n",
        "def f{n}():\n    if {n} not in KEPT:\n        KEPT[{n}] = {sum}\n    return KEPT[{n}]\n",
        "def f{n}():\n    Box.last = {sum}\n    return 0\n",
        "def f{n}():\n    return Box.last + {sum}\n",
        "def f{n}(start={own}):\n    return start + {sum}\n",
        "def f{n}():\n    return int(open('data.txt').read()) + {sum}\n",
    )
    SIZE = 12

    def __init__(self, chance):
        self.chance = chance
        self.parts = [self.part(n) for n in range(self.SIZE)]
        self.order = chance.sample(range(self.SIZE), self.SIZE)
        self.data = 1

    def part(self, n, kind=None):
        callees = self.chance.sample(range(n), min(n, self.chance.randrange(2)))
        return self.chance.choice(self.KINDS) if kind is None else kind, self.chance.randrange(9), callees

    def change(self):
        n = self.chance.randrange(self.SIZE)
        self.parts[n] = self.part(n, self.parts[n][0] if self.chance.random() < 0.7 else None)
        self.data += self.chance.random() < 0.15

    def files(self):
        text = "import functools\nKEPT = {}\nclass Box:\n    last = 0\n"
        for n, (kind, own, callees) in enumerate(self.parts):
            text += kind.format(n=n, own=own, sum=" + ".join([str(own), *(f"f{c}()" for c in callees)]))
        # A skip shows the value, and lets the run go on being remembered.
        tests = [
            f"    def test_{at:02}(self):\n        self.skipTest(parts.f{n}())\n"
            for at, n in enumerate(self.order)
        ]
        header = "import unittest, parts\nclass Parts(unittest.TestCase):\n"
        return {"parts.py": text, "data.txt": str(self.data), "test_parts.py": header + "".join(tests)}


@pytest.mark.parametrize("seed", range(2))
def test_selected_runs_agree_with_whole_ones(repo, seed):
    program, options, spared = Program(random.Random(seed)), {"test-cmd": ["{python} -m unittest"]}, 0
    repo.commit(program.files())
    for _ in range(7):
        selected, whole = run_of(repo, **options), run_of(repo, **options, **{"no-cache": True})
        assert [(t.id, t.message) for t in selected.tests] == [(t.id, t.message) for t in whole.tests]
        spared += len(selected.remembered)
        program.change()
        repo.write(program.files())
    assert spared


def test_a_project_that_uses_xdist_is_run_in_shards_and_a_failure_there_is_confirmed(repo):
    pytest.importorskip("xdist")
    reporting = "import os, pytest\n\ndef test_{}():\n    pytest.skip(str(os.getpid()) + os.environ['DEMUR_PROCESS'])\n"
    repo.commit(
        {"pytest.ini": "[pytest]\naddopts = -n 2\n", **{f"test_{n}.py": reporting.format(n) for n in "ab"}}
    )
    run = run_of(repo, jobs=2, python=sys.executable)
    if len({test.message for test in run.tests}) == 1 and not shutil.which("bwrap"):
        pytest.skip("only bubblewrap keeps two runs apart")
    assert len({test.message for test in run.tests}) == 2
    repo.write(
        {
            "test_a.py": "import os\n\ndef test_a():\n    os.environ['READY'] = '1'\n",
            "test_b.py": "import os\n\ndef test_b():\n    assert 'READY' in os.environ\n",
        }
    )
    assert not red(run_of(repo, jobs=2, python=sys.executable))


def test_compiled_code_is_kept_and_follows_its_source(repo):
    padding = "# filler\n" * 12_000
    repo.commit(
        {
            "fees.py": FEES["fees.py"],
            "test_a.py": f"import fees\n{padding}def test_a():\n    assert fees.fee(1) == 1\n",
        }
    )
    assert not red(run_of(repo))
    assert (store_folder() / "bytecode.sqlite").exists()
    edit(repo, "fees.py", "def fee(n):\n    return n", "def fee(n):\n    return 2")
    (failure,) = run_of(repo).tests
    assert (failure.message.splitlines()[0], failure.raised_in) == ("assert 2 == 1", "test_a.py")
