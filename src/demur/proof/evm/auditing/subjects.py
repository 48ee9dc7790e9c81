"""The functions that claims are about."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from demur.proof.evm.claims.calls import Call
from demur.proof.evm.claims.interpreter import Run
from demur.proof.evm.program.abi import Entry
from demur.proof.evm.program.contract import Contract
from demur.proof.evm.prover import Verdict

Route = tuple[tuple[int, int], ...]


@dataclass
class Subject:
    contract: Contract
    #: None for calls made with `send`.
    entry: Entry | None
    verdicts: list[Verdict] = field(default_factory=list)
    #: The ways through the code that the claims take.
    routes: dict[Route, None] = field(default_factory=dict)
    #: Those that an assertion follows.
    checked_routes: set[Route] = field(default_factory=set)

    @property
    def name(self) -> str:
        return f"{self.contract.name}.{self.entry.name}" if self.entry else f"send({self.contract.name})"

    def calls(self, run: Run) -> Iterator[tuple[int, Call]]:
        """Its calls from the starting state, with their numbers."""
        for index, call in _from_start(run):
            if call.contract.name == self.contract.name and call.entry == self.entry:
                yield index, call


def _from_start(run: Run) -> Iterator[tuple[int, Call]]:
    return (
        (i, call) for i, call in enumerate(run.calls) if not call.before.storage and not call.before.credits
    )


def subjects(verdicts: Iterable[Verdict]) -> list[Subject]:
    """A view is not the subject of a claim that also calls something else: there it only observes."""
    found: dict[tuple[str, Entry | None], Subject] = {}
    for verdict in verdicts:
        only_views = all(call.is_view for _, run in verdict.paths for call in run.calls)
        for _, run in verdict.paths:
            for index, call in _from_start(run):
                if only_views or not call.is_view:
                    subject = found.setdefault(
                        (call.contract.name, call.entry), Subject(call.contract, call.entry)
                    )
                    if not subject.verdicts or subject.verdicts[-1] is not verdict:
                        subject.verdicts.append(verdict)
                    subject.routes[call.outcome.route] = None
                    if index < run.calls_checked:
                        subject.checked_routes.add(call.outcome.route)
    return list(found.values())
