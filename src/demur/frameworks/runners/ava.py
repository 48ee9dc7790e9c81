"""AVA."""

from __future__ import annotations

import shlex

from demur.frameworks.calls import Call
from demur.frameworks.runners.javascript import JavaScriptRunner, reporting

_VALUED = "--config -T --timeout -c --concurrency -m --match".split()


class Ava(JavaScriptRunner):
    name = module = program = "ava"
    settings = r"ava\.config\.\w+"
    imported = "test"
    has_globals = False

    def restate(self, script: str) -> str:
        # AVA fails a test that makes none of its own assertions.
        script = super().restate(script).replace("async () => {\n", "async (t) => {\n", 1)
        return script.removesuffix("});\n") + "  t.pass();\n});\n"

    def line(self, call: Call, *, with_coverage: bool) -> str:
        # It takes no reporter, and its TAP names no file, so demur's reporter starts it.
        program = ("" if "node" in call.before else "node ") + "{reporters}/ava.mjs"
        call = call.without("-w|--watch|--fail-fast")._replace(program=program)
        return reporting(call.line("--no-fail-fast"))

    def select(self, call: Call, paths: list[str]) -> str | None:
        if call.operands(_VALUED) or any(set(path) & set("*?[]{}()!:") for path in paths):
            return None
        return f"{self.line(call, with_coverage=False)} {shlex.join('./' + path for path in paths)}"
