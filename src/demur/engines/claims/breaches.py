"""For a claim that holds, small edits that ought to refute it."""

from __future__ import annotations

import difflib
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple

from demur.core import globs
from demur.engines.claims import targets
from demur.engines.claims.model import Claim
from demur.model.codebase import Codebase, Target
from demur.syntax.module import Module
from demur.syntax.node import Node

_NAME = "planted_breach"


class Breach(NamedTuple):
    path: str
    #: None where the file is not there.
    before: str | None
    after: str | None

    @property
    def patch(self) -> str:
        old, new = (re.findall(r".*\n|.+", text or "") for text in (self.before, self.after))
        old_name = "/dev/null" if self.before is None else f"a/{self.path}"
        new_name = "/dev/null" if self.after is None else f"b/{self.path}"
        rows = difflib.unified_diff(old, new, old_name, new_name)
        return "".join(
            row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows
        )


def breaches(code: Codebase, claim: Claim) -> Iterator[Breach]:
    if claim.kind == "absent":
        yield from _definitions(code, claim)
        return
    found = targets.candidates(code, claim.target)
    if len(found) != 1:
        return
    target = found[0]
    module = code.module(target.path)
    access = f"{module.traits.spell('self')}.{target.word}" if target.owner else target.word
    holder = target.owner.node if target.owner else module.root
    if claim.kind == "exists":
        renamed = (
            re.sub(rf"(?<![\w$]){re.escape(target.word)}(?![\w$])", _NAME, module.text)
            if target.node
            else None
        )
        yield Breach(module.path, module.text, renamed)
    elif claim.kind == "never-escapes":
        yield from _add_function(module, holder, _NAME, [f"return {access}"])
        yield from _add_function(module, holder, _NAME, [f"{access} = []", f"return {access}"])
    elif claim.kind == "only-called-from":
        yield from _add_function(
            module, holder, _NAME, [access if "get" in target.node.flags else f"{access}()"]
        )
    elif claim.kind == "always-calls":
        yield from _early_return(module, target.node)
    else:
        yield from _outside_reference(code, claim, target)


def _inserted(module: Module, before_line: int, rows: list[str]) -> Breach:
    lines = module.lines
    return Breach(
        module.path, module.text, "\n".join([*lines[: before_line - 1], *rows, *lines[before_line - 1 :]])
    )


def _indent(module: Module, node: Node) -> str | None:
    """None unless the node starts its line."""
    start = module.lines[node.line - 1].encode()[: node.column].decode(errors="replace")
    return None if start.strip() else start


def _add_function(module: Module, holder: Node, name: str, body: list[str]) -> Iterator[Breach]:
    is_python, is_class = module.language == "python", holder.kind == "class"
    outer = (_indent(module, holder.body.children[-1]) if holder.body.children else None) if is_class else ""
    if is_python and outer is not None:
        step = "\t" if "\t" in outer else "    "
        rows = ["", f"{outer}def {name}({'self' * is_class}):", *(outer + step + row for row in body)]
        yield _inserted(module, holder.end_line + 1, rows)
    elif not is_python:
        text = f"{'export function ' * (not is_class)}{name}() {{ {'; '.join(body)}; }}"
        if not is_class:
            yield Breach(module.path, module.text, f"{module.text.rstrip()}\n\n{text}\n")
            return
        lines = list(module.lines)
        start, brace, end = lines[holder.end_line - 1].rpartition("}")
        lines[holder.end_line - 1] = (
            f"{start};{text} {brace}{end}" if start.strip() else f"{start}  {text}\n{start}{brace}{end}"
        )
        yield Breach(module.path, module.text, "\n".join(lines))


def _early_return(module: Module, function: Node) -> Iterator[Breach]:
    first = next(iter(function.body.statements), None)
    if first is None:
        return
    row = module.lines[first.line - 1].encode()
    start, rest = (part.decode(errors="replace") for part in (row[: first.column], row[first.column :]))
    if not start.strip() and not (first.kind == "return" and not rest.startswith("return")):
        line = min([first.line, *(decorator.line for decorator in first.decorators)])
        yield _inserted(module, line, [start + module.traits.spell("return")])
    elif start.rstrip().endswith((":", "{")):
        lines = [*module.lines[: first.line - 1], f"{start}return; {rest}", *module.lines[first.line :]]
        yield Breach(module.path, module.text, "\n".join(lines))


def _outside_reference(code: Codebase, claim: Claim, target: Target) -> Iterator[Breach]:
    name = target.owner.name.partition(".")[0] if target.owner else target.word
    access = f"{target.owner.name}.{target.word}" if target.owner else name
    for folder in dict.fromkeys([posixpath.dirname(target.path), ""]):
        if code.module(target.path).language == "python":
            ending, text = (
                ".py",
                f"from {code.module_name(target.path)} import {name}\n"
                f"\n\ndef {_NAME}():\n    return {access}\n",
            )
        else:
            relative = posixpath.relpath(posixpath.splitext(target.path)[0], folder or ".")
            ending, text = (
                ".ts",
                f'import {{ {name} }} from "./{relative}";\n\nexport const {_NAME} = () => {access};\n',
            )
        path = posixpath.join(folder, _NAME + ending)
        if path not in code.project.tree and not globs.matches(path, claim.paths):
            yield Breach(path, None, text)


def _definitions(code: Codebase, claim: Claim) -> Iterator[Breach]:
    owners, rest = targets.nearest_owner(code, claim.target)
    file, parts = targets.split(claim.target)
    if file and not parts:
        yield Breach(file, None, "\n")
    for named in owners if len(rest) == 1 else ():
        owner = targets.aliased(code, named) or named
        module = code.module(owner.path)
        body = ["pass" if module.language == "python" else "return"]
        yield from _add_function(module, owner.node or module.root, rest[0], body)
    if not owners and len(parts) == 1 and not file:
        yield Breach(f"{_NAME}.py", None, f"def {parts[0]}():\n    pass\n")
