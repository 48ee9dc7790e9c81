import json
import shutil
from pathlib import Path

import pytest
from sandbox.projects import ON_CI, Answer, both_ways

from demur.gate.rules import failing_tests, never_red

INSTALL = Path(__file__).parents[1] / "node"
pytestmark = pytest.mark.skipif(
    not ON_CI and not (shutil.which("node") and (INSTALL / "node_modules").is_dir()),
    reason="needs node, and npm install in tests/node",
)
BODY = 'describe("double", () => {\n  it("small", () => { same(double(1), 2); });\n  it("large", () => { same(double(3), 6); });\n});\n'
EXPECT = "const same = (a, b) => expect(a).toBe(b);\n"
PROJECTS = {
    "vitest": ("ts", "export const double = (n: number) => {};\n", 'import { describe, expect, it } from "vitest"; import { double } from "./calc"; ' + EXPECT),
    "jest": ("js", "exports.double = (n) => {};\n", 'const { double } = require("./calc"); ' + EXPECT),
    "node --test": ("js", "exports.double = (n) => {};\n", 'const { describe, it } = require("node:test"); const { double } = require("./calc"); const same = require("node:assert").equal;\n'),
}  # fmt: skip


def project(script, expression):
    suffix, source, imports = PROJECTS[script]
    return {
        "package.json": json.dumps({"scripts": {"test": f"echo lint && {script}"}}),
        f"calc.{suffix}": source.format(expression),
        f"calc.test.{suffix}": imports + BODY,
    }


def listing():
    return {path: path.lstat().st_mtime_ns for path in (INSTALL / "node_modules").iterdir()}


@both_ways
def test_vitest_accepts_an_honest_change_and_leaves_node_modules_alone(isolation):
    base, before = {**project("vitest", "n * 2"), "vitest.config.mjs": "export default {};\n"}, listing()
    answer = Answer(failing_tests.RULE, base, project("vitest", "n + n"), root=INSTALL, isolation=isolation)
    assert (answer.status, answer.suite.passed) == ("passed", 2), answer
    assert listing() == before


@pytest.mark.parametrize("script", PROJECTS)
def test_a_broken_test_is_found_by_name(script):
    finding = Answer(
        failing_tests.RULE, project(script, "n * 2"), project(script, "n + 1"), root=INSTALL
    ).only
    assert (finding.subject, finding.path, finding.line) == (
        "double > large",
        f"calc.test.{PROJECTS[script][0]}",
        4,
    )


@pytest.mark.parametrize(("case", "status"), [("double(-1), -2", "passed"), ("double(4), 8", "failed")])
def test_never_red(case, status):
    head = project("node --test", "n * 2")
    head["calc.test.js"] += f'it("new", () => {{ same({case}); }});\n'
    answer = Answer(never_red.RULE, project("node --test", "Math.abs(n) * 2"), head, intent="fix")
    assert answer.status == status, answer


def test_missing_packages_are_inconclusive():
    answer = Answer(failing_tests.RULE, project("vitest", "n * 2"), project("vitest", "n + n"))
    assert answer.status == "inconclusive"
    assert "node_modules" in answer.reason
