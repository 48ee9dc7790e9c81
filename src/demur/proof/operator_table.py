"""Programs whose operators are spelt in another way, or have each other's meanings."""

from __future__ import annotations

import ast
import re
from collections.abc import Mapping

from demur.core.errors import InputError
from demur.proof.subject import parse

_FAMILIES: list[dict[str, type[ast.AST]]] = [
    {"+": ast.Add, "-": ast.Sub, "*": ast.Mult, "/": ast.Div, "//": ast.FloorDiv, "%": ast.Mod, "**": ast.Pow}
    | {"<<": ast.LShift, ">>": ast.RShift, "&": ast.BitAnd, "|": ast.BitOr, "^": ast.BitXor},
    {"<": ast.Lt, "<=": ast.LtE, ">": ast.Gt, ">=": ast.GtE, "==": ast.Eq, "!=": ast.NotEq},
    {"and": ast.And, "or": ast.Or},
    {"not": ast.Not},
]
_FAMILY_OF = {spelling: family for family in _FAMILIES for spelling in family}
_TEXT = r"""#[^\n]*|'''(?:\\.|.)*?'''|\"\"\"(?:\\.|.)*?\"\"\"|'(?:\\.|[^'\\\n])*'|"(?:\\.|[^"\\\n])*\""""


def standard_tree(text: str, table: Mapping[str, str], path: str) -> ast.Module:
    """The program in standard Python. `table` gives the meaning of each spelling.

    A spelling that Python has keeps its precedence. A new one has the precedence of its meaning.
    """
    _validate(table)
    renamed = {spelling: meaning for spelling, meaning in table.items() if spelling not in _FAMILY_OF}
    if renamed:
        words = [
            rf"(?<!\w){re.escape(s)}(?!\w)" if s.isidentifier() else re.escape(s)
            for s in sorted(renamed, key=len, reverse=True)
        ]
        text = re.sub(
            "|".join([_TEXT, *words]), lambda found: renamed.get(found[0], found[0]), text, flags=re.DOTALL
        )
    swapped = {
        _FAMILY_OF[s][s]: _FAMILY_OF[meaning][meaning] for s, meaning in table.items() if s in _FAMILY_OF
    }
    tree = parse(text, path)
    annotations = [getattr(node, name, None) for node in ast.walk(tree) for name in ("annotation", "returns")]
    exempt = {node for annotation in annotations if annotation for node in ast.walk(annotation)}
    for node in ast.walk(tree):
        if isinstance(node, ast.BinOp | ast.AugAssign | ast.BoolOp) and node not in exempt:
            node.op = swapped.get(type(node.op), type(node.op))()  # type: ignore[assignment]
        elif isinstance(node, ast.Compare):
            node.ops = [swapped.get(type(op), type(op))() for op in node.ops]  # type: ignore[misc]
    return tree


def _validate(table: Mapping[str, str]) -> None:
    for spelling, meaning in table.items():
        if meaning not in _FAMILY_OF:
            raise InputError(f"[operators]: `{meaning}` is no meaning. Choose from: {' '.join(_FAMILY_OF)}")
        if spelling in _FAMILY_OF and meaning not in _FAMILY_OF[spelling]:
            raise InputError(
                f"[operators]: `{spelling}` cannot mean `{meaning}`, an operator of another kind."
            )
        if spelling not in _FAMILY_OF:
            if not (spelling.isidentifier() or re.fullmatch(r"[^\x00-\x7f]+|[$?]+", spelling)):
                raise InputError(
                    f"[operators]: spell `{spelling}` as a word, or with symbols that Python lacks."
                )
            if table.get(meaning, meaning) != meaning:
                raise InputError(
                    f"[operators]: `{meaning}` cannot both get a new spelling and change its meaning."
                )
