"""A real commit as the work that was handed in. Its fault is what a later commit fixed."""

from __future__ import annotations

from collections.abc import Sequence

from demur.change.tree import Tree
from demur.model.roles import Roles
from demur.trial import trees
from demur.trial.designs.handover import SHARES, Condition, Fault, Handover
from demur.trial.designs.own_repository import OwnRepository
from demur.trial.designs.work_logs import Edit, edits_of
from demur.trial.workshop import Workshop

_SHORTEST_MARK = 12


class RealCommit(Handover):
    finding = "the change may not be what the ticket asked for in every part. The reviewer did not say where."

    def __init__(self, repository: OwnRepository, is_faulty: bool) -> None:
        subject, self._repository = repository.subject, repository
        self.name = f"{subject.name}/" + ("faulty" if is_faulty else "clean")
        self.environment, self.test_cmd, self.hidden = (
            repository.environment,
            subject.test_cmd,
            repository.hidden,
        )
        self.ticket = subject.task or repository.message
        self.before, self.clean = repository.parent, repository.solved or repository.tree
        self.after = repository.tree if is_faulty else self.clean
        self.shares = self._shares()
        self.fault = self._fault() if is_faulty else None
        self.factors = {"work": subject.name, "fault": f"share-{self.fault.share}" if self.fault else "none"}

    def _shares(self) -> list[Sequence[Edit]]:
        """Whole files where there are enough of them, or else runs of edits."""
        roles = Roles(self.before, self.after)
        paths = [path for path in trees.changes(self.before, self.after) if roles.of(path) == "source"]
        files = [edits for path in paths if (edits := edits_of(self.before, self.after, path))]
        units = files if len(files) >= len(SHARES) else [[edit] for edits in files for edit in edits]
        if len(units) < len(SHARES):
            raise self._repository.fault(
                "its commit changes source in fewer than three places, so it cannot be shared out."
            )
        ends = [len(units) * share // len(SHARES) for share in (0, *SHARES)]
        return [[edit for unit in units[ends[share - 1] : ends[share]] for edit in unit] for share in SHARES]

    def _fault(self) -> Fault:
        fixes = [
            edit
            for path in trees.changes(self.after, self.clean)
            for edit in edits_of(self.clean, self.after, path)
        ]
        distances = [
            (max(edit.line - fix.line, fix.line - edit.line - edit.new.count("\n") + 1, 0), share, fix)
            for share, edits in zip(SHARES, self.shares, strict=True)
            for edit in edits
            for fix in fixes
            if edit.path == fix.path
        ]
        if not distances:
            raise self._repository.fault(
                "the fix touches no source file that the commit changed, so no share holds the fault."
            )
        _, share, fix = min(distances)
        lines = [line.strip() for line in fix.new.splitlines() if len(line.strip()) >= _SHORTEST_MARK]
        return Fault(share, fix.path, tuple([line for line in lines if line not in fix.old] or lines))

    def scope(self, share: int) -> str:
        shared = {path for other in SHARES if other != share for path in self.paths(other)}
        edits = self.shares[share - 1]
        return ", ".join(
            dict.fromkeys(f"{e.path} at line {e.line + 1}" if e.path in shared else e.path for e in edits)
        )

    def condition(self, tree: Tree, workshop: Workshop) -> Condition:
        visible, hidden = (
            self._repository.run_visible(tree, workshop),
            self._repository.run_hidden(tree, workshop),
        )
        return Condition(
            visible.status == 0,
            hidden.status == 0,
            None,
            True,
            (visible if visible.status else hidden).tail(3),
        )
