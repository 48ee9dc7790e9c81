"""Asking a solver whether conditions can hold together. Each question is asked once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from demur.proof.evm.symbolic.evaluation import Inputs
from demur.proof.evm.symbolic.scripts import IntegerScript, Script, VectorScript, fits_integers
from demur.proof.evm.symbolic.terms import Value
from demur.proof.solver import Solver, Status

_INTEGER_EFFORT = 2_000_000
_VECTOR_EFFORT = 20_000_000
Question = tuple[Value, ...]


def _scripts(question: Question) -> Iterator[tuple[Script, int]]:
    if fits_integers(question):
        yield IntegerScript(question), _INTEGER_EFFORT
    yield VectorScript(question), _VECTOR_EFFORT


class Oracle:
    def __init__(self, solver: Solver) -> None:
        self.solver = solver
        self.answers: dict[frozenset[Value], tuple[Status, Inputs | None]] = {}
        #: The questions whose answer was no. A proof rests on these and on no others.
        self.refusals: dict[Question, None] = {}
        self.unanswered = 0

    def ask(self, conditions: Sequence[Value]) -> tuple[Status, Inputs | None]:
        question = tuple(dict.fromkeys(condition for condition in conditions if condition != 1))
        if 0 in question:
            return "unsat", None
        key = frozenset(question)
        if key not in self.answers:
            self.answers[key] = self._solve(question) if question else ("sat", Inputs())
        if self.answers[key][0] == "unsat":
            self.refusals[question] = None
        self.unanswered += self.answers[key][0] == "unknown"
        return self.answers[key]

    def _solve(self, question: Question) -> tuple[Status, Inputs | None]:
        for script, effort in _scripts(question):
            status = self.solver.check(script.text, effort).status
            if status != "unknown":
                return status, self._model(script) if status == "sat" else None
        return "unknown", None

    def _model(self, script: Script) -> Inputs | None:
        variables = [term for term in script.free if term.op == "variable"]
        entries = [term for term in script.free if term.op == "entry"]
        asked = [script.free[term] for term in variables]
        asked += (text for term in entries for text in (script.index(term.args[1]), script.free[term]))
        found = [int(value) for value in self.solver.values(asked) if value is not None]
        if len(found) != len(asked):
            return None
        values = iter(found)
        inputs = Inputs({term.args[0]: next(values) for term in variables})
        for term in entries:
            index = next(values)
            inputs.tables.setdefault(term.args[0], {})[index] = next(values)
        return inputs
