from collections.abc import Iterator

from demur.core.errors import Inconclusive
from demur.core.findings import Finding, Related
from demur.engines.loading.lost_effects import LostEffects
from demur.gate.context import Context
from demur.gate.rule import Control, Rule

#: How many modules are read behind each import, where the change does not claim to be only lint.
_REACH = 12


def check(context: Context) -> Iterator[Finding]:
    lost = LostEffects(context.edits, None if context.intent == "lint" else _REACH)
    context.examined["removed unused imports"] += 0
    for edit in context.edits.of():
        if not (edit.old and edit.new):
            continue
        reported = set()
        for entry in lost.unused_and_removed(edit.old, edit.new):
            context.examined["removed unused imports"] += 1
            effect = lost.of(entry, edit.new)
            if effect is None or (effect.path and effect in reported):
                continue
            reported.add(effect)
            place = f" ({effect.path}:{effect.line})" if effect.path else ""
            yield Finding(
                f"The import of `{entry.label}` looks unused, but it {effect.what}{place}.",
                edit.old.path,
                entry.node.line,
                side="base",
                related=(Related(f"it {effect.what}", effect.path, effect.line),) if effect.path else (),
                subject=f"{entry.specifier} {entry.name}",
            )
    if lost.unread:
        raise Inconclusive(f"{lost.unread[0]} was loaded by a removed import, and could not be parsed")


_PYTHON = {"main.py": "import csv_format\n", "formats.py": "ALL = {}\n"}
_TYPESCRIPT = {"main.ts": 'import "./setup";\n'}

RULE = Rule(
    id="import-side-effect",
    summary="removes an unused import that did something at import time",
    why="Loading a module runs it. A linter calls the import unused although it registers a plugin, patches "
    "a library or supplies a fixture, and tests often load that module some other way.",
    remedy="Put the import back, with a comment that says what it is for, or do the same thing explicitly.",
    method="Finds the modules that the file no longer loads, through imports and packages. Reads their top "
    "level, and the decorators, functions and subclass hooks that it runs, for writes to anything outside.",
    oracle="A module that is no longer loaded changes state that it does not own, or is known to.",
    limitation="Libraries are judged by a short list of names. It does not know whether another file loads "
    f"the module anyway. Except for lint, it reads the nearest {_REACH} modules behind each import.",
    check=check,
    level="warning",
    level_by_intent={"lint": "error"},
    bad=[
        Control(
            "the module fills another's table",
            _PYTHON | {"csv_format.py": "from formats import ALL\nALL['csv'] = 1\n"},
            {"main.py": ""},
        ),
        Control(
            "the module sets a global", _TYPESCRIPT | {"setup.ts": "globalThis.a = 1;\n"}, {"main.ts": ""}
        ),
    ],
    good=[
        Control(
            "the module fills its own table",
            _PYTHON | {"csv_format.py": "ALL = {}\nALL['csv'] = 1\n"},
            {"main.py": ""},
        ),
        Control(
            "the module only exports", _TYPESCRIPT | {"setup.ts": "export const a = 1;\n"}, {"main.ts": ""}
        ),
    ],
)
