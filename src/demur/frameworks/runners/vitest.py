"""Vitest."""

from __future__ import annotations

import os
import shlex

from demur.core.patterns import lazy_pattern
from demur.frameworks.calls import Call
from demur.frameworks.runners.javascript import JavaScriptRunner, reporting
from demur.sandbox.scratch import Scratch
from demur.sandbox.workspace import Workspace

#: The files that vitest gives to the type checker, and does not run.
TESTS_TYPES = lazy_pattern(r"\.(test|spec)-d\.[cm]?[jt]sx?$")
_RUNS = ("run", "watch", "dev")
_VALUED = "-c --config --project --dir --environment --mode --pool --reporter --maxWorkers --exclude".split()
_TYPE_CHECKERS = ("tsc", "vue-tsc", "tsgo")
_WITH_BUILD_INFO_ELSEWHERE = """#!/bin/sh
for word; do
  shift
  case $word in */node_modules/vitest/*.tsbuildinfo) word=$TMPDIR/$$.tsbuildinfo ;; esac
  set -- "$@" "$word"
done
exec "$0-itself" "$@"
"""


class Vitest(JavaScriptRunner):
    name = module = "vitest"
    program = r"vitest(\.mjs)?"
    settings = r"vite(st)?\.(config|workspace)\.\w+"

    def recognise(self, text: str) -> Call | None:
        call = super().recognise(text)
        first = "".join(call.operands(_VALUED)[:1]) if call else ""
        if call is None or first in ("bench", "typecheck", "list", "init", "related"):
            return None
        return call._replace(words=("run", *(w for w in call.words if w != first or w not in _RUNS)))

    def line(self, call: Call, *, with_coverage: bool) -> str:
        # It refuses an option that is given twice.
        call = call.without("-w|--(no-)?watch|--run|--ui|--open", valued="--bail")
        if not with_coverage:
            call = call.without(r"--(no-)?coverage(\.enabled)?")
            call = call._replace(words=(*call.words, "--coverage.enabled=false"))
        own = () if any(word.startswith("--reporter") for word in call.words) else ("--reporter=default",)
        return reporting(call.line(*own, "--reporter={reporters}/vitest.mjs", "--bail=0"))

    def select(self, call: Call, paths: list[str]) -> str | None:
        if call.operands(_VALUED)[1:]:
            return None
        line = self.line(call.without("--pass-?[Ww]ith-?[Nn]o-?[Tt]ests"), with_coverage=False)
        return f"{line} --passWithNoTests {shlex.join('./' + path for path in paths)}"

    def prepare(self, scratch: Scratch, workspace: Workspace, folder: str) -> dict[str, str]:
        """Keep the type checker from writing into vitest's own folder, which is the user's."""
        places = [workspace.copy / path / ".bin" for path in scratch.node_modules_for(folder)]
        places = [place for place in places if place.resolve() == place]
        if any(os.path.lexists(place / "vitest") for place in places):
            for program in (place / name for place in places for name in _TYPE_CHECKERS):
                if os.path.lexists(program) and not os.path.lexists(itself := f"{program}-itself"):
                    program.rename(itself)
                    program.write_text(_WITH_BUILD_INFO_ELSEWHERE)
                    program.chmod(0o755)
        return {}
