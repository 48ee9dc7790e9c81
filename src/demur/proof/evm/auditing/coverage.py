"""Whether every call of a function, from every state, meets some claim's assertions.

One arbitrary call is put to each claim in turn. Only `given` and declared bounds may leave it out.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Literal, TypeAlias

from demur.proof.evm.auditing.subjects import Subject
from demur.proof.evm.claims import values
from demur.proof.evm.claims.calls import SETTINGS, Call, Session
from demur.proof.evm.claims.interpreter import Interpreter, NotGiven
from demur.proof.evm.claims.source import Parameter, has_array
from demur.proof.evm.display import Display
from demur.proof.evm.program import abi
from demur.proof.evm.prover import Prover, Verdict
from demur.proof.evm.symbolic import terms
from demur.proof.evm.symbolic.data import Data
from demur.proof.evm.symbolic.paths import Path, SymbolicPath, explore
from demur.proof.evm.symbolic.stops import Excluded, Stop
from demur.proof.findings import Check, Finding

#: The indexes that lead to a part of a call, or one such for each member of a tuple.
Position: TypeAlias = "tuple[int, ...] | list[Position]"
Fate = Literal["covered", "outside", "left out"]
_UNDECLARED_BOUND = 2
_ARGUMENT = ("#argument", "len(#argument")


def check(prover: Prover, subjects: list[Subject]) -> Check:
    findings = [finding for subject in subjects for finding in _Coverage(prover, subject).findings()]
    paths = sum(len(subject.checked_routes) for subject in subjects)
    return Check("coverage", f"{paths} paths of {len(subjects)} functions lead to an assertion", findings)


def _position(wanted: abi.Argument, whole: list[abi.Argument]) -> Position | None:
    pending: list[tuple[tuple[int, ...], abi.Argument]] = [((), whole)]
    for at, part in pending:
        if at and part == wanted:
            return at
        pending += [((*at, index), each) for index, each in enumerate(part)] if isinstance(part, list) else []
    members = [_position(each, whole) for each in wanted] if isinstance(wanted, list) else [None]
    return None if None in members else [member for member in members if member is not None]


def _part(whole: abi.Argument, position: Position) -> abi.Argument:
    """Raises IndexError where an array is shorter than the one that the claim passes."""
    if isinstance(position, list):
        return [_part(whole, each) for each in position]
    for index in position:
        assert isinstance(whole, list)
        whole = whole[index]
    return whole


def _lengths(value: abi.Argument, of: abi.Type, of_arrays: bool) -> Iterator[terms.Value]:
    if isinstance(value, Data) and not of_arrays:
        yield value.size
    elif isinstance(value, list):
        yield from [len(value)] if of.kind == "array" else []
        for each, part in zip(value, of.members(len(value)), strict=True):
            yield from _lengths(each, part, of_arrays)


def _unknowns(truth: terms.Value) -> Iterator[terms.Term]:
    return (term for term in terms.subterms([truth]) if term.op in ("variable", "entry"))


class _Coverage:
    def __init__(self, prover: Prover, subject: Subject) -> None:
        self.prover, self.package, self.subject = prover, prover.package, subject
        self.types = subject.entry.inputs.parts if subject.entry else (abi.named("bytes"),)
        self.positions = {verdict.claim.name: self._positions(verdict) for verdict in subject.verdicts}
        #: A `given` about the arguments that kept the latest call from every claim.
        self.narrowing = ""

    def _positions(self, verdict: Verdict) -> dict[str, Position]:
        """Which part of the call each parameter is. A wrong guess can only leave more calls out."""
        found: dict[str, Position] = {}
        for _, run in verdict.paths:
            for _, call in list(self.subject.calls(run))[:1]:
                for name, value in run.arguments.items():
                    if (position := _position(value, [*call.arguments, *call.settings.values()])) is not None:
                        found[name] = position
        return found

    def _bound(self, index: int) -> int | None:
        """For arrays, the greatest bound that a claim declares."""
        declared = [
            parameter.bound or 0
            for verdict in self.subject.verdicts
            for parameter in verdict.claim.parameters
            if self.positions[verdict.claim.name].get(parameter.name) == (index,)
        ]
        return max(declared, default=_UNDECLARED_BOUND) if has_array(self.types[index]) else None

    def _any_call(self, path: Path) -> tuple[list[abi.Argument], dict[str, terms.Value]]:
        parameters = [Parameter(f"#argument {i}", of, self._bound(i)) for i, of in enumerate(self.types)]
        settings = {name: path.unknown(f"#{name}", most) for name, most in SETTINGS.items()}
        if self.subject.entry and self.subject.entry.mutability != "payable":
            settings["value"] = 0
        return [values.arbitrary(path, parameter) for parameter in parameters], settings

    def _uncovered_call(self, path: Path) -> Call | None:
        arguments, settings = self._any_call(path)
        session = Session(path, self.package.chain, defaults=settings)
        session.fund(settings["sender"], settings["value"])
        fates, self.narrowing = set(), ""
        for verdict in self.subject.verdicts:
            fates.add(self._fate(path, verdict, arguments, settings))
            if "covered" in fates:
                self.narrowing = ""
                return None
        return (
            session.send(self.subject.contract, self.subject.entry, arguments, {})
            if "left out" in fates
            else None
        )

    def _fate(
        self, path: Path, verdict: Verdict, arguments: list[abi.Argument], settings: dict[str, terms.Value]
    ) -> Fate:
        claim, bound = verdict.claim, {}
        for parameter in claim.parameters:
            if (position := self.positions[claim.name].get(parameter.name)) is None:
                bound[parameter.name] = values.arbitrary(
                    path, replace(parameter, name=f"{claim.name}.{parameter.name}")
                )
                continue
            try:
                part = values.as_thing(_part([*arguments, *settings.values()], position))
                bound[parameter.name] = value = values.fitted(path, parameter.type, part)
            except (IndexError, values.Failure, values.Mistake):
                return "left out"
            lengths = _lengths(value, parameter.type, has_array(parameter.type))
            if parameter.bound is not None and path.decide(
                terms.some(terms.less(parameter.bound, n) for n in lengths)
            ):
                return "outside"
        session = Session(path, self.package.chain, defaults=settings)
        try:
            run = Interpreter(session, self.package.claims, self.package.contracts).run(claim, bound)
        except NotGiven as stop:
            if any(str(term.args[0]).startswith(_ARGUMENT) for term in _unknowns(stop.truth)):
                self.narrowing = str(stop)
            return "outside"
        except Excluded:
            return "left out"
        for index, call in self.subject.calls(run):
            given: list[abi.Argument] = [*call.arguments, *call.settings.values()]
            same = values.equal(
                path, values.as_thing(given), values.as_thing([*arguments, *settings.values()])
            )
            if index < run.calls_checked and path.decide(same):
                return "covered"
        return "left out"

    def findings(self) -> list[Finding]:
        """The first path that no claim takes, or else the first call that is left out."""
        concern: list[Finding] = []
        for path, result in explore(self.prover.oracle, self._uncovered_call):
            if result is None and self.narrowing:
                message = f"`given({self.narrowing})` leaves out some of its arguments"
                concern = concern or [self._finding("concern", message, ())]
            if result is None or isinstance(result, Excluded) or path.is_impossible():
                continue
            if isinstance(result, Stop):
                message = f"the claims may leave out a path that could not be followed: {result}"
                return [self._finding("concern", message, ())]
            story = self._story(path)
            if story and result.outcome.route not in self.subject.checked_routes:
                return [self._finding("fail", "no claim asserts anything about one of its paths", story)]
            verb = "leave" if story else "may leave"
            concern = concern or [
                self._finding("concern", f"the claims {verb} out some of its inputs", story)
            ]
        return concern

    def _story(self, path: SymbolicPath) -> tuple[str, ...]:
        for is_for_reading in (True, False):
            if inputs := path.example(is_for_reading=is_for_reading):
                known = Path(inputs)
                try:
                    if call := self._uncovered_call(known):
                        return tuple(Display(self.package, inputs, known.hashes).story([call]))
                except Stop:
                    pass
        return ()

    def _finding(self, level: Literal["fail", "concern"], message: str, story: tuple[str, ...]) -> Finding:
        remedy = "Assert what happens there. Use `given` only for the state and the caller."
        line = self.subject.verdicts[0].claim.node.lineno
        return Finding(level, "specification", self.subject.name, message, remedy, story, line)
