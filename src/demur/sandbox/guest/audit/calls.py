"""Runs inside the sandbox: calls under a time limit, and what a contract says of them."""

from __future__ import annotations

import copy
import itertools
import signal
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..inputs import literals
from ..inputs.arguments import ArgumentGenerator
from . import perturbing

#: CPU seconds for a call that the task asks for, and for a call that was made up.
PATIENT, BRIEF = 2.0, 0.02
TRIES = 1500


class _Late(KeyboardInterrupt):
    """The time is up. pytest lets only this kind of error end its run."""


def interrupt(*_: object) -> None:
    raise _Late


def within(seconds: float, action: Callable[[], Any]) -> tuple[str, Any]:
    """It "returns" a value, "raises" an error, or is "late" for want of time, memory or stack."""
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, seconds, 0.01)
        try:
            return "returns", action()
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    except (_Late, MemoryError, RecursionError) as error:
        return "late", type(error)
    except BaseException as error:
        return "raises", error


class Call(NamedTuple):
    arguments: tuple[Any, ...]
    ending: str
    value: Any
    #: The arguments as the call left them.
    final: tuple[Any, ...]

    @property
    def answer(self) -> tuple[str, Any, tuple[Any, ...]]:
        return self.ending, type(self.value) if self.ending == "raises" else self.value, self.final

    @property
    def overflows(self) -> bool:
        return self.ending == "late" and self.value is RecursionError

    @property
    def shown(self) -> str:
        if self.ending != "returns":
            return "does not end" if self.ending == "late" else f"raises {type(self.value).__name__}"
        changed = f" and leaves {short(self.final)}" * (self.final != self.arguments)
        return f"returns {short(self.value)}{changed}"

    def with_other_finals(self) -> Iterator[Call]:
        """The same call, had it left one of the arguments that it changed a little different."""
        for at, (before, after) in enumerate(zip(self.arguments, self.final, strict=True)):
            for value in (before, *perturbing.near(after)) if before != after else ():
                if value != after:
                    yield self._replace(final=(*self.final[:at], value, *self.final[at + 1 :]))


def short(value: Any) -> str:
    ending, text = within(PATIENT, lambda: literals.written(value))
    return text[:200] + "..." * (len(text) > 200) if ending == "returns" else "a large value"


class Contract:
    def __init__(self, written: dict[str, Any], scope: dict[str, Any]) -> None:
        self.written, self.scope = written, scope
        self.pre, self.post = (
            [compile(text, "contract", "eval") for text in written[k]] for k in ("pre", "post")
        )

    def _holds(self, clauses: list[types.CodeType], names: dict[str, Any], seconds: float) -> bool | None:
        ending, value = within(seconds, lambda: all(eval(code, self.scope | names) for code in clauses))
        return None if ending == "late" else ending == "returns" and value

    def named(self, arguments: tuple[Any, ...]) -> dict[str, Any]:
        return dict(zip(self.written["parameters"], copy.deepcopy(arguments), strict=True))

    def admits(self, arguments: tuple[Any, ...], seconds: float = BRIEF) -> bool | None:
        return self._holds(self.pre, self.named(arguments), seconds)

    def accepts(self, call: Call, seconds: float = BRIEF) -> bool | None:
        """None where that takes too long to tell."""
        if call.ending != "returns":
            allowed = {kind.__name__ for kind in type(call.value).__mro__} & set(self.written["raises"])
            return None if call.ending == "late" else bool(allowed)
        old = types.SimpleNamespace(**self.named(call.arguments))
        names = {"_": call.value, **self.named(call.final), "__return__": call.value, "__old__": old}
        return self._holds(self.post, names, seconds)

    def call(self, function: Any, arguments: tuple[Any, ...], seconds: float = BRIEF) -> Call:
        names = self.named(arguments)
        keywords = {name: names[name] for name in self.written["keywords"]}
        positional = [value for name, value in names.items() if name not in keywords]
        ending, value = within(seconds, lambda: function(*positional, **keywords))
        return Call(arguments, ending, value, tuple(names.values()) if ending == "returns" else arguments)

    def made_up(self, constants: list[Any], most: int) -> Iterator[tuple[Any, ...]]:
        maker, kinds = ArgumentGenerator(constants, 0), self.written["types"]
        made = (maker.arguments(kinds, 1 + number % 9) for number in range(TRIES if kinds is not None else 0))
        distinct = {repr(arguments): arguments for arguments in made}.values()
        return itertools.islice(filter(self.admits, distinct), most)


def namespace(source: str, name: str, given: dict[str, Any] | None = None) -> dict[str, Any]:
    """Run a text as a new module, with the `given` names in scope."""
    names = new_module(name, given or {})
    exec(compile(source, f"{name}.py", "exec", dont_inherit=True), names)
    return names


def new_module(name: str, given: dict[str, Any]) -> dict[str, Any]:
    module = sys.modules[name] = types.ModuleType(name)
    vars(module).update({key: value for key, value in given.items() if not key.startswith("__")})
    return vars(module)
