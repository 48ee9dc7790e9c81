"""The driver: reads a plan, searches each target in turn, and appends a line of JSON for each."""

from __future__ import annotations

import collections
import json
import sys
import time
from typing import Any

from ..inputs.generation import Generator
from ..inputs.shapes import nodes
from .builder import Builder, NoInputs
from .hunt import Hunt
from .scenario import moved
from .sides import Sides
from .subjects import Subject

#: No function gets more of the time than this, however much is left.
_MOST_SECONDS = 10
_MOST_RESTARTS = 4
#: So many compared inputs make a search of a function's callers needless.
_SETTLING = 100


class Driver:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self._deadline = time.monotonic() + plan["seconds"]
        self._start()
        #: Public functions that need no look at their callers.
        self._settled: set[str] = set(plan["settled"])
        self._faulty: set[str] = set(plan["faulty"])
        #: The values in the witnesses of private functions, which their callers are then tried with.
        self._clues: list[Any] = []

    def _start(self) -> None:
        self._sides = Sides(self._plan)
        self._builder = Builder(self._sides, self._plan["recorded"])

    def run(self) -> None:
        targets = self._plan["targets"]
        for done, target in enumerate(targets):
            reference = target["reference"]
            if not target["changed"] and self._settled.issuperset(target["through"]):
                result: dict[str, Any] = {"status": "needless"}
                self._settled.add(reference)
            elif time.monotonic() > self._deadline:
                result = {"status": "no time", "reason": "the budget ran out"}
            else:
                share = 2 * (self._deadline - time.monotonic()) / (len(targets) - done + 1)
                try:
                    result = self._examine(target, min(share, _MOST_SECONDS))
                except Exception as error:  # it must cost only this function's answer
                    result = {"status": "failed", "reason": f"the search for {reference} failed: {error!r}"}
                    self._start()
            with open(self._plan["results"], "a", encoding="utf-8") as stream:
                stream.write(json.dumps({"reference": reference, **result}) + "\n")

    def _examine(self, target: dict[str, Any], seconds: float) -> dict[str, Any]:
        old, new = self._sides.old, self._sides.new
        modules = [
            name.partition(":")[0] for name in (target["reference"], moved(target["reference"], new.moves))
        ]
        failures = self._sides.load(modules)
        for side, module, failure in zip(("old", "new"), modules, failures):
            if failure:
                return {
                    "status": "failed",
                    "reason": f"the {side} {module} cannot be imported ({failure})",
                }
        self._sides.watch(*modules)
        if target["is_async"]:
            old.preload("asyncio")
            new.preload("asyncio")
        self._builder.keys = (old.ask("code") or ((), ()))[1]
        places = [target["reference"], *filter(None, [target["owner"]]), *target["companions"]]
        constants = old.ask("constants", places) or []
        constants += new.ask("constants", [moved(place, new.moves) for place in places]) or []
        generator = Generator([*constants, *target["literals"], *self._clues], target["reference"])
        try:
            return self._search(target, generator, time.monotonic() + seconds)
        except NoInputs as error:
            return {
                "status": "no inputs",
                "reason": str(error),
                "wants_calls": "parameters changed" not in str(error),
            }

    def _search(self, target: dict[str, Any], generator: Generator, deadline: float) -> dict[str, Any]:
        reference = target["reference"]
        left_out = set(self._faulty)
        compared = 0
        lines: collections.Counter[str] = collections.Counter()
        for _ in range(_MOST_RESTARTS):
            subject = Subject(self._builder, target, self._plan["moves"], left_out)
            hunt = Hunt(self._sides, subject, generator, target)
            hunt.run(deadline, self._deadline, patience=6 if len(self._plan["targets"]) < 3 else 3)
            compared += hunt.compared
            lines += hunt.lines
            if not hunt.culprits:
                break
            left_out |= hunt.culprits
        if not (compared or hunt.witness):
            why = (
                f"it {hunt.stops.most_common(1)[0][0]}"
                if hunt.stops
                else "it is private, and no test calls it"
            )
            return {"status": "no inputs", "reason": why, "wants_calls": "files" not in why}
        statements = (self._sides.new.ask("code") or ((), ()))[0]
        spans = (
            f"\0{path}:{line}" for path, first, last in target["spans"] for line in range(first, last + 1)
        )
        unreached = [place[1:] for place in spans if place in statements and place not in lines]
        is_sure = hunt.witness and not hunt.witness.get("doubt")
        if is_sure and hunt.value and target["private"]:
            self._clues += [node.data for _, node in nodes(hunt.value) if node.data is not None]
        elif is_sure:
            self._faulty.add(reference)
        if not target["private"] and (
            is_sure or (compared >= _SETTLING and not unreached) or not target["changed"]
        ):
            self._settled.add(reference)
        return {
            "status": "compared",
            "inputs": compared,
            "witness": hunt.witness,
            "lines": {line[1:]: count for line, count in lines.items()},
            "unreached": unreached,
            "settled": reference in self._settled,
            "wants_calls": not is_sure and (bool(unreached) or not target["typed"] or hunt.has_guessed),
        }


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8") as plan_file:
        Driver({**json.load(plan_file), "results": sys.argv[2]}).run()
