"""Jest, and the tools that hand their arguments to it."""

from __future__ import annotations

import re
import shlex

from demur.frameworks.calls import Call, call_of
from demur.frameworks.runners.javascript import JavaScriptRunner

_VALUED = "-c --config --env -w --maxWorkers --testTimeout --reporters --selectProjects".split()
_ARGUMENT = r'((?:"(?:\\.|[^"\\])*"|[^,"\n])+)'
#: Under ts-jest, `node:assert` needs types that a project may lack. Nor does it take an import of `.ts`.
_OWN_WORDS = {
    r"^import assert .*\n": "",
    r'^import test from "node:test"': 'import { expect, test } from "@jest/globals"',
    r'^(import .*)\.tsx?";$': r'\1";',
    rf"^  assert\.deepEqual\({_ARGUMENT}, ": r"  expect(\1).toStrictEqual(",
    rf"^  assert\.equal\({_ARGUMENT}, ": r"  expect(\1).toBe(",
    r"^  assert\.ok\((.*)\);$": r"  expect(\1).toBe(true);",
    r"^  await assert\.rejects\((.*), \(error\) => error\?\.constructor\.name === ": (
        r'  await expect((\1)()).rejects.toHaveProperty("constructor.name", '
    ),
    r"(?s)test \}(.*)async \(t\)(.*)t\.mock\.method(.*)c\.arguments(.*)\}\);\n": (
        r"jest, test }\1async ()\2jest.spyOn\3c\4  log.mockRestore();\n});\n"
    ),
}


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
        for pattern, words in _OWN_WORDS.items():
            script = re.sub(pattern, words, script, flags=re.MULTILINE)
        return script

    def beside_commonjs(self, script: str) -> str:
        """Without Babel, jest cannot read `import`. Each such file is given `jest` already."""
        script = re.sub(r'(?m)^(const \S+ = )\(await import(\(".*"\))\)\.default', r"\1require\2", script)
        return re.sub(
            r'(?m)^import (.*) from (".*");$',
            lambda line: f"const {line[1].replace(' as ', ': ')} = require({line[2]});",
            script.replace("{ expect, jest, test }", "{ expect, test }"),
        )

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
