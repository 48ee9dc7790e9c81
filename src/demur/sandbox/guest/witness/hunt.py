"""The search for an input on which one function differs."""

from __future__ import annotations

import collections
import itertools
import math
import time
from typing import Any, Iterator, Sequence

from ..inputs.generation import Generator
from ..inputs.shapes import OMITTED, Shape, Value, is_guessed, nodes, replaced, simplest
from ..inputs.shrinking import size
from .execution import Effect, Outcome
from .judge import Judge, has_special_float
from .scenario import CLEAR, Step, calls_in, steps_of
from .sides import Sides
from .solving import Attempt, Solver
from .subjects import AFTER, CALL, MAKER, Subject

_BATCHES = (24, 72, 160)
_MOST_INPUTS = 12_000
_MOST_FALSE_LEADS = 12
_MOST_PATHS = 80
_SHRINKING_SECONDS = 5


class Hunt:
    def __init__(self, sides: Sides, subject: Subject, generator: Generator, target: dict[str, Any]) -> None:
        self._sides, self._subject, self._generator = sides, subject, generator
        name = target["reference"].partition(":")[2]
        self._judge = Judge(sides, name, target["typed"])
        #: Only the recorded calls are fair inputs.
        self._replays_only = target["private"] and not target["typed"]
        self._solver = Solver(generator.rng)
        self._pending = collections.deque(map(Attempt, subject.recorded))
        self._corpus: list[Value] = []
        self._tried: set[tuple[Step, ...]] = set()
        self._features: set[Any] = set()
        self._paths: set[int] = set()
        self._false_leads = 0
        self.compared = 0
        self.stops: collections.Counter[str] = collections.Counter()
        #: How many compared inputs ran each line of the new code.
        self.lines: collections.Counter[str] = collections.Counter()
        self.witness: dict[str, Any] | None = None
        self.value: Value | None = None
        #: Other functions that the scenario called, where they alone account for a difference.
        self.culprits: set[str] | None = None
        self.has_guessed = False
        #: Calls of the constructor that gave an object.
        self._makers: list[Value] = []
        self._refusals = 0
        self.cut_short = False

    def run(self, deadline: float, last_deadline: float, patience: int) -> None:
        """It ends after `patience` batches in a row have done nothing new.

        A difference found by `deadline` may be worked on until `last_deadline`.
        """
        self._deadline = last_deadline
        if not self._replays_only:
            self._pending.appendleft(Attempt(simplest(self._subject.shape)))
        stale = rounds = 0
        while stale < patience or self._pending:
            attempts = self._next_batch(_BATCHES[min(rounds, len(_BATCHES) - 1)])
            known = len(self._features)
            if not attempts or self._try(attempts):
                break
            rounds += 1
            stale = stale + 1 if len(self._features) == known else 0
            hopeless = self._false_leads > _MOST_FALSE_LEADS or (rounds > 1 and not self.compared)
            self.cut_short = time.monotonic() > deadline
            if hopeless or self.cut_short or len(self._tried) > _MOST_INPUTS:
                break
        if not (self.witness or self.culprits is not None or self._replays_only or self.cut_short):
            last = itertools.chain(self._repeated(), self._with_special_floats())
            self._try(self._unseen(last, _BATCHES[1]))

    def _next_batch(self, count: int) -> dict[tuple[Step, ...], Attempt]:
        def attempts() -> Iterator[Attempt]:
            for _ in range(count if self._replays_only else count * 2 // 3):
                if self._pending:
                    yield self._pending.popleft()
            generator = self._generator
            for _ in range(0 if self._replays_only else 2 * count):
                if self._corpus and generator.rng.random() < 0.55:
                    yield Attempt(generator.changed(generator.rng.choice(self._corpus)))
                else:
                    value = generator.fresh(self._subject.shape)
                    if self._makers and generator.rng.random() < self._refusals / len(self._tried):
                        value = replaced(value, [MAKER], generator.rng.choice(self._makers))
                    yield Attempt(value)

        return self._unseen(attempts(), count)

    def _unseen(self, attempts: Iterator[Attempt], count: int) -> dict[tuple[Step, ...], Attempt]:
        batch: dict[tuple[Step, ...], Attempt] = {}
        for attempt in attempts:
            steps = steps_of(attempt.value)
            if steps not in self._tried or (attempt.lead and not attempt.lead.steps):
                self._tried.add(steps)
                batch[steps] = attempt
                if len(batch) >= count:
                    break
        return batch

    def _repeated(self) -> Iterator[Attempt]:
        """The same call again once its result was emptied, which shows a cache or a lost copy."""
        for value in self._corpus[:: 1 + len(self._corpus) // 20]:
            again = (Value(CLEAR), value.children[CALL])
            if again[1].shape.kind == "call":
                shape = Shape("form", [Shape("union", [OMITTED, CLEAR]), again[1].shape])
                yield Attempt(replaced(value, [AFTER], Value(shape, None, again)))

    def _with_special_floats(self) -> Iterator[Attempt]:
        for value in self._corpus:
            for path, node in nodes(value):
                if node.shape.kind == "float" and math.isinf(node.shape.low) and math.isinf(node.shape.high):
                    for amount in (math.nan, math.inf, -math.inf):
                        yield Attempt(replaced(value, path, Value(node.shape, amount)))

    def _try(self, batch: dict[tuple[Step, ...], Attempt]) -> bool:
        """Whether the search is over."""
        inputs, attempts = list(batch), list(batch.values())
        outcomes = self._sides.run(inputs) if inputs else []
        slow = []
        for attempt, (old, new) in zip(attempts, outcomes):
            self._learn(attempt, old, new)
            if new.stopped == "runs too long" and not old.stopped:
                slow.append(attempt.value)
        suspects = [attempts[at].value for at in self._judge.suspects([a.value for a in attempts], outcomes)]
        for value in sorted(suspects, key=size)[:3]:
            if any(self._pursue(candidate) for candidate in self._with_history(value)):
                return True
            self._false_leads += 1
        if slow and self._false_leads < 2:
            self.value = min(slow, key=size)
            self.witness = self._judge.endless(self.value)
            self._false_leads += self.stops["runs too long"] > 9
        return self.witness is not None

    def _with_history(self, value: Value) -> Iterator[Value]:
        """A difference may need state that earlier inputs left, in a default argument or a cache."""
        yield value
        call = value.children[CALL]
        if call.shape.kind == "call" and not self._replays_only:
            for earlier in (value, *self._corpus[:2]):
                again = Value(Shape("form", [call.shape]), None, (call,))
                yield replaced(replaced(earlier, [AFTER], again), [CALL], earlier.children[CALL])

    def _learn(self, attempt: Attempt, old: Outcome, new: Outcome) -> None:
        if old.stopped or new.stopped:
            self.stops[old.stopped or new.stopped] += 1
            if "runs too long" in (old.stopped, new.stopped):
                self._generator.largest = max(12, min(self._generator.largest, 300_000) // 6)
            return
        maker = attempt.value.children[MAKER]
        if old.effects[0].raised and maker.children and not self._subject.is_constructor:
            self.stops["has a constructor that refuses the arguments"] += 1
            self._refusals += 1
        else:
            self.compared += 1
            self.lines.update(new.lines)
            self._makers += [maker] * (len(self._makers) < _MOST_PATHS)
        comparisons = {(0, place): seen for place, seen in old.comparisons.items()}
        comparisons.update(((1, place), seen) for place, seen in new.comparisons.items())
        features: set[Any] = {(place, _result_of(seen)) for place, seen in comparisons.items()}
        features |= {*((0, line) for line in old.lines), *new.lines, *map(_kind_of, old.effects)}
        is_new = not features <= self._features
        self._features |= features
        if self._replays_only:
            return
        path = hash(frozenset(features))
        if is_new or (path not in self._paths and len(self._paths) < _MOST_PATHS):
            self._paths.add(path)
            self._corpus.append(attempt.value)
            self.has_guessed |= is_guessed(attempt.value)
            self._pending += self._solver.openings(attempt.value, comparisons, is_new)
        self._pending.extendleft(self._solver.next_steps(attempt, comparisons))

    def _pursue(self, value: Value) -> bool:
        if not self._judge.confirmed(value, 3):
            return False
        value = next(
            (alone for alone in self._subject.each_call_alone(value) if self._judge.confirmed(alone, 3)),
            value,
        )
        deadline = min(self._deadline, time.monotonic() + _SHRINKING_SECONDS)
        small = value if self._replays_only else self._judge.smallest(value, deadline)
        if self._blames_another(small):
            return True
        for candidate in _distinct([small, value]):
            self.value, self.witness = candidate, self._judge.witness(candidate)
            if self.witness:
                unfair = has_special_float(candidate) and not self._generator.expects_special_floats
                self.witness["doubt"] = "it needs NaN or infinity" if unfair else ""
                return True
        self._false_leads += _MOST_FALSE_LEADS // 3  # these are costly
        return False

    def _blames_another(self, value: Value) -> bool:
        call = value.children[CALL]
        others = [
            step.shape
            for step in calls_in(value)
            if step is not call and step.shape in self._subject.references
        ]
        names = {self._subject.references[shape] for shape in others} - {self._subject.reference}
        if self._subject.is_constructor:
            self.culprits = (names & self._subject.changed) or None
        elif names or value.children[MAKER].shape.kind == "call":
            without = replaced(value, [CALL], simplest(Shape("form")))
            if self._subject.reference not in map(
                self._subject.references.get, others
            ) and self._judge.confirmed(without, 2):
                self.culprits = names
        return self.culprits is not None


def _distinct(values: Sequence[Value]) -> list[Value]:
    return list({steps_of(value): value for value in values}.values())


def _kind_of(effect: Effect) -> Any:
    """A library call has no lines to cover, but it shows in the kind of result."""
    value = effect.value
    return effect.raised or (
        (value[0], value[-1] == []) if isinstance(value, tuple) else (type(value), bool(value))
    )


def _result_of(seen: Any) -> Any:
    if isinstance(seen, tuple):
        left, others = seen
        return others.index(left) if left in others else -1
    return (seen > 0) - (seen < 0)
