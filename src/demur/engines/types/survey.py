"""The type errors that a change adds, from every checker that can be asked."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from demur.change.model import Change
from demur.core import globs
from demur.core.errors import Inconclusive, MissingContent, Skipped, explained
from demur.core.settings import Settings
from demur.engines.types.affected import affected_files
from demur.engines.types.diagnostics import Diagnostic, Fault, added
from demur.engines.types.scripts import misfit_calls
from demur.model.edits import Edits
from demur.model.python_version import oldest_python

if TYPE_CHECKING:
    from demur.engines.runs.lab import Lab
    from demur.engines.types.shipped import Ty

_OLDEST = (3, 9)
_LEVELS = ("absent", "error", "warning")


class Survey:
    """`lab` is None where none of the project's code may run."""

    def __init__(
        self, change: Change, settings: Settings, edits: Edits, lab: Callable[[], Lab] | None
    ) -> None:
        self._change, self._settings, self._edits = change, settings, edits
        self.examined: Counter[str] = Counter()
        #: Why a checker gave no answer. It is `Inconclusive` only for one that the project chose.
        self.gaps: list[Skipped | Inconclusive] = []
        own: list[Fault] = []
        try:
            own += self._own(lab()) if lab and edits.all else ()
        except Inconclusive as gap:  # nothing can run, as the rules that run the tests will say
            self.gaps.append(Skipped(str(gap)))
        # The project's own checker decides what is worth a warning.
        has_own = any(not what.startswith("tsc") for what in self.examined)
        found = [*(f for f in self._shipped() if f.level != "warning" or not has_own), *own]
        checked = {fault.at[:2] for fault in own}
        found += (fault for fault in misfit_calls(edits) if fault.at[:2] not in checked)
        found.sort(key=lambda fault: _LEVELS.index(fault.level))
        checkers = {fault.at[:2]: (fault.checker, fault.level) for fault in reversed(found)}
        #: On each line, the gravest that one checker gives.
        self.faults = [
            fault
            for fault in dict.fromkeys(found)
            if checkers[fault.at[:2]] == (fault.checker, fault.level)
            and not globs.matches(fault.at.path, settings.exclude)
        ]

    def _own(self, lab: Lab) -> Iterator[Fault]:
        from demur.engines.types.own import OwnCheckers

        checkers = OwnCheckers(lab, self._edits)
        for job in checkers.jobs():
            try:
                is_a_step = checkers.is_a_step(job)
                yield from () if is_a_step else checkers.faults(job)
                self.examined[
                    f"{job.name} steps of the test command" if is_a_step else f"{job.name} runs"
                ] += 1
            except Inconclusive as gap:
                self.gaps.append(gap)

    def _shipped(self) -> Iterator[Fault]:
        if not (paths := affected_files(self._edits)):
            return
        from demur.engines.types.shipped import Ty
        from demur.model.monorepo import Monorepo

        monorepo = Monorepo(self._change.head)
        by_project: dict[str, list[str]] = {}
        for path in paths:
            by_project.setdefault(monorepo.project_of(path).folder, []).append(path)
        for folder, inside in by_project.items():
            ty = Ty(self._change, self._settings, folder, monorepo.import_roots(folder))
            try:
                yield from self._sifted(ty, inside)
                self.examined["files that ty read"] += len(inside)
            except (Skipped, MissingContent, OSError) as gap:
                self.gaps.append(Skipped(f"Python's types were not checked: {explained(gap) or gap}"))

    def _sifted(self, ty: Ty, paths: list[str]) -> Iterator[Fault]:
        edits, base, head = self._edits, self._change.base, self._change.head
        if not (new := ty.errors(head, paths)):
            return
        # Code may have moved here from any file that lost lines.
        before = {edit.old.path for edit in edits.all if edit.old and edit.removed_lines}
        renamed = {file.new_path: file.old_path for file in edits.files}
        before |= {old for each in new if (old := renamed.get(each.path, each.path))}
        errors = added(ty.errors(base, sorted(path for path in before if path.endswith(".py"))), new, edits)

        @cache
        def standard() -> set[tuple[str, int, int, str]]:
            version = max(_OLDEST, oldest_python(edits.head, paths[0]) or _OLDEST)
            places = sorted({each.path for each in errors})
            return {each[:4] for each in ty.errors(head, places, version, alone=True)}

        def is_standard(error: Diagnostic) -> bool:
            return error[:4] in standard()

        if errors:
            from demur.engines.types.sifting import Sieve

            unions = cache(lambda: ty.union_calls(head, sorted({each.path for each in errors})))
            yield from filter(None, map(Sieve(edits, ty.packages, is_standard, unions).fault, errors))
