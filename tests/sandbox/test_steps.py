"""The steps of a test script run where their results or their products are needed, and nowhere else."""

import json
import shutil

import pytest
from sandbox.projects import Answer

from demur.change.tree import Blob
from demur.frameworks.runner import Step
from demur.gate.rules import failing_tests
from demur.sandbox.scratch import Scratch

needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs Node")
PROJECT = {
    "package.json": json.dumps({"scripts": {"test": "tools/eslint . && sh build.sh && node --test"}}),
    # It objects to what the build leaves, and so must keep its turn.
    "tools/eslint": Blob(b"#!/bin/sh\n! grep -H var fare.js && ! test -e rate.json\n", "100755"),
    "build.sh": "echo 2 > rate.json\n",
    "fare.js": 'exports.fare = (zone) => require("./rate.json") * zone;\n',
    "fare.test.js": """
        const test = require("node:test");
        test("fare", () => require("node:assert").equal(require("./fare").fare(3), 6));
        """,
}


@pytest.fixture
def started(monkeypatch):
    lines, run = [], Scratch.run

    def noting(scratch, workspace, line, *rest, **named):
        lines.append(line)
        return run(scratch, workspace, line, *rest, **named)

    monkeypatch.setattr(Scratch, "run", noting)
    return lambda word: sum(word in line for line in lines)


@needs_node
@pytest.mark.parametrize(("edit", "status"), [("zone * 1;", "passed"), ("1;", "failed")])
def test_a_copy_for_a_few_tests_is_built_and_not_linted(started, edit, status):
    answer = Answer(failing_tests, PROJECT, {"fare.js": PROJECT["fare.js"].replace("zone;", edit)})
    assert answer.status == status, answer
    assert (started("eslint"), started("build.sh")) == (1, 2)


@needs_node
def test_a_new_complaint_rejects_without_retries_of_the_tests(started):
    answer = Answer(failing_tests, PROJECT, {"fare.js": PROJECT["fare.js"] + "var spare;\n"})
    assert "`tools/eslint .` passed on the base and now fails" in answer.only.message
    assert (started("eslint"), started("--test")) == (2, 2)


@pytest.mark.parametrize(
    "text", ["npx eslint .", "prettier -c src", "cd web && tsc --noEmit", "ruff check ."]
)
def test_a_linter(text):
    assert Step(text).is_a_linter


@pytest.mark.parametrize(
    "text",
    [
        "tsc",
        "tsc --noEmit false",
        "eslint --fix .",
        "prettier -l -w .",
        "eslint . > log",
        "node gen.js eslint",
    ],
)
def test_a_step_that_may_write_is_no_linter(text):
    assert not Step(text).is_a_linter
