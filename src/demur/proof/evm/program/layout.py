"""Where solc and Vyper keep each storage variable."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from demur.proof.evm.program import abi


class Variable(NamedTuple):
    slot: int
    #: In bytes, from the low end of the slot.
    offset: int
    #: A key of `Layout.shapes`.
    shape: str


@dataclass(frozen=True)
class Shape:
    label: str
    form: Literal["value", "mapping", "array", "list", "struct", "text", "other"]
    #: In bytes.
    size: int = 32
    #: Of a value, or of a mapping's keys.
    type: abi.Type | None = None
    #: The shape of a mapping's values, or of the elements.
    item: str = ""
    length: int = 0
    members: Mapping[str, Variable] = field(default_factory=dict)


@dataclass(frozen=True)
class Layout:
    variables: Mapping[str, Variable] = field(default_factory=dict)
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    is_vyper: bool = False


def parse(document: Mapping[str, Any]) -> Layout:
    """Raises KeyError, ValueError, TypeError or AttributeError for JSON that is no layout."""
    if "storage_layout" in document or "code_layout" in document or not document:
        shapes: dict[str, Shape] = {}
        listed = flattened(document.get("storage_layout", {}), "slot")
        variables = {name: Variable(int(item["slot"]), 0, item["type"]) for name, item in listed.items()}
        for variable in variables.values():
            _vyper_shape(variable.shape, shapes)
        return Layout(variables, shapes, is_vyper=True)
    types = document["types"] or {}
    layout = Layout(_variables(document["storage"]), {name: _solc_shape(name, types) for name in types})
    used = [variable.shape for variable in layout.variables.values()]
    for shape in layout.shapes.values():
        used += [member.shape for member in shape.members.values()] + [shape.item] * bool(shape.item)
    if missing := set(used) - set(layout.shapes):
        raise KeyError(min(missing))
    return layout


def flattened(listed: Mapping[str, Any], key: str) -> dict[str, Mapping[str, Any]]:
    """Vyper nests the variables of modules. Here `token.owner` becomes `token_owner`."""
    found = {}
    for name, item in listed.items():
        if isinstance(item.get(key), int):
            found[name] = item
        else:
            found |= {f"{name}_{inner}": each for inner, each in flattened(item, key).items()}
    return found


def _variables(listed: list[Mapping[str, Any]]) -> dict[str, Variable]:
    """Private variables of different base contracts may share a name. The second is then `name_2`."""
    found: dict[str, Variable] = {}
    for item in listed:
        name, count = str(item["label"]), 1
        while name in found:
            count += 1
            name = f"{item['label']}_{count}"
        found[name] = Variable(int(item["slot"]), int(item["offset"]), item["type"])
        if not (0 <= found[name].slot < 2**256 and 0 <= found[name].offset < 32):
            raise ValueError(f"the place of {name}")
    return found


def _solc_type(described: Mapping[str, Any]) -> abi.Type:
    label = described["label"]
    if label.startswith(("contract ", "address")):
        return abi.named("address")
    if label.startswith("enum "):
        return abi.named(f"uint{8 * int(described['numberOfBytes'])}")
    return abi.named(label)


def _solc_shape(name: str, types: Mapping[str, Any]) -> Shape:
    described = types[name]
    label, size = described["label"], int(described["numberOfBytes"])
    if size < 1:
        raise ValueError(f"the size of {label}")
    match described["encoding"]:
        case "mapping":
            return Shape(label, "mapping", type=_solc_type(types[described["key"]]), item=described["value"])
        case "dynamic_array":
            return Shape(label, "list", item=described["base"])
        case "bytes":
            return Shape(label, "text")
    if "members" in described:
        return Shape(label, "struct", size, members=_variables(described["members"]))
    if "base" in described:
        return Shape(label, "array", size, item=described["base"], length=int(label.rpartition("[")[2][:-1]))
    of = _solc_type(described)
    # The layout does not say what a user-defined value type wraps, so it is read as it is stored.
    return Shape(label, "value", size, of if of.bits else abi.named(f"uint{8 * size}"))


def _vyper_shape(label: str, shapes: dict[str, Shape]) -> Shape:
    shape = Shape(label, "other")
    if match := re.fullmatch(r"HashMap\[([^,]+), *(.+)\]", label):
        _vyper_shape(match[2], shapes)
        key = "bytes" if match[1].startswith(("String[", "Bytes[")) else match[1]
        shape = Shape(label, "mapping", type=abi.named(key), item=match[2])
    elif label.startswith(("String[", "Bytes[")) and label.count("[") == 1:
        shape = Shape(label, "text", 32 + -(-int(label.partition("[")[2][:-1]) // 32) * 32)
    elif match := re.fullmatch(r"DynArray\[(.+), *(\d+)\]", label) or re.fullmatch(r"(.+)\[(\d+)\]", label):
        item, is_list = _vyper_shape(match[1], shapes), match.re.pattern.startswith("Dyn")
        size = item.size * int(match[2]) + 32 * is_list
        if item.form != "other":
            shape = Shape(label, "list" if is_list else "array", size, item=match[1], length=int(match[2]))
    elif abi.named(label).bits:
        shape = Shape(label, "value", type=abi.named(label))
    shapes[label] = shape
    return shape
