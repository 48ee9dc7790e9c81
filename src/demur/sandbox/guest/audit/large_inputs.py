"""Runs inside the sandbox: inputs that are grown from small ones, up to the bounds of a domain."""

from __future__ import annotations

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from . import perturbing
from .calls import Call, Contract

#: Makes the arguments of a size. None where there are none of the claim's types.
Growth = Callable[[int], "tuple[Any, ...] | None"]
_LONGEST, _BEYOND_ANY_BOUND = 2**17, 2**16384
_SIZES = (300, 600, 1000, 1200, 2048, 5000, 20_000, 100_000)
_BASES = 6
#: CPU seconds for one call, and for a whole search.
SECONDS, _SECONDS_IN_ALL = 0.2, 8.0
_NUMBER_STYLES, _LENGTH_STYLES = ("up", "down"), ("repeated", "cycled", "ascending", "descending")


def overflowing(
    domain: Contract, function: Any, calls: list[Call], constants: list[Any]
) -> list[tuple[Any, ...]]:
    """An input that exhausts the stack, of a size on which the domain sets a bound."""
    bounds = [each for each in constants if type(each) is int and each > _SIZES[0]]
    sizes = sorted({*_SIZES, *(bound + step for bound in bounds for step in (-1, 0))})
    for style, growth in growths(domain, calls):
        if not _is_bounded(domain, style, growth, bounds):
            continue
        for arguments in filter(None, map(growth, sizes)):
            if domain.admits(arguments, SECONDS):
                call = domain.call(function, arguments, SECONDS)
                if call.overflows:
                    return [arguments]
                if call.ending == "late":
                    break
    return []


def _is_bounded(domain: Contract, style: str, growth: Growth, bounds: list[int]) -> bool:
    is_length = style in _LENGTH_STYLES
    if (
        is_length
        and any("len(" in text for text in domain.written["pre"])
        and max(bounds, default=0) >= _LONGEST
    ):
        return True  # no list that is longer than such a bound can be built
    beyond = growth(_LONGEST if is_length else _BEYOND_ANY_BOUND)
    return beyond is not None and domain.admits(beyond, SECONDS) is False


def growths(contract: Contract, calls: list[Call]) -> Iterator[tuple[str, Growth]]:
    """Ways to grow one argument, or all together, from a few small inputs. They stop when the time is up."""
    deadline = time.process_time() + _SECONDS_IN_ALL
    filled = sorted((call.arguments for call in calls), key=lambda arguments: not all(arguments))
    count = len(contract.written["parameters"])
    places = [*([at] for at in range(count)), *([list(range(count))] if count > 1 else [])]
    for base, chosen, style in itertools.product(filled[:_BASES], places, _NUMBER_STYLES + _LENGTH_STYLES):
        growth = partial(_arguments, base, chosen, style, contract.written["types"])
        if time.process_time() < deadline and growth(_SIZES[0]) not in (None, base):
            yield style, growth


def _arguments(
    base: tuple[Any, ...], chosen: list[int], style: str, types: Sequence[Any] | None, size: int
) -> tuple[Any, ...] | None:
    if style in _LENGTH_STYLES and size > _LONGEST:
        return None
    made = tuple(_grown(value, style, size) if at in chosen else value for at, value in enumerate(base))
    sample = tuple(value[:3] if type(value) is list else value for value in made)
    return made if types is None or all(map(perturbing.conforms, sample, types)) else None


def _grown(value: Any, style: str, size: int) -> Any:
    kind = type(value)
    if style in _NUMBER_STYLES:
        if kind in (list, tuple, set):
            return kind(_grown(item, style, size) for item in value)
        return value if kind is not int else size if style == "up" else -size
    if kind not in (str, list, tuple, set) or not value:
        return value
    items = list(value)
    if style in ("ascending", "descending") and type(items[0]) is int:
        return kind(range(size) if style == "ascending" else range(size - 1, -1, -1))
    stretched = itertools.islice(itertools.cycle(items[:1] if style == "repeated" else items), size)
    return "".join(stretched) if kind is str else kind(stretched)
