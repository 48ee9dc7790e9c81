"""The driver's end of the processes that hold the old code and the new."""

from __future__ import annotations

import contextlib
import os
import pickle
import subprocess
import sys
from typing import Any, Iterable, Sequence

from .differences import Comparer
from .execution import NOT_RUN, Outcome
from .scenario import Speller, Step

#: The CPU seconds that one scenario may take.
PATIENCE = 0.05


class Side:
    def __init__(self, plan: dict[str, Any], name: str, hash_seed: int = 0, plain: bool = False) -> None:
        self.is_new = name == "new"
        self.moves: dict[str, str] = plan["moves"] if self.is_new else {}
        self._settings = {**plan, **plan[name], **({"instrumented": []} if plain else {})}
        self._hash_seed = hash_seed
        self._loaded: set[str] = set()
        self._start()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-m", f"{__package__}.server"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**os.environ, "PYTHONHASHSEED": str(self._hash_seed)},
        )
        self._write(self._settings)

    def _write(self, message: Any) -> None:
        assert self._process.stdin
        with contextlib.suppress(OSError):
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def send(self, request: str, *arguments: Any) -> None:
        self._write((request, arguments))

    def receive(self) -> Any:
        assert self._process.stdout
        try:
            return pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):  # an import took the process down
            self._loaded.clear()
            self._start()
            return None

    def ask(self, request: str, *arguments: Any) -> Any:
        self.send(request, *arguments)
        return self.receive()

    def preload(self, module: str) -> None:
        """Import a module once, and not again in every fork."""
        if module not in self._loaded:
            self.ask("load", module, False)
            self._loaded.add(module)

    def speller(self) -> Speller:
        return Speller(self.is_new, self.moves)

    def start_run(
        self, inputs: Iterable[tuple[Step, ...]], module: str, variant: int, seconds: float
    ) -> None:
        speller = self.speller()
        scenarios = [speller.scenario(steps) for steps in inputs]
        for imported, _ in speller.imports.values():
            self.preload(imported)
        self.send("run", scenarios, module, variant, seconds)

    def passes(self, script: str) -> bool | None:
        """None where the script could not be loaded."""
        passed: bool | None = self.ask("passes", script)
        return passed


class Sides:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._plan = plan
        self.old, self.new = Side(plan, "old"), Side(plan, "new")
        self.comparer = Comparer(plan["unpaired_classes"])
        self._modules = ("", "")
        self._plain: list[Side] = []

    def load(self, modules: Sequence[str]) -> list[str]:
        """Why the old module and the new one cannot be used, or nothing."""
        for side, module in zip((self.old, self.new), modules):
            side.send("load", module, True)
        answers = (self.old.receive(), self.new.receive())
        return ["importing it ends the process" if answer is None else answer for answer in answers]

    def watch(self, old_module: str, new_module: str) -> None:
        """Name the module whose variables count as state."""
        self._modules = (old_module, new_module)
        self.comparer.module = old_module

    def run(
        self, inputs: Sequence[tuple[Step, ...]], variant: int = 0, seconds: float = PATIENCE
    ) -> list[tuple[Outcome, Outcome]]:
        """Each call starts from freshly imported code."""
        for side, module in zip((self.old, self.new), self._modules):
            side.start_run(inputs, module, variant, seconds)
        (old, old_globals), (new, new_globals) = (_outcomes(s, len(inputs)) for s in (self.old, self.new))
        self.comparer.globals = (old_globals, new_globals)
        return list(zip(old, new))

    def run_old(self, inputs: Sequence[tuple[Step, ...]], variant: int) -> list[Outcome]:
        self.old.start_run(inputs, self._modules[0], variant, PATIENCE)
        return _outcomes(self.old, len(inputs))[0]

    def replay(self, old_script: str, new_script: str) -> bool:
        """Whether a test passes on the old code and fails on the new, unmodified and in other processes."""
        if not self._plain:
            self._plain = [
                Side(self._plan, name, seed, True) for name, seed in (("new", 0), ("old", 1), ("old", 2))
            ]
        for side in self._plain:
            side.send("load", self._modules[side.is_new], False)
        for side in self._plain:
            side.receive()
        new, *olds = self._plain
        return all(old.passes(old_script) for old in olds) and new.passes(new_script) is False


def _outcomes(side: Side, count: int) -> tuple[list[Outcome], dict[str, Any]]:
    pickled, at_first = side.receive() or ([], None)
    outcomes = list(map(pickle.loads, pickled))
    return outcomes + [NOT_RUN] * (count - len(outcomes)), pickle.loads(at_first) if at_first else {}
