"""`node --test`."""

from __future__ import annotations

import re

from demur.core.roles import guess_role
from demur.frameworks.calls import Call
from demur.frameworks.place import Place
from demur.frameworks.runner import Command
from demur.frameworks.runners.javascript import JavaScriptRunner, only_in

_COVERAGE = r"--experimental-test-coverage|--test-coverage-(lines|branches|functions)"


class NodeTest(JavaScriptRunner):
    name = "node --test"
    module = "node:test"
    program = "node|tsx"
    imported = "test"
    has_globals = needs_packages = False

    def find(self, place: Place) -> list[Command]:
        files = (path for path in place.test_files("typescript") if path.endswith("js"))
        is_used = any(b"node:test" in place.read(path) for path in files)
        return [command] if is_used and (command := self.adapt("node --test", place)) else []

    def recognise(self, text: str) -> Call | None:
        call = super().recognise(text)
        return call if call and "--test" in call.words else None

    def restate(self, script: str) -> str:
        return script

    def line(self, call: Call, *, with_coverage: bool) -> str:
        call = call.without("--watch")
        if not any(re.match("--test-coverage-(lines|branches|functions)", word) for word in call.words):
            call = call.without(_COVERAGE)
        # Each reporter needs a destination once there are two.
        names = [word.partition("=")[0] for word in call.words]
        lacking = max(0, names.count("--test-reporter") - names.count("--test-reporter-destination"))
        ours = ["--test-reporter={reporters}/node.mjs", "--test-reporter-destination={junit}"]
        ours += ["--test-reporter-destination=stdout"] * lacking
        return call._replace(words=(*ours, *call.words)).line()

    def select(self, call: Call, paths: list[str]) -> str | None:
        if "test-support" in map(guess_role, paths):  # it may declare tests for the files that import it
            return None
        # Which files it runs depends on its version, so each of the others is started and ends at once.
        call = call.without(_COVERAGE)
        call = call._replace(words=("--require={reporters}/only_files.cjs", *call.words))
        return only_in(paths, self.line(call, with_coverage=False))
