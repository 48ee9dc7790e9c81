"""The shapes of the standard types."""

from __future__ import annotations

from typing import Any, Mapping, Sequence

from .shapes import OMITTED, Shape, fixed, many, named, one_of

_BRACKETS = {
    "list": ("[", "]"),
    "tuple": ("tuple([", "])"),
    "set": ("set([", "])"),
    "frozenset": ("frozenset([", "])"),
    "iterator": ("iter([", "])"),
    "deque": (named("collections:deque") + "([", "])"),
}
#: A parameter that asks for less than a list must work with more than lists.
_SERVED_BY = {"sequence": ("list", "tuple"), "iterable": ("list", "list", "iterator")}


def wrapped(before: str, inner: Shape, after: str = "") -> Shape:
    return Shape("form", [inner], before, after)


def choice(*codes: str) -> Shape:
    return Shape("union", [fixed(code) for code in codes])


def leaf(kind: str, low: float | None = None, high: float | None = None) -> Shape:
    shape = Shape(kind)
    shape.low, shape.high = shape.low if low is None else low, shape.high if high is None else high
    return shape


def simple(name: str, bounds: Mapping[str, float]) -> Shape | None:
    if name in ("int", "float", "Decimal"):
        step = 1 if name == "int" else 0.01
        low = bounds["gt"] + step if "gt" in bounds else bounds.get("ge")
        return leaf(name.lower(), low, bounds["lt"] - step if "lt" in bounds else bounds.get("le"))
    if name in ("str", "bytes", "date", "datetime"):
        return Shape(name)
    if name.endswith("Path"):
        return wrapped(named(f"pathlib:{name}") + "(", Shape("str"), ")")
    return {
        "bool": choice("False", "True"),
        "bytearray": wrapped("bytearray(", Shape("bytes"), ")"),
        "complex": Shape("form", [Shape("float"), Shape("float")], "complex(", ")"),
        "Fraction": Shape("form", [Shape("int"), leaf("int", 1)], named("fractions:Fraction") + "(", ")"),
        "time": Shape("form", [leaf("int", 0, 23), leaf("int", 0, 59)], named("datetime:time") + "(", ")"),
        "UUID": wrapped(named("uuid:UUID") + "(int=", leaf("int", 0), ")"),
        "timedelta": Shape(
            "union",
            [
                wrapped(f"{named('datetime:timedelta')}({unit}=", leaf("int", -(10**8), 10**8), ")")
                for unit in ("seconds", "days")
            ],
        ),
    }.get(name)


def collection(kind: str, element: Shape | None) -> Shape:
    return Shape("union", [many(element, *_BRACKETS[each]) for each in _SERVED_BY.get(kind, (kind,))])


def mapping(key: Shape | None, value: Shape | None, kind: str = "") -> Shape:
    pair = Shape("form", [key, value], between=": ") if key and value else None
    return many(pair, named(f"collections:{kind}") + "({", "})") if kind else many(pair, "{", "}")


def fixed_tuple(parts: Sequence[Shape]) -> Shape:
    return Shape("form", parts, "(", ",)" if len(parts) == 1 else ")")


def optional(shape: Shape) -> Shape:
    return Shape("union", [OMITTED, shape, shape])


def anything() -> Shape:
    shape = Shape(
        "form", [Shape("union", [Shape("int"), Shape("int"), Shape("str"), Shape("str"), fixed("None")])]
    )
    shape.guessed = True
    return shape


class TypeShapes:
    """Makes shapes from annotations, as `introspection.describe` gives them. A subclass adds classes."""

    def of_type(self, described: Any) -> Shape | None:
        kind, *details = described
        if kind == "code":
            return fixed(details[0])
        if kind in ("any", "variable"):
            return anything() if kind == "any" else Shape("int")
        if kind == "union":
            options = [self.of_type(option) for option in details[0]]
            is_empty = [option is not None and option.before == "None" for option in options]
            return one_of(options + [option for option, empty in zip(options, is_empty) if not empty])
        if kind == "many":
            return collection(details[0], self.of_type(details[1]))
        if kind == "dict":
            return mapping(self.of_type(details[1]), self.of_type(details[2]), details[0])
        if kind in ("tuple", "record"):
            return self._with_fields(kind, details[0])
        if kind == "callable":
            result = self.of_type(details[0])
            return wrapped("lambda *args, **kwargs: ", result) if result else None
        if kind == "class":
            return self._instance(details[0])
        return simple(kind, details[0] if details else {})

    def _with_fields(self, kind: str, fields: list[Any]) -> Shape | None:
        parts = []
        for field in fields:
            key, required, described = field if kind == "record" else ("", True, field)
            inner = self.of_type(described)
            if inner:
                part = wrapped(f"{key!a}: ", inner) if key else inner
                parts.append(part if required else optional(part))
            elif required:
                return None
        return Shape("form", parts, "{", "}") if kind == "record" else fixed_tuple(parts)

    def _instance(self, reference: str) -> Shape | None:
        return None
