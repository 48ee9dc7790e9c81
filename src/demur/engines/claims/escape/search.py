"""Looks for a few lines that change an object's private state from outside.

It runs as a script in the project's interpreter, so it needs only the standard library of Python 3.9.
"""

from __future__ import annotations

import collections
import dataclasses
import enum
import importlib
import inspect
import json
import random
import re
import signal
import sys
import time
import types
import typing
from collections import abc
from pathlib import Path
from typing import Any
from unittest.mock import Mock

MARK = "changed from outside"
_SCALARS = (str, bytes, int, float, bool, type(None))
_NOT_DATA = (*_SCALARS, type, types.ModuleType, types.FunctionType, types.MethodType, enum.Enum)
_PLAIN_NAME = re.compile(
    r"(^|_)(name|id|key|title|text|label|path|url|word|message|tag|index|count|size|n|i)$"
)
_SAMPLES = {
    "str": ["'a'"],
    "int": ["0", "1"],
    "float": ["1.0"],
    "bool": ["False", "True"],
    "bytes": ["b'a'"],
    "NoneType": ["None"],
    "bytearray": ["bytearray(b'a')"],
    "date": ["datetime.date(2020, 1, 1)"],
    "datetime": ["datetime.datetime(2020, 1, 1)"],
    "Decimal": ["decimal.Decimal(1)"],
    "Path": ["pathlib.Path('a')"],
}
_IMPORTS = {name + ".": f"import {name}" for name in ("asyncio", "datetime", "decimal", "pathlib")}
_DEEPEST, _WIDEST = 5, 20


class _Unread:
    """Stands for a type that is imported for type checkers only."""


def _loaded_class(name: str, module: str) -> type:
    """The one class of this name in the package, as far as that has been imported."""
    package = module.partition(".")[0]
    homes = [home for title, home in list(sys.modules.items()) if title.partition(".")[0] == package]
    found = {each for home in homes if inspect.isclass(each := getattr(home, "__dict__", {}).get(name))}
    return found.pop() if len(found) == 1 else _Unread


def _hints(annotated: Any) -> dict[str, Any]:
    missing: dict[str, Any] = {}
    for _ in range(_WIDEST):
        try:
            return typing.get_type_hints(annotated, localns=missing or None)
        except NameError as error:
            for name in re.findall(r"'(\w+)'", str(error)):
                missing[name] = _loaded_class(name, getattr(annotated, "__module__", ""))
        except Exception:
            break
    return {}


class Arguments:
    """Source code for values, from annotations and from the calls that the tests make."""

    def __init__(self, plan: dict[str, Any], chance: random.Random) -> None:
        self.plan, self.chance = plan, chance
        self.imports = {"Mock(": "from unittest.mock import Mock", **_IMPORTS, **plan["imports"]}
        #: Plain values that the object holds or has returned. They make good keys.
        self.seen: list[str] = []

    def for_call(self, function: Any, name: str, depth: int = 0) -> list[tuple[str, str]]:
        """Pairs of a parameter's name, or `name=` for a keyword, and its value."""
        examples = self.plan["examples"].get(name)
        if examples and self.chance.random() < 0.5:
            return [(label, text) for label, text in self.chance.choice(examples)]
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            return []
        is_plain_class = inspect.isclass(function) and not dataclasses.is_dataclass(function)
        hints = _hints(function.__init__ if is_plain_class else function)
        pairs, has_gap = [], False
        for parameter in parameters:
            is_starred = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
            is_optional = is_starred or parameter.default is not parameter.empty
            if is_optional and (parameter.name.startswith("_") or self.chance.random() < 0.6):
                has_gap = True
                continue
            by_name = parameter.kind in (parameter.KEYWORD_ONLY, parameter.VAR_KEYWORD) or (
                has_gap and not is_starred
            )
            hint = hints.get(parameter.name, parameter.annotation)
            if hint is parameter.empty and is_optional and isinstance(parameter.default, _SCALARS[:-1]):
                hint = type(parameter.default)
            pairs.append((parameter.name + "=" * by_name, self.value(hint, parameter.name, depth)))
        return pairs

    def value(self, hint: Any, name: str, depth: int) -> str:
        origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
        title = getattr(origin, "__name__", "") or str(origin)
        if depth > 3:
            return "1"
        # A leak of a value that the annotation forbids would be no witness, so nothing mutable is guessed.
        if isinstance(hint, str):  # it could not be evaluated: go by the first word
            word = re.split(r"\W", hint.lower().removeprefix("optional["))[0]
            flat = {"list": ["['a']", "[1]"], "dict": ["{'a': 'a'}", "{'a': 1}"], **_SAMPLES}
            return self.chance.choice(flat.get(word, ["Mock()"]))
        if origin is _Unread or isinstance(hint, typing.ForwardRef):
            return "Mock()"
        if title in _SAMPLES:
            known = [text for text in self.seen if type(eval(text)) is origin]
            return self.chance.choice(_SAMPLES[title] + known)
        if "Literal" in title:
            return repr(self.chance.choice(parts))
        if "Union" in title:
            return self.value(self.chance.choice(parts), name, depth)
        if origin is abc.Callable or getattr(origin, "_is_protocol", False):
            return "Mock()"
        if inspect.isclass(origin) and origin not in (object, Any, inspect.Parameter.empty):
            return self._of_class(origin, parts, name, depth)
        return self._guess(name, depth, is_free=hint is not inspect.Parameter.empty)

    def _of_class(self, kind: Any, parts: tuple[Any, ...], name: str, depth: int) -> str:
        def part(position: int) -> str:
            return self.value(parts[position] if parts else Any, "", depth + 1)

        if issubclass(kind, dict) and hasattr(kind, "__total__"):
            fields = _hints(kind).items()
            return (
                "{" + ", ".join(f"{key!r}: {self.value(hint, key, depth + 1)}" for key, hint in fields) + "}"
            )
        if kind.__module__ in ("builtins", "collections", "collections.abc"):
            if issubclass(kind, abc.Mapping):
                keys = self.plan["keys"] if not parts or parts[0] is str else []
                keys = (
                    [repr(key) for key in keys]
                    if keys and self.chance.random() < 0.5
                    else [part(0) if parts else "'a'"]
                )
                return "{" + ", ".join(f"{key}: {part(-1)}" for key in keys) + "}"
            if kind is tuple:
                return (
                    "("
                    + "".join(f"{part(n)}, " for n, each in enumerate(parts or [0]) if each is not ...)
                    + ")"
                )
            if issubclass(kind, abc.Set):
                return "{" + (part(0) if parts else "'a'") + "}"
            return f"[{part(0)}]"
        if inspect.isabstract(kind):
            return "Mock()"
        self.imports[kind.__name__] = f"from {kind.__module__} import {kind.__name__}"
        if issubclass(kind, enum.Enum):
            return f"{kind.__name__}.{self.chance.choice(list(kind)).name}"
        pairs = self.for_call(kind, kind.__name__, depth + 1)
        return f"{kind.__name__}({', '.join(label * label.endswith('=') + text for label, text in pairs)})"

    def _guess(self, name: str, depth: int, *, is_free: bool) -> str:
        if name.endswith(("size", "limit", "capacity", "ttl", "timeout")):
            return "10"
        plain = ["'a'", "'a'", "0", "1", *self.seen]
        # To pass a list as a `name` would show nothing about how the class is used.
        if depth > 1 or (not is_free and _PLAIN_NAME.search(name)):
            return self.chance.choice([*plain, "[1]"] if is_free else plain)
        shape = self.chance.choice([None, None, list, dict, abc.Callable])
        return self.value(shape, name, depth) if shape else self.chance.choice(plain)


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

    def __init__(self, plan: dict[str, Any], lead: dict[str, Any], chance: random.Random) -> None:
        self.plan, self.lead, self.chance = plan, lead, chance
        self.arguments = Arguments(plan, chance)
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
                while variable in (*self.names, self.subject, "leaked", "list"):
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
            self.arguments.seen += [repr(each) for each in plain[:_WIDEST] if type(each) in (str, int)]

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


def search(plan: dict[str, Any]) -> str | None:
    chance, deadline = random.Random(0), time.process_time() + plan["seconds"]
    for module in {lead["module"] for lead in plan["leads"]}:
        importlib.import_module(module)
    for number in range(plan["attempts"]):
        if time.process_time() > deadline:
            break
        lead = plan["leads"][number % len(plan["leads"])]
        try:
            signal.alarm(2)
            lines = Attempt(plan, lead, chance).script(number // len(plan["leads"]) % 4)
        except (Exception, SystemExit):
            continue
        if lines and _works(lines):
            for line in reversed(lines[:-2]) if lead["class"] and plan["is_per_object"] else ():
                shorter = [other for other in lines if other is not line]
                lines = shorter if _works(shorter) else lines
            return "\n".join(lines) + "\n"
    return None


def _give_up(*_: object) -> None:
    raise TimeoutError


if __name__ == "__main__":
    signal.signal(signal.SIGALRM, _give_up)
    plan_file, script_file = map(Path, sys.argv[1:])
    script = search(json.loads(plan_file.read_text(encoding="utf-8")))
    signal.alarm(0)
    if script:
        script_file.write_text(script, encoding="utf-8")
