"""Plain templates for `%` and `str.format`, and the values that Python can write out."""

from __future__ import annotations

import ast
import re
from typing import NamedTuple

from demur.proof.logic import terms as t
from demur.proof.logic.terms import Term
from demur.proof.semantics import prelude
from demur.proof.semantics import values as v
from demur.proof.semantics.sequences import content
from demur.proof.semantics.values import Box, Seq, Unsupported, Value

_PLAIN = ("int", "bool", "str", "None")
#: The types for which a placeholder gives what `str` gives.
_KINDS = {"%d": ("int",), "%s": _PLAIN, "{}": _PLAIN}


class Template(NamedTuple):
    #: What stands before, between and after the fields.
    texts: list[str]
    #: Each argument, with the types that its placeholder takes.
    fields: list[tuple[ast.expr, tuple[str, ...]]]
    #: CPython compiles one with only `%s` to an f-string.
    is_f_string: bool


def template_of(node: ast.expr) -> Template | None:
    match node:
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), right):
            pattern, special = "(%[ds])", "%"
            args = right.elts if isinstance(right, ast.Tuple) else [right]
        case ast.Call(ast.Attribute(ast.Constant(str(template)), "format"), args, []):
            pattern, special = r"(\{\})", "{}"
        case _:
            return None
    pieces = re.split(pattern, template)
    if len(pieces) != 2 * len(args) + 1 or set(special) & set("".join(pieces[::2])):
        return None
    fields = [(arg, _KINDS[mark]) for arg, mark in zip(args, pieces[1::2], strict=True)]
    return Template(pieces[::2], fields, len(args) > 1 and set(pieces[1::2]) == {"%s"})


def is_printable(value: Value) -> Term:
    """Python refuses to write out a very long integer."""
    if isinstance(value, v.Either):
        return t.ite(value.condition, is_printable(value.then), is_printable(value.otherwise))
    if isinstance(value, Term) and value.sort == t.INT:
        return t.between(1 - 10**prelude.LONGEST_NUMERAL, value, 10**prelude.LONGEST_NUMERAL)
    if v.kind_of(value) in ("object", "range"):
        raise Unsupported("the text of such an object")
    return v.over(content(value), is_printable) if isinstance(value, Box | Seq) else t.TRUE
