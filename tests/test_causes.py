"""One cause gives one finding, and a finding's test and line status say only what is so."""

import json
import re
import subprocess

import pytest
from sandbox.test_node import INSTALL
from sandbox.test_node import pytestmark as needs_node
from witness.rewrites import only_these_rules

from support import demur, plain_python

RATE = "def get_rate(x):\n    return x * 2\n"
USERS = {
    path: text
    for name in ("bus", "car", "van")
    for path, text in (
        (f"{name}.py", f"from rates import get_rate\n\n\ndef {name}(x):\n    return get_rate(x) + 1\n"),
        (
            f"test_{name}.py",
            f"from {name} import {name}\n\n\ndef test_{name}():\n    assert {name}(1) == 3\n",
        ),
    )
}


def standing(outcome):
    return sorted(finding["rule"] for finding in outcome.findings())


def test_a_rename_that_leaves_three_callers(repo):
    outcome = repo.run({"rates.py": RATE, **USERS}, {"rates.py": RATE.replace("get_rate", "rate_for")})
    assert standing(outcome) == ["broken-reference", "failing-tests"]


def test_one_wrong_line_that_fails_three_files(repo):
    outcome = repo.run({"rates.py": RATE, **USERS}, {"rates.py": RATE.replace("2", "3")}, "--budget", "1")
    [finding] = outcome.findings("failing-tests")
    assert {place["path"] for place in (finding, *finding["related"])} >= {p for p in USERS if "test" in p}


def test_two_wrong_lines_are_two_findings(repo):
    head = {path: USERS[path].replace("+ 1", "- 1") for path in ("bus.py", "car.py")}
    outcome = repo.run({"rates.py": RATE, **USERS}, head, "--budget", "1")
    assert len(outcome.findings("failing-tests")) == 2


def test_a_line_of_two_statements_has_no_better_status_than_both(repo):
    test = "from ship import ship\n\n\ndef test_ship():\n    assert [ship(10), ship(100)] == [5, 0]\n"
    ship = "def ship(total):\n    if total >= 50: return 0\n    if total < 0: return -1\n    return 5\n"
    repo.commit(only_these_rules("surviving-mutant", "unreached-change"))
    repo.write({"ship.py": ship, "test_ship.py": test})
    [finding] = repo.check("--python", plain_python()).findings("unreached-change")
    assert "No test runs `return -1` on this changed line" in finding["message"]
    page = demur("check", repo.path, "--python", plain_python(), "--format", "html").out
    assert re.findall(r'class="row added (\w+)"><i></i><i>[23]<', page) == ["run", "run"]


@needs_node
@pytest.mark.parametrize("runner", ["vitest run", "mocha"])
def test_the_test_to_paste_is_for_the_projects_runner(repo, runner):
    head = 'import { it } from "vitest";\n' * ("vitest" in runner) + 'import { say } from "../say.js";\n'
    base = {
        "package.json": json.dumps({"type": "module", "scripts": {"test": runner}}),
        ".gitignore": "node_modules\n",
        "say.js": "export function say(n) {\n  console.log(n * 2);\n}\n",
        "test/old.test.js": head + 'it("runs", () => say(1));\n',
        **only_these_rules("behaviour-changed"),
    }
    (repo.path / "node_modules").symlink_to(INSTALL / "node_modules")
    wrong = {"say.js": base["say.js"].replace("* 2", "+ 2")}
    [finding] = repo.run(base, wrong, "--intent", "refactor").findings("behaviour-changed")
    repo.write({"test/old.test.js": finding["script"].replace('"./say', '"../say')})

    def status():
        return subprocess.run(["npm", "test"], cwd=repo.path, capture_output=True).returncode

    assert status() == 1
    repo.write({"say.js": base["say.js"]})
    assert status() == 0
