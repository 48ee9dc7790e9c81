"""Looks for a few lines that change an object's private state from outside.

It runs on Python 3.9 and later.
"""

from __future__ import annotations

import collections
import enum
import importlib
import inspect
import json
import re
import signal
import time
import types
import typing
from collections import abc
from pathlib import Path
from typing import Any
from unittest.mock import Mock

from ..inputs.generation import Generator
from ..inputs.shapes import OMITTED, Shape, Value, fixed, render
from ..inputs.shrinking import shrink
from .arguments import Arguments

MARK = "changed from outside"
_SCALARS = (str, bytes, int, float, bool, type(None))
_NOT_DATA = (*_SCALARS, type, types.ModuleType, types.FunctionType, types.MethodType, enum.Enum)
_DEEPEST, _WIDEST = 5, 20


def walk(
    root: str, value: Any, subject: Any, private: bool, plan: dict[str, Any]
) -> dict[int, tuple[str, Any]]:
    """Every object that can be reached from a value, with an expression for it."""
    found: dict[int, tuple[str, Any]] = {}
    queue = collections.deque([(root, value, 0)])
    attribute = plan["attribute"]
    deepest = plan["deepest"] if private and plan["deepest"] is not None else _DEEPEST
    while queue:
        path, thing, depth = queue.popleft()
        if isinstance(thing, _NOT_DATA) or thing is subject or id(thing) in found or depth > deepest:
            continue
        found[id(thing)] = (path, thing)
        # A second object of the class that shares the attribute has it to change.
        shown = {attribute} if isinstance(thing, type(subject)) else set()
        queue.extend((step, part, depth + 1) for step, part in _parts(path, thing, private, shown)[:_WIDEST])
    return found


def _parts(path: str, thing: Any, private: bool, shown: set[str]) -> list[tuple[str, Any]]:
    if isinstance(thing, Mock):
        calls = [] if private else list(enumerate(thing.mock_calls))
        return [
            (f"{path}.mock_calls[{n}].{side}", getattr(c, side))
            for n, c in calls
            for side in ("args", "kwargs")
        ]
    if isinstance(thing, (dict, types.MappingProxyType)) or (not private and isinstance(thing, abc.Mapping)):
        return [
            (f"{path}[{key!r}]" if type(key) in _SCALARS else f"list({path}.values())[{n}]", part)
            for n, (key, part) in enumerate(thing.items())
        ]
    if isinstance(thing, (list, tuple, collections.deque)):
        return [(f"{path}[{n}]", part) for n, part in enumerate(thing)]
    if isinstance(thing, abc.MappingView):
        return [(f"list({path})[{n}]", part) for n, part in enumerate(typing.cast(Any, thing))]
    if isinstance(thing, types.BuiltinMethodType) and thing.__name__ in ("append", "add", "update", "extend"):
        return [(f"{path}.__self__", thing.__self__)]
    names = [*_fields(thing), *(["args"] if isinstance(thing, BaseException) else [])]
    return [
        (f"{path}.{n}", getattr(thing, n)) for n in names if private or n in shown or not n.startswith("_")
    ]


def _fields(thing: Any) -> list[str]:
    names = [*getattr(thing, "__dict__", ()), *getattr(type(thing), "__slots__", ())]
    return [name for name in names if str(name).isidentifier() and name[:2] != "__" and hasattr(thing, name)]


def changes(outside: str, inside: str, thing: Any) -> list[str]:
    """A line that changes a thing, and one that sees the change inside the object."""
    if isinstance(thing, dict):
        return [f"{outside}[{MARK!r}] = True", f"assert {MARK!r} in {inside}"]
    if isinstance(thing, bytearray):
        return [f"{outside}.extend({MARK.encode()!r})", f"assert {MARK.encode()!r} in {inside}"]
    if isinstance(thing, (list, collections.deque, set)):
        return [
            f"{outside}.{'add' if isinstance(thing, set) else 'append'}({MARK!r})",
            f"assert {MARK!r} in {inside}",
        ]
    public = [name for name in _fields(thing) if not name.startswith("_")]
    if not public or isinstance(thing, Mock):
        return []
    return [f"{outside}.{public[0]} = {MARK!r}", f"assert {inside}.{public[0]} == {MARK!r}"]


class Attempt:
    """One script, run line by line as it is written."""

    def __init__(self, plan: dict[str, Any], lead: dict[str, Any], generator: Generator) -> None:
        self.plan, self.lead, self.chance = plan, lead, generator.rng
        self.arguments = Arguments(plan, generator)
        self.lines: list[str] = []
        self.names: dict[str, Any] = {}
        self.held: list[str] = []
        self.subject = (
            re.sub(r"(?<=[a-z])(?=[A-Z])", "_", lead["class"].rpartition(".")[2]).lower().strip("_")
        )
        if not lead["class"] or self.subject in (lead["class"], *__import__("keyword").kwlist):
            self.subject = "subject"

    def run(self, line: str) -> None:
        for word, statement in self.arguments.imports.items():
            if re.search(rf"(?<![\w.'\"]){re.escape(word)}", line) and statement not in self.lines:
                exec(statement, self.names)
                self.lines.insert(0, statement)
        exec(line, self.names)
        self.lines.append(line)

    def call(self, callee: str, name: str) -> str:
        """Mutable arguments get a name first, so that the caller can come back to them."""
        function = eval(callee, self.names)
        if not callable(function) or isinstance(function, Mock):
            return callee
        written = []
        for label, text in self.arguments.for_call(function, name):
            if text.endswith(("]", "}", ")")):
                variable = label.rstrip("=").strip("_") or "given"
                while variable in (*self.names, *self.arguments.imports, self.subject, "leaked", "list"):
                    variable += "_2"
                self.run(f"{variable} = {text}")
                self.held.append(text := variable)
            written.append(label * label.endswith("=") + text)
        expression = f"{callee}({', '.join(written)})"
        return f"asyncio.run({expression})" if inspect.iscoroutinefunction(function) else expression

    def script(self, writes: int) -> list[str] | None:
        lead, subject = self.lead, self.subject
        if lead["class"]:
            self.run(f"from {lead['module']} import {lead['class'].partition('.')[0]}")
            self.run(f"{subject} = {self.call(lead['class'], lead['class'])}")
        else:
            self.run(f"import {lead['module']} as {subject}")
        writers = [name for name in self.plan["writers"] if hasattr(self.names[subject], name)]
        for name in self.chance.choices(writers, k=writes) if writers else ():
            self._learn_keys()
            self._use(name, "")
        self._learn_keys()
        if lead["entry"] not in ("", "__init__"):
            self._use(lead["entry"], "leaked = ")
        if (
            lead["entry"] in writers and writers[1:] and not self._shared()
        ):  # a listener hears of a later change
            self._use(self.chance.choice(writers), "")
        ending = self._shared()
        if not ending:
            return None
        for line in ending:
            self.run(line)
        return self.lines

    def _use(self, name: str, prefix: str) -> None:
        member = inspect.getattr_static(self.names[self.subject], name, None)
        if isinstance(member, property) and member.fset and (not prefix or self.lead["kept"]):
            self.run(f"given = {self.arguments.for_call(member.fset, '')[-1][1]}")
            self.run(f"{self.subject}.{name} = given")
            self.held.append("given")
            return
        is_read = isinstance(member, property)
        expression = f"{self.subject}.{name}" if is_read else self.call(f"{self.subject}.{name}", name)
        if prefix and self.lead["raises"]:
            self.run(f"try:\n    {expression}\nexcept Exception as error:\n    leaked = error")
        else:
            self.run(prefix + expression)
        if prefix:
            self.held.append("leaked")
            self._open_up(expression)

    def _open_up(self, expression: str) -> None:
        """Drive a generator, enter a context, or call a closure."""
        result, form = self.names["leaked"], ""
        if isinstance(result, abc.Iterator):
            form = "list({})"
        elif hasattr(result, "__enter__") and result is not self.names[self.subject]:
            form = "{}.__enter__()"
        elif inspect.isfunction(result) or inspect.ismethod(result):
            form = "{}" + self.call("leaked", "").removeprefix("leaked").replace("{", "{{").replace("}", "}}")
        if form:
            self.run("leaked = " + form.format("leaked"))

    def _state(self) -> dict[int, tuple[str, Any]]:
        subject, attribute = self.names[self.subject], self.plan["attribute"]
        return walk(
            f"{self.subject}.{attribute}", getattr(subject, attribute, None), subject, True, self.plan
        )

    def _learn_keys(self) -> None:
        for _, thing in self._state().values():
            plain = [*thing, *thing.values()] if isinstance(thing, dict) else []
            self.arguments.seen += [each for each in plain[:_WIDEST] if type(each) in (str, int)]

    def _shared(self) -> list[str]:
        inside = self._state()
        for name in reversed(self.held):
            reached = walk(name, self.names[name], self.names[self.subject], False, self.plan)
            for identity, (path, thing) in reached.items():
                if identity in inside and (ending := changes(path, inside[identity][0], thing)):
                    return ending
        return []


def _works(lines: list[str]) -> bool:
    try:
        signal.alarm(2)
        exec("\n".join(lines), {})
    except (Exception, SystemExit):
        return False
    return True


def _shortest(lines: list[str], deadline: float) -> list[str]:
    """The script without the lines that it works without. The last two are its point."""

    def script(value: Value) -> list[str]:
        return [*filter(None, map(render, value.children)), *lines[-2:]]

    def first_working(values: abc.Sequence[Value]) -> Value | None:
        return next((value for value in values if _works(script(value))), None)

    whole = Value(Shape("many", [OMITTED]), None, tuple(Value(fixed(line)) for line in lines[:-2]))
    return script(shrink(whole, first_working, lambda: time.process_time() > deadline + 1))


def search(plan: dict[str, Any]) -> str | None:
    generator, deadline = Generator((), 0), time.process_time() + plan["seconds"]
    for module in {lead["module"] for lead in plan["leads"]}:
        importlib.import_module(module)
    for number in range(plan["attempts"]):
        if time.process_time() > deadline:
            break
        lead = plan["leads"][number % len(plan["leads"])]
        try:
            signal.alarm(2)
            lines = Attempt(plan, lead, generator).script(number // len(plan["leads"]) % 4)
        except (Exception, SystemExit):
            continue
        if lines and _works(lines):
            is_repeatable = lead["class"] and plan["is_per_object"]
            return "\n".join(_shortest(lines, deadline) if is_repeatable else lines) + "\n"
    return None


def _give_up(*_: object) -> None:
    raise TimeoutError


def main(plan_file: str, script_file: str) -> None:
    signal.signal(signal.SIGALRM, _give_up)
    script = search(json.loads(Path(plan_file).read_bytes()))
    signal.alarm(0)
    if script:
        Path(script_file).write_text(script, encoding="utf-8")
