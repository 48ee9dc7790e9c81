"""What the harness is told about a change."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from demur.engines.witness.targets import Survey, Target, is_private
from demur.engines.witness.units import Unit
from demur.model.project import Project

_MOST_TEST_FILES = 6
_MOST_LITERALS = 24
_HOLDERS = ("dict", "list", "set", "defaultdict", "deque", "Counter", "OrderedDict")


def _module_name(path: str, project: Project) -> str:
    return project.python_imports.dotted_name(path)


def _reference(unit: Unit, project: Project) -> str:
    return f"{_module_name(unit.module.path, project)}:{unit.name}"


class Plan:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self.references = {target: _reference(target.old, survey.base) for target in survey.targets}
        self._literals = self._literals_in_tests()

    def for_the_search(self) -> dict[str, Any]:
        survey = self._survey
        moves = {
            _reference(old, survey.base): _reference(new, survey.head) for old, new in survey.moves.items()
        }
        for edit in survey.edits:
            if edit.old and edit.new and edit.old.path != edit.new.path:
                old, new = _module_name(edit.old.path, survey.base), _module_name(edit.new.path, survey.head)
                moves[f"{old}:"] = f"{new}:"
        one_sided = [*survey.added, *survey.removed]
        one_sided += (unit for pair in survey.moves.items() if pair[0].name != pair[1].name for unit in pair)
        reworked = [*survey.changed, *survey.added, *survey.removed, *survey.moves]
        paths = {side.path for edit in survey.edits for side in (edit.old, edit.new) if side}
        return {
            "moves": moves,
            "instrumented": sorted(paths | {target.new.module.path for target in survey.targets}),
            "unpaired_classes": sorted({unit.short_name for unit in one_sided if unit.node.kind == "class"}),
            "changed_classes": sorted({part for unit in reworked for part in unit.name.split(".")}),
        }

    def import_roots(self) -> list[str]:
        """The folders from which the targets' modules have their names."""
        roots = {""}
        for target in self._survey.targets:
            for unit, project in ((target.old, self._survey.base), (target.new, self._survey.head)):
                parts = unit.module.path.removesuffix("/__init__.py").split("/")
                roots.add("/".join(parts[: -_module_name(unit.module.path, project).count(".") - 1]))
        return sorted(roots)

    def entry(self, target: Target) -> dict[str, Any]:
        reference = self.references[target]
        owner = (
            reference
            if target.old.node.kind == "class"
            else reference.rpartition(".")[0] * bool(target.old.owner)
        )
        return {
            "reference": reference,
            "owner": owner,
            "changed": target.changed,
            "private": target.private,
            "typed": target.typed,
            "is_async": "async def" in target.old.module.text,
            "through": sorted(self.references[callee] if callee else "" for callee in target.through),
            "spans": [
                (unit.module.path, node.line, node.end_line)
                for unit in target.causes
                for node in unit.nodes
                if node.kind == "function"
            ],
            "companions": [_reference(unit, self._survey.base) for unit in self._companions(target)],
            "changed_siblings": [
                name
                for other, name in self.references.items()
                if owner and name.startswith(f"{owner}.") and other is not target
            ],
            "literals": list(self._literals[target.old.short_name])[:_MOST_LITERALS],
        }

    def _companions(self, target: Target) -> list[Unit]:
        """Public functions that share a variable of the module with it, and so can show what it stored."""
        units = self._survey.units(target.old.module)
        if target.old.owner:
            return []
        shared = {name for name in target.old.mentions if name in units and _is_variable(units[name])}
        return [
            unit
            for unit in units.values()
            if unit.node.kind == "function" and not unit.owner and not shared.isdisjoint(unit.mentions)
            if unit is target.old or not is_private(unit, self._survey.base)
        ][:8]

    def _literals_in_tests(self) -> dict[str, dict[Any, None]]:
        base = self._survey.base
        names = {target.old.short_name for target in self._survey.targets}
        paths = [
            path
            for path in base.paths_mentioning([f"{n}(" for n in names if n[:2] != "__"], "python")
            if base.roles.of(path) == "test"
        ]
        found: dict[str, dict[Any, None]] = defaultdict(dict)
        for module in filter(None, map(base.module, paths[:_MOST_TEST_FILES])):
            for call in module.nodes("call"):
                if call.last_name in names:
                    constants = (
                        c
                        for part in (call, call.enclosing("function").decorators)
                        for c in part.find("constant")
                    )
                    found[call.last_name].update(
                        (c.value, None)
                        for c in constants
                        if type(c.value) in (str, int) and len(str(c.value)) < 200
                    )
        return found

    def for_recording(self, targets: list[Target]) -> dict[str, Any]:
        functions = defaultdict(list)
        for unit in dict.fromkeys(unit for target in targets for unit in self._called_with(target)):
            for node in unit.nodes:
                first = min(part.line for part in (node, *node.decorators))
                if node.kind == "function":
                    functions[unit.module.path].append(
                        (node.value, first, node.end_line, _reference(unit, self._survey.base))
                    )
        return {"functions": functions, "classes": [self.entry(target)["owner"] for target in targets]}

    def _called_with(self, target: Target) -> Iterator[Unit]:
        yield from (target.old, *self._companions(target))
        owner = target.old.name if target.old.node.kind == "class" else target.old.owner
        for unit in self._survey.units(target.old.module).values():
            if owner and unit.owner == owner and unit.node.kind == "function":
                yield unit


def _is_variable(unit: Unit) -> bool:
    """It starts empty, or a function assigns to it."""
    source = unit.node.source
    is_empty = source.kind in ("dict", "sequence") and not source.children
    declared = (name.value for statement in unit.module.nodes("global") for name in statement)
    return unit.node.kind == "assign" and (is_empty or source.last_name in _HOLDERS or unit.name in declared)
