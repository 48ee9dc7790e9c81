"""Writes down the arguments with which a test run calls some functions.

An object is written as the call that made it, so that each side builds it with its own constructor.
"""

from __future__ import annotations

import ast
import collections
import enum
import functools
import json
import linecache
import os
import sys
import threading
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType
from typing import Any

UNKNOWN = ["unknown"]
_STARRED, _DOUBLE_STARRED, _RESUMABLE = 0x04, 0x08, 0x20 | 0x80 | 0x200
_ENOUGH_CALLS, _MOST_CALLS, _MOST_LOOKS = 30, 80, 3000
_MOST_ITEMS, _LONGEST_TEXT, _DEEPEST = 60, 4000, 6
_BY_TEXT = {"decimal": "Decimal", "fractions": "Fraction", "uuid": "UUID"}


def _reference(kind: type) -> str:
    return f"{kind.__module__}:{kind.__qualname__}"


def _callable(value: Any) -> Any:
    """By its name, or a lambda by its text if it needs nothing from around it."""
    if value.__name__ != "<lambda>":
        is_named = getattr(sys.modules.get(value.__module__), value.__qualname__, None) is value
        return ["name", _reference(value)] if is_named and "test" not in value.__module__ else UNKNOWN
    code = value.__code__
    if code.co_freevars or not value.__globals__.keys().isdisjoint(code.co_names):
        return UNKNOWN
    texts = _lambdas(code.co_filename).get(code.co_firstlineno, [])
    return ["code", f"({texts[0]})"] if len(texts) == 1 and texts[0].isascii() else UNKNOWN


@functools.lru_cache(maxsize=None)
def _lambdas(file: str) -> dict[int, list[str]]:
    source = "".join(linecache.getlines(file))
    found = collections.defaultdict(list)
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Lambda) and node.lineno == node.end_lineno and not node.args.defaults:
            found[node.lineno].append(ast.get_source_segment(source, node) or "")
    return found


class Recorder:
    def __init__(self, plan: dict[str, Any]) -> None:
        self._root = plan["root"] + "/"
        self._wanted = plan["functions"]
        self._log = os.open(plan["log"], os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._write, self._encode = os.write, json.JSONEncoder().encode  # tests mock these
        self._references: dict[int, tuple[CodeType, str]] = {}
        self._made: dict[int, tuple[object, Any]] = {}
        self._looks: collections.Counter[Any] = collections.Counter()
        self._written: dict[str, set[str]] = collections.defaultdict(set)
        self._kinds: set[tuple[str, ...]] = set()
        self._classes = set(plan["classes"])

    def trace(self, frame: FrameType, event: str, argument: Any) -> None:
        code = frame.f_code
        known = self._references.get(id(code))
        if known is None:
            known = self._references[id(code)] = (code, self._reference_of(code))
        if known[1]:
            try:  # noqa: SIM105 (this runs for every call)
                self._called(frame, known[1])
            except Exception:
                pass

    def _reference_of(self, code: CodeType) -> str:
        if code.co_name == "__init__":
            is_own = (
                code.co_filename.startswith((self._root, "<")) and "site-packages" not in code.co_filename
            )
            return "__init__" if is_own and code.co_argcount else ""
        for name, first, last, reference in self._wanted.get(code.co_filename[len(self._root) :], ()):
            if name == code.co_name and first <= code.co_firstlineno <= last:
                return str(reference)
        return ""

    def _called(self, frame: FrameType, reference: str) -> None:
        code = frame.f_code
        # A generator's frame is entered again at each step, with its arguments no longer as they came.
        resumed = (
            code.co_flags & _RESUMABLE and frame.f_lasti > 2 * len(code.co_cellvars + code.co_freevars) + 8
        )
        if resumed or self._looks[code] > _MOST_LOOKS:
            return
        self._looks[code] += 1
        variables = frame.f_locals
        count = code.co_argcount + code.co_kwonlyargcount
        names, others = code.co_varnames[:count], list(code.co_varnames[count:])
        is_bound = reference == "__init__" or names[:1] in (("self",), ("cls",))
        receiver = variables[names[0]] if is_bound else None
        if reference == "__init__" and id(receiver) in self._made:
            return
        given = {name: variables[name] for name in names[is_bound:]}
        rest = variables[others.pop(0)] if code.co_flags & _STARRED else ()
        given.update(variables[others[0]] if code.co_flags & _DOUBLE_STARRED else {})
        call = [{name: self._tree(value) for name, value in given.items()}, [self._tree(v) for v in rest]]
        kinds = tuple(type(value).__name__ for value in given.values())
        if reference == "__init__":
            self._made[id(receiver)] = (receiver, call)
            if not self._classes.isdisjoint(map(_reference, type(receiver).__mro__)):
                self._keep(_reference(type(receiver)), call, kinds)
        else:
            self._keep(reference, call, kinds)

    def _keep(self, reference: str, call: Any, kinds: tuple[str, ...]) -> None:
        written = self._written[reference]
        if len(written) < (_ENOUGH_CALLS if (reference, *kinds) in self._kinds else _MOST_CALLS):
            line = self._encode([reference, call]) + "\n"
            if line not in written:
                written.add(line)
                self._kinds.add((reference, *kinds))
                self._write(self._log, line.encode())

    def _tree(self, value: Any, depth: int = 0) -> Any:
        kind = type(value)
        if value is None or kind in (bool, int, float):
            return value
        if kind in (str, bytes):
            text = value if kind is str else ["bytes", value.decode("latin-1")]
            return text if len(value) < _LONGEST_TEXT else UNKNOWN
        if depth > _DEEPEST:
            return UNKNOWN
        if kind in (list, tuple, set, frozenset, dict):
            if len(value) > _MOST_ITEMS:
                return UNKNOWN
            if kind is dict:
                return ["dict", [[self._tree(part, depth + 1) for part in pair] for pair in value.items()]]
            return [kind.__name__, [self._tree(item, depth + 1) for item in value]]
        return self._standard(value) or self._object(value, depth)

    def _standard(self, value: Any) -> Any:
        kind = type(value)
        module, name = kind.__module__, kind.__name__
        if isinstance(value, enum.Enum):
            return ["enum", _reference(kind), value.name, list(kind.__members__)]
        if _BY_TEXT.get(module) == name or module.startswith("pathlib"):
            return ["text", "pathlib:Path" if module.startswith("pathlib") else _reference(kind), str(value)]
        if module == "datetime" and name in ("date", "datetime") and not getattr(value, "tzinfo", None):
            return [name, list(value.timetuple()[: 3 if name == "date" else 6])]
        if module == "datetime" and name == "timedelta":
            return ["timedelta", value.total_seconds()]
        if kind in (type, FunctionType, BuiltinFunctionType):
            return _callable(value)
        return None

    def _object(self, value: Any, depth: int) -> Any:
        kind = type(value)
        reference = _reference(kind)
        if reference == "types:SimpleNamespace":
            return ["namespace", {name: self._tree(held, depth + 1) for name, held in vars(value).items()}]
        if "<locals>" in reference:
            return UNKNOWN
        file = getattr(sys.modules.get(kind.__module__), "__file__", None) or ""
        if not file.startswith(self._root) or "site-packages" in file:
            return UNKNOWN
        self._keep_import_root(kind.__module__, file)
        fields = [name for name, field in getattr(kind, "__dataclass_fields__", {}).items() if field.init]
        fields = fields or list(getattr(kind, "_fields", None) or getattr(kind, "__pydantic_fields__", ()))
        if fields:
            return [
                "call",
                reference,
                [{n: self._tree(getattr(value, n, ...), depth + 1) for n in fields}, []],
            ]
        if id(value) in self._made:
            return ["call", reference, self._made[id(value)][1]]
        is_bare = kind.__init__ is object.__init__ and not getattr(value, "__dict__", None)
        return ["call", reference, [{}, []]] if is_bare else UNKNOWN

    def _keep_import_root(self, module: str, file: str) -> None:
        """A test's own classes are often in a folder that only the test runner puts on the path."""
        parts = file[len(self._root) :].split("/")
        self._keep("", "/".join(parts[: -module.count(".") - 1 - (parts[-1] == "__init__.py")]), ())


def install(plan_file: str) -> None:
    with open(plan_file, encoding="utf-8") as stream:
        recorder = Recorder(json.load(stream))
    threading.settrace(recorder.trace)
    sys.settrace(recorder.trace)
