"""Plain arguments for the calls in a leak's script."""

from __future__ import annotations

import inspect
import re
from typing import Any

from ..inputs import type_shapes
from ..inputs.generation import Generator
from ..inputs.shapes import OMITTED, Shape, fixed, named, render
from ..inputs.type_shapes import choice, wrapped
from ..witness.introspection import ANY, Parameter, lookup, parameters_of
from ..witness.scenario import Speller

_PLAIN_NAME = re.compile(
    r"(^|_)(name|id|key|title|text|label|path|url|word|message|tag|index|count|size|n|i)$"
)
#: A leak shows with any value, so the script uses those that read best.
_PLAIN = {"str": ["'a'"], "int": ["0", "1"], "float": ["1.0"], "bytes": ["b'a'"]}
_FLAT = {"list": ["['a']", "[1]"], "dict": ["{'a': 'a'}", "{'a': 1}"]}
_MOCK = fixed("Mock()")
_DEEPEST = 2


class Arguments(type_shapes.TypeShapes):
    """Source code for values, from annotations and from the calls that the tests make.

    A leak of a value that the annotation forbids would be no witness, so an unknown type gets a mock.
    """

    def __init__(self, plan: dict[str, Any], generator: Generator) -> None:
        self._plan, self._generator, self._speller, self._depth = plan, generator, Speller(False, {}), 0
        #: The statement that each word needs.
        self.imports = {
            "Mock(": "from unittest.mock import Mock",
            "asyncio.": "import asyncio",
            **plan["imports"],
        }
        #: Plain values that the object holds or has returned. They make good keys.
        self.seen: list[str | int] = []

    def for_call(self, function: Any, name: str) -> list[tuple[str, str]]:
        """Pairs of a parameter's name, or `name=` for a keyword, and its value."""
        examples, rng = self._plan["examples"].get(name), self._generator.rng
        if examples and rng.random() < 0.5:
            return [(label, text) for label, text in rng.choice(examples)]
        call = self._generator.fresh(Shape("form", self._parameters(function)))
        pairs = [
            (each.shape.name + "=" * bool(each.shape.before), self._speller(render(each.children[0])))
            for each in call.children
            if each.children
        ]
        for alias, (module, top) in self._speller.imports.items():
            self.imports[alias] = f"from {module} import {top}" + (f" as {alias}" if alias != top else "")
        return pairs

    def _parameters(self, function: Any) -> list[Shape]:
        try:
            parameters = parameters_of(function)
            written = inspect.signature(function).parameters
        except (TypeError, ValueError, AttributeError):
            return []
        shapes = []
        for parameter in parameters:
            name, passing = parameter.name, parameter.passing
            is_optional = parameter.optional or passing in ("*", "**")
            if is_optional and (name.startswith("_") or passing == "positional"):
                continue
            is_keyword = passing in ("keyword", "**") or (parameter.optional and passing == "either")
            inner = self._parameter(parameter, written[name].annotation)
            shape = Shape("argument", [inner], f"{name}=" if is_keyword else "", name=name)
            shapes.append(Shape("union", [OMITTED, shape]) if is_optional else shape)
        return sorted(
            shapes, key=lambda shape: bool(shape.parts[-1].before if shape.kind == "union" else shape.before)
        )

    def _parameter(self, parameter: Parameter, annotation: Any) -> Shape:
        described = parameter.type or parameter.default_type
        if described == ("unknown",) and isinstance(annotation, str):  # go by its first word
            word = re.split(r"\W", annotation.lower().removeprefix("optional["))[0]
            return choice(*{**_PLAIN, **_FLAT}.get(word, ["Mock()"]))
        if described and described != ANY:
            return self.of_type(described)
        if parameter.name.endswith(("size", "limit", "capacity", "ttl", "timeout")):
            return fixed("10")
        # To pass a list as a `name` would show nothing about how the class is used.
        if not described and (self._depth > 1 or _PLAIN_NAME.search(parameter.name)):
            return choice("'a'", "'a'", "0", "1", *map(ascii, self.seen))
        return self.of_type(ANY)

    def of_type(self, described: Any) -> Shape:
        kind = described[0]
        if kind in _PLAIN:
            return choice(*_PLAIN[kind], *(ascii(each) for each in self.seen if type(each).__name__ == kind))
        if kind in ("any", "variable"):
            plain = choice("'a'", "'a'", "0", "1", *map(ascii, self.seen))
            if self._depth >= _DEEPEST:
                return Shape("union", [plain, plain, fixed("[1]")])
            holders = (self.of_type(each) for each in (("many", "list", ANY), ("dict", "", ("str",), ANY)))
            return Shape("union", [plain, plain, *holders, _MOCK])
        self._depth += kind != "union"
        shape = None if kind == "callable" else super().of_type(described)
        if shape and kind in ("many", "dict"):
            for collection in shape.parts if shape.kind == "union" else [shape]:
                collection.low = collection.high = 1
        if shape and kind == "dict" and described[2] == ("str",) and self._plan["keys"]:
            held = self.of_type(described[3])
            fields = [wrapped(f"{key!a}: ", held) for key in self._plan["keys"]]
            shape = Shape("union", [shape, Shape("form", fields, "{", "}")])
        self._depth -= kind != "union"
        return shape or _MOCK

    def _instance(self, reference: str) -> Shape | None:
        kind = lookup(reference)
        if self._depth > _DEEPEST + 1 or inspect.isabstract(kind) or getattr(kind, "_is_protocol", False):
            return None
        examples = self._plan["examples"].get(kind.__name__, ())
        written = [
            ", ".join(label + text if label.endswith("=") else text for label, text in e) for e in examples
        ]
        made = Shape("form", self._parameters(kind))
        return wrapped(
            named(reference) + "(", Shape("union", [made, choice(*written)]) if written else made, ")"
        )
