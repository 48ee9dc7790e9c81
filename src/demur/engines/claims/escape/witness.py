"""Show a leak by running a script in the sandbox."""

from __future__ import annotations

import json
import os
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from demur.change.model import Change
from demur.core.errors import Inconclusive
from demur.core.settings import Settings
from demur.engines.claims.escape.leaks import Leak, Survey
from demur.model.codebase import Codebase, Target
from demur.model.visibility import is_private
from demur.syntax.module import Module
from demur.syntax.node import Node

if TYPE_CHECKING:
    from demur.sandbox.scratch import Scratch
    from demur.sandbox.workspace import Workspace

_ATTEMPTS, _SEARCH_SECONDS, _TIMEOUT_SECONDS = 600, 4, 60
_MOST_TEST_FILES, _MOST_EXAMPLES, _MOST_LEADS = 6, 8, 8


class Witnesses:
    """One copy of the head serves every claim. Close it after use."""

    def __init__(self, change: Change, settings: Settings) -> None:
        self._change, self._settings = change, settings
        self.notes: list[str] = []

    @cached_property
    def scratch(self) -> Scratch:
        from demur.sandbox.scratch import Scratch

        return Scratch(self._change, self._settings)

    @cached_property
    def _workspace(self) -> Workspace:
        workspace = self.scratch.workspace(self._change.head)
        for command in self._settings.setup_cmd:
            if (done := self.scratch.run(workspace, command)).status != 0:
                self.notes.append(f"setup-cmd `{command}` {done.ending}: {done.tail(1)}")
        self.scratch.settings = replace(self._settings, timeout=min(self._settings.timeout, _TIMEOUT_SECONDS))
        self.notes += self.scratch.notes
        return workspace

    def close(self) -> None:
        if "scratch" in vars(self):
            self.scratch.close()

    def find(self, code: Codebase, target: Target, survey: Survey) -> str | None:
        """A script that ran to its end, by itself in a new process."""
        try:
            return self._find(code, target, survey)
        except Inconclusive as obstacle:
            self.notes.append(f"No witness could be sought for `{target.name}`: {obstacle}.")
            return None

    def _find(self, code: Codebase, target: Target, survey: Survey) -> str | None:
        from demur.sandbox.scripts import run_guest, run_script

        scratch, workspace = self.scratch, self._workspace
        script = scratch.tools / f"witness_{scratch.fresh_name()}.py"
        depth = code.module_name(target.path).count(".") + 1 + target.path.endswith("__init__.py")
        top = workspace.location.joinpath(*target.path.split("/")[:-depth])
        variables = {
            "PYTHONPATH": os.pathsep.join(
                map(str, dict.fromkeys([scratch.tools / "probe", top, workspace.location]))
            )
        }
        plan = _plan(code, target, survey)
        done, found = run_guest(scratch, workspace, "leaks.search", plan, variables)
        if done.status != 0:
            raise Inconclusive(f"the search {done.ending} ({done.tail(1)})")
        if not found:
            return None
        script.write_bytes(found)
        done, _ = run_script(scratch, workspace, [str(script)], variables=variables)
        return found.decode(errors="replace") if done.status == 0 else None


def _plan(code: Codebase, target: Target, survey: Survey) -> dict[str, Any]:
    leaks = sorted(survey.leaks, key=lambda leak: (leak.doubt is not None, leak.is_kept))
    leads = list({json.dumps(lead): lead for leak in leaks if (lead := _lead(code, target, leak))}.values())
    del leads[_MOST_LEADS:]
    owner, attribute = target.owner, target.word
    if owner and attribute.startswith("__") and not attribute.endswith("__"):
        attribute = f"_{owner.node.value.lstrip('_')}{attribute}"
    writers = [name for name in survey.writers if name not in ("", "__init__") and not is_private(name)]
    home = owner.node if owner else code.module(target.path).root
    keys = dict.fromkeys(node.index.value for node in home.find("subscript") if node.index.is_string)
    called = {*writers, *(lead[part] for lead in leads for part in ("entry", "class"))}
    examples = _Examples(code, called)
    if owner:
        examples.gather(owner.node.value)
    return {
        "attribute": attribute,
        "is_per_object": target.node.kind != "assign",
        "deepest": survey.deepest,
        "leads": leads,
        "writers": writers,
        "keys": list(keys)[:8],
        "examples": examples.calls,
        "imports": examples.imports,
        "attempts": _ATTEMPTS if leads else 0,
        "seconds": _SEARCH_SECONDS,
    }


def _lead(code: Codebase, target: Target, leak: Leak) -> dict[str, Any] | None:
    if is_private(leak.entry):
        return None
    return {
        "module": code.module_name(leak.owner.path if leak.owner else target.path),
        "class": leak.owner.name if leak.owner else "",
        "entry": leak.entry if leak.entry.isidentifier() else "",
        "kept": leak.is_kept,
        "raises": "is raised" in leak.evidence.message,
    }


class _Examples:
    """The calls in the tests whose arguments can be written out again."""

    def __init__(self, code: Codebase, names: set[str]) -> None:
        self.code, self.names = code, names
        self.calls: dict[str, list[list[tuple[str, str]]]] = {}
        self.imports: dict[str, str] = {}

    def gather(self, class_name: str) -> None:
        paths = list(
            filter(self.code.project.roles.belongs_to_tests, self.code.paths_with(class_name, "", "python"))
        )
        for module in map(self.code.module, paths[:_MOST_TEST_FILES]):
            for call in module.nodes("call"):
                if call.callee.last_name not in self.names:
                    continue
                known = self.calls.setdefault(call.callee.last_name, [])
                pairs = [self._argument(module, argument) for argument in call.arguments]
                if len(known) < _MOST_EXAMPLES and all(text for _, text in pairs) and pairs not in known:
                    known.append(pairs)

    def _argument(self, module: Module, argument: Node) -> tuple[str, str]:
        is_keyword = argument.kind == "keyword"
        given = argument.source if is_keyword else argument
        label = f"{argument.value}=" if is_keyword else given.dotted if given.kind == "name" else ""
        value = module.follow(given)
        for name in value.find("name"):
            symbol = self.code.names.resolve(module, name)
            if (
                symbol
                and symbol.name == name.value
                and not self.code.project.roles.belongs_to_tests(symbol.path)
            ):
                self.imports[name.value] = f"from {self.code.module_name(symbol.path)} import {name.value}"
            elif module.lookup(name):
                return label, ""
        return label, "" if value.kind == "spread" else module.source_of(value)
