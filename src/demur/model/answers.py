"""How sure the model is of an answer."""

from __future__ import annotations

from typing import Generic, Literal, NamedTuple, TypeVar

T = TypeVar("T")
#: `certain` follows from bindings, imports or settings. `likely` follows from annotations or structure.
#: A `guess` rests on a spelling: it may lower or rank a finding, and may neither erase one nor make an error.
Certainty = Literal["certain", "likely", "guess"]


class Answer(NamedTuple, Generic[T]):
    value: T
    certainty: Certainty


class Evidence(NamedTuple):
    """A place in the code, and what it shows."""

    path: str
    line: int
    message: str
