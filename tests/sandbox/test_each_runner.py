"""Each runner that the probe cannot enter, run for real: its results, its selection and its planted failure."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sandbox.projects import Answer, context_of, needs_isolation

from demur.change.tree import Blob
from demur.frameworks.results import Selection
from demur.frameworks.suite import Suite
from demur.gate.rules import failing_tests, never_red, unreached_change

INSTALL = Path(__file__).parents[1] / "node"
PYTEST_DJANGO = Path(__file__).parents[2] / ".bench/pytest-django"
USERS_ENVIRONMENT = dict(os.environ)


def needs(*programs):
    path = f"{INSTALL}/node_modules/.bin{os.pathsep}{os.environ['PATH']}"
    missing = [program for program in programs if not shutil.which(program, path=path)]
    return pytest.mark.skipif(bool(missing), reason=f"needs {missing}")


def outcomes(run):
    return {result.id: result.outcome for result in run.tests}


def javascript(script, header, passes="() => {}", **files):
    return {
        "package.json": json.dumps({"type": "module", "scripts": {"test": script}}),
        "a.test.js": f"""
            {header}
            test("holds", {passes});
            test("breaks", () => {{ throw new Error("seven is not eight"); }});
            test.skip("waits", () => {{}});
            """,
        "b.test.js": f'{header}\ntest("fails too", () => {{ throw new Error("no"); }});\n',
        "c.test.js": 'import "./absent.js";\n',
        **files,
    }


OWN_REPORTER = 'export default { test: { reporters: [["junit", { outputFile: "own.xml" }]] } };\n'
JAVASCRIPT = {
    "vitest": javascript("vitest --coverage.enabled=false --bail 1", 'import { test } from "vitest";', **{"vitest.config.js": OWN_REPORTER}),
    "mocha": javascript("mocha --bail -R dot --ui tdd '*.test.js'", ""),
    "ava": javascript("npx ava --fail-fast --tap", 'import test from "ava";', "(t) => t.pass()"),
    "bun": javascript("bun test --bail", 'import { test } from "bun:test";'),
    "node": javascript("node --test-reporter spec --test", 'import test from "node:test";'),
}  # fmt: skip


@pytest.mark.parametrize("name", [pytest.param(name, marks=needs("node", name)) for name in JAVASCRIPT])
def test_a_javascript_runner(name):
    with context_of(JAVASCRIPT[name], {"notes.txt": "x"}, root=INSTALL) as context:
        lab, head = context.experiments.lab, context.change.head
        run = lab.run(head, None, "")
        first = {"a.test.js::holds": "passed", "a.test.js::breaks": "failed", "a.test.js::waits": "skipped"}
        assert outcomes(run) == first | {"b.test.js::fails too": "failed", "c.test.js": "error"}, run
        assert "seven is not eight" in run.results["a.test.js::breaks"].message
        assert "absent.js" in run.results["c.test.js"].message
        part = lab.rerun(head, Selection(frozenset({"a.test.js"})), "")
        assert outcomes(part) == first
        assert lab.planted_failure_comes_through(head, run)


@needs("vitest", "tsc")
@needs_isolation
def test_vitest_checks_types_in_the_sandbox():
    options = {"strict": True, "skipLibCheck": True, "types": [], "lib": ["es5"]}
    base = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest run --typecheck.only"}}),
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["size.ts"]}),
        "size.ts": 'export const size: number = "large";\n',
        "size.test-d.ts": 'import { test } from "vitest";\ntest("has a size", () => {});\n',
    }
    with context_of(base, {"notes.txt": "x"}, root=INSTALL, isolation="required") as context:
        run = context.experiments.lab.run(context.change.head, None, "")
    assert "'string' is not assignable" in run.results["vitest run --typecheck.only"].message


@needs("vitest", "tsc")
@needs_isolation
def test_tests_of_types_are_left_out_of_the_run_that_finds_the_lines(monkeypatch):
    options = {"skipLibCheck": True, "types": [], "lib": ["es5"]}
    header = 'import { test } from "vitest";\nimport { size } from "./size";\n'
    source = "export function size(n: number) {\n  if (n > 9) {\n    return %s;\n  }\n  return %s;\n}\n"
    base = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": "vitest run --typecheck"}}),
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["size.ts"]}),
        "size.ts": source % (9, 1),
        "size.test.ts": header + 'test("small", () => { size(1); });\n',
        "size.test-d.ts": header + 'test("large", () => { size(10); });\n',
    }
    runs, run = [], Suite.run
    monkeypatch.setattr(Suite, "run", lambda *given, **named: runs.append(run(*given, **named)) or runs[-1])
    answer = Answer(unreached_change, base, {"size.ts": source % (8, 2)}, root=INSTALL)
    assert answer.only.line == 3
    assert [list(outcomes(each)) for each in runs] == [["size.test.ts::small"]]


GO = {
    "go.mod": "module example.invalid/post\n\ngo 1.20\n",
    "rate/rate.go": "package rate\n\nfunc Of(kilos int) int { return 2 * kilos }\n",
    "rate/rate_test.go": """
        package rate

        import "testing"

        func TestLight(t *testing.T) {}

        func TestHeavy(t *testing.T) {
            t.Run("nine kilos", func(t *testing.T) {
                if got := Of(9); got != 19 {
                    t.Errorf("it costs %d", got)
                }
            })
            t.Run("abroad", func(t *testing.T) { t.Skip() })
        }
        """,
    "zone/zone_test.go": "package zone\n\nvar near int = absent\n",
}


@needs("go")
def test_go(monkeypatch):
    cache = subprocess.check_output(["go", "env", "GOCACHE"], env=USERS_ENVIRONMENT, text=True).strip()
    monkeypatch.setenv("GOCACHE", cache)
    with context_of(GO, {"notes.txt": "x"}, test_cmd=("go test -vet=off ./...",)) as context:
        lab, head = context.experiments.lab, context.change.head
        run = lab.run(head, None, "")
        assert outcomes(run) == {
            "rate/rate_test.go::TestLight": "passed",
            "rate/rate_test.go::TestHeavy > nine_kilos": "failed",
            "rate/rate_test.go::TestHeavy > abroad": "skipped",
            "zone/zone_test.go": "error",
        }, run
        heavy = run.results["rate/rate_test.go::TestHeavy > nine_kilos"]
        assert (heavy.line, heavy.message) == (7, "rate_test.go:10: it costs 18")
        part = lab.rerun(head, Selection.of([run.results["rate/rate_test.go::TestLight"]]), "")
        assert list(outcomes(part)) == ["rate/rate_test.go::TestLight"]
        assert lab.planted_failure_comes_through(head, run)


def crate(rate="2 * kilos", heavy="#[test]"):
    return {
        "Cargo.toml": '[package]\nname = "post"\nversion = "0.1.0"\nedition = "2021"\n\n[lib]\ndoctest = false\n',
        "src/lib.rs": "pub mod rate;\n",
        "src/rate.rs": f"""
            pub fn of(kilos: u32) -> u32 {{ {rate} }}

            #[cfg(test)]
            mod tests {{
                #[test]
                fn light() {{ assert_eq!(super::of(2), 4); }}
                {heavy}
                fn heavy() {{ assert_eq!(super::of(9), 18); }}
            }}
            """,
    }


@needs("cargo")
@pytest.mark.parametrize(
    ("head", "message"),
    [
        (crate("kilos + kilos"), None),
        (crate("kilos * kilos"), "passed on the base and now fails"),
        (crate("kilos * kilos", heavy="#[test] #[ignore]"), "no longer runs, and fails if it is made to"),
    ],
)
def test_cargo(head, message):
    answer = Answer(failing_tests.RULE, crate(), head)
    if message:
        assert message in answer.only.message
        assert (answer.only.path, answer.only.line) == ("src/rate.rs", 8)
    else:
        assert (answer.status, answer.suite.passed) == ("passed", 2), answer


@needs("cargo")
def test_rust_source_that_holds_tests_is_still_taken_back_for_never_red():
    test = {"tests/free.rs": "#[test]\nfn nothing_is_free() { assert_eq!(post::rate::of(0), 1); }\n"}
    answer = Answer(never_red.RULE, crate(), crate("(2 * kilos).max(1)") | test, intent="fix")
    assert answer.status == "passed", answer


SITE = {
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line

        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "site_settings")
        execute_from_command_line(sys.argv)
        """,
    "site_settings.py": 'DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}\n',
}
WITH_A_DATABASE = """
    from django.db import connection
    from django.test import TestCase

    class Stock(TestCase):
        def test_counts(self):
            self.assertEqual(connection.cursor().execute("select 1").fetchone(), (1,))
    """
APP = {
    "site_settings.py": SITE["site_settings.py"],
    "tox.ini": "[testenv]\ncommands = coverage run -m django test --settings=site_settings {posargs}\n",
}


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (SITE, "python manage.py test"),
        (SITE | {"pytest.ini": "[pytest]\n"}, "python -m pytest"),
        (APP, "python -m django test --settings=site_settings"),
    ],
)
def test_django(files, command):
    if "pytest" in command:
        if not PYTEST_DJANGO.is_dir():
            pytest.skip("needs pytest-django, where .ci/run puts it")
        plugin = (path for path in PYTEST_DJANGO.rglob("*") if path.is_file())
        files = files | {str(path.relative_to(PYTEST_DJANGO)): Blob(path.read_bytes()) for path in plugin}
    files = files | {"test_stock.py": WITH_A_DATABASE}
    with context_of(files, {"notes.txt": "x"}, python=sys.executable) as context:
        run = context.experiments.lab.run(context.change.head, None, "")
    assert (run.commands, run.planted) == ((command,), True)
    assert [(test.name, test.outcome) for test in run.tests] == [("Stock.test_counts", "passed")], run
