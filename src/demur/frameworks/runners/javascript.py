"""What the JavaScript runners share."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Mapping
from typing import ClassVar

from demur.frameworks.calls import Call, call_of
from demur.frameworks.place import Place
from demur.frameworks.runner import PLANTED, Command, Runner

_WITH_CONTEXT = "async (t) => {"
_COVERAGE_TOOLS = ("c8", "nyc")
_COVERAGE_SETTINGS = re.compile(r"package\.json|\.(c8|nyc)rc.*|(vite(st)?|jest|nyc)\.config\..*|bunfig\.toml")
_COVERAGE_FLOOR = re.compile(rb"[Tt]hreshold|check-?[Cc]overage|--100\b")


class JavaScriptRunner(Runner):
    language = "typescript"
    #: A pattern for the file name of its program.
    program: ClassVar[str]
    #: The module that exports its `test`, for tests that do not use globals.
    module: ClassVar[str] = ""
    imported: ClassVar[str] = "{ test }"
    has_globals: ClassVar[bool] = True
    needs_packages: ClassVar[bool] = True

    def recognise(self, text: str) -> Call | None:
        return call_of(text, self.program)

    def line(self, call: Call, *, with_coverage: bool) -> str:
        """The call, made to run once, to the end, and to write its report."""
        raise NotImplementedError

    def adapt(self, text: str, place: Place) -> Command | None:
        call = self.recognise(text)
        if call is None:
            return None
        # Coverage is slow, and can fail a run only where there is a floor. Part of a suite never meets that.
        tool = next((at for at, word in enumerate(call.before) if word in _COVERAGE_TOOLS), None)
        starter = next((at for at, word in enumerate(call.before) if word in ("node", "tsx")), None)
        bare = call
        if tool is not None and (starter is None or starter > tool):
            bare = call._replace(before=call.before[:tool] + (call.before[starter:] if starter else ()))
        has_floor = (tool is not None or "coverage" in text) and _has_coverage_floor(text, place)
        return Command(text, self.line(call if has_floor else bare, with_coverage=has_floor), self, call=bare)

    def plant(self, path: str, text: bytes) -> Mapping[str, str]:
        test = f'("{PLANTED}", () => {{ throw new Error("planted"); }});\n'
        if not self.module or (self.has_globals and self.module.encode() not in text):
            return {path: f"(globalThis.it ?? globalThis.test){test}"}
        if re.search(rb"^import\b", text, re.MULTILINE):
            return {path: f'import {self.imported} from "{self.module}";\ntest{test}'}
        return {path: f'const {self.imported} = require("{self.module}");\ntest{test}'}

    def restate(self, script: str) -> str:
        """Return a test that was written for `node --test` as one that this runner collects."""
        if _WITH_CONTEXT in script:
            script = script.replace(_WITH_CONTEXT, "async () => {").replace("t.mock.", "mock.")
            script = 'import { mock } from "node:test";\n' + script.removesuffix("});\n")
            script += "  mock.reset();\n});\n"
        for template in ('import {} from "{}";\n', 'const {} = require("{}");\n'):
            own = template.format(self.imported, self.module) if self.module else ""
            script = script.replace(template.format("test", "node:test"), own)
        return script if self.module else script.replace("\ntest(", "\nit(")

    def beside_commonjs(self, script: str) -> str:
        """Return a restated test as one for code that has neither `import` nor `export`."""
        return script


def reporting(line: str) -> str:
    """Tell demur's own reporters, in `guest/probe/reporters`, where to write."""
    return f"export CI=true DEMUR_REPORT={{junit}} && {line}"


def only_in(paths: list[str], line: str) -> str:
    """Tell demur's own code in the runner to leave out the tests of all other files."""
    return f"export DEMUR_FILES={shlex.quote(json.dumps(paths))} && {line}"


def _has_coverage_floor(text: str, place: Place) -> bool:
    settings = (place.read(name) for name in place.files if _COVERAGE_SETTINGS.fullmatch(name))
    return any(map(_COVERAGE_FLOOR.search, (text.encode(), *settings)))
