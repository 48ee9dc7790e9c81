"""Jest, and the tools that hand their arguments to it."""

from __future__ import annotations

import re
import shlex

from demur.frameworks.calls import Call, call_of
from demur.frameworks.runners.javascript import JavaScriptRunner

_VALUED = "-c --config --env -w --maxWorkers --testTimeout --reporters --selectProjects".split()


class Jest(JavaScriptRunner):
    name = "jest"
    module = "@jest/globals"
    program = r"jest(\.js)?"
    settings = r"jest\.config\.\w+"

    def recognise(self, text: str) -> Call | None:
        call = call_of(text, "react-scripts|craco|react-app-rewired")
        if call and call.words[:1] == ("test",):
            return call._replace(program=f"{call.program} test", words=call.words[1:])
        return super().recognise(text)

    def restate(self, script: str) -> str:
        # ts-jest refuses an import that ends in `.ts`.
        return re.sub(r'(?m)^(import .*)\.tsx?";$', r'\1";', super().restate(script))

    def line(self, call: Call, *, with_coverage: bool) -> str:
        call = call.without(r"--watch(All)?|--ci|--json|-b|--bail", valued="--outputFile")
        if not with_coverage:
            call = call.without("--(no-)?coverage|--collectCoverage")
        coverage = () if with_coverage else ("--coverage=false",)
        return "export CI=true && " + call.line("--ci --bail=0", *coverage, "--json --outputFile={junit}")

    def select(self, call: Call, paths: list[str]) -> str | None:
        if call.operands(_VALUED) or any(word.startswith("--testPathPattern") for word in call.words):
            return None
        line = self.line(call.without("--passWithNoTests"), with_coverage=False)
        return f"{line} --passWithNoTests --runTestsByPath {shlex.join('./' + path for path in paths)}"
