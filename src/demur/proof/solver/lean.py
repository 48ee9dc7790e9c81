"""An SMT-LIB question over integers as a Lean 4 proposition, and the check of a proof of it.

A Lean file can run any code, print anything, and exit with 0 around a `sorry`. So a proof is compiled in a
sandbox, and only its compiled form is judged, in another, by the kernel and by a script that runs none of it.
"""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping

from demur.change.model import Change
from demur.change.tree import EmptyTree, tree_of
from demur.core.errors import Inconclusive
from demur.core.settings import Settings
from demur.proof.solver import smtlib
from demur.sandbox.scratch import Scratch

STANDARD_AXIOMS = {"propext", "Classical.choice", "Quot.sound"}
_SECONDS = 600
_SORTS = {"Bool": "Prop"}
_INFIX = {
    "and": "\u2227",
    "or": "\u2228",
    "=": "=",
    ">=": "\u2265",
    "<=": "\u2264",
    ">": ">",
    "+": "+",
    "*": "*",
}
_INFIX |= {"div": "/", "mod": "%"}  # Euclidean in both languages
_AUDIT = """import Lean
open Lean

partial def reach (env : Environment) (name : Name) : StateM NameSet Unit := do
  unless (← get).contains name do
    modify (·.insert name)
    if let some info := env.find? name then
      let value := (info.value? (allowOpaque := true)).map (·.getUsedConstants)
      let parts := match info with | .inductInfo type => type.ctors.toArray | _ => #[]
      (info.type.getUsedConstants ++ value.getD #[] ++ parts).forM (reach env)

def main : IO Unit := do
  let env ← importModules #[{ module := `Stated }, { module := `Proof }] {}
  let some (.thmInfo info) := env.find? `proof | throw (.userError "there is no theorem `proof`")
  let some stated := (env.find? `Stated.claim).bind (·.value?) | throw (.userError "no claim")
  let some written := (env.find? `claim).bind (·.value?) | throw (.userError "there is no `claim`")
  unless info.type == .const `claim [] && written == stated do
    throw (.userError "it proves something other than the obligation")
  let names := ((reach env `proof).run {}).2.toList
  let axioms := names.filter fun name => match env.find? name with
    | some (.axiomInfo _) | none => true
    | some info => info.isUnsafe
  IO.println s!"axioms: {" ".intercalate (axioms.map toString)};"
"""


def statement(script: str, labels: Mapping[str, str]) -> str:
    """Defines `claim`: that the script's assertions cannot all hold. `labels` suggest better names."""
    names: dict[str, str] = {}
    binders, premises = [], []
    for command in smtlib.parse(script):
        match command:
            case ["declare-sort", name, _]:
                binders.append(f"({name} : Type)")
            case ["declare-fun", str(name), list(given), result]:
                words = re.findall(r"[A-Za-z]+", labels.get(name, "sequence"))
                names[name] = "_".join([*words[:4], name[1:]]) if words else name
                arrow = " \u2192 ".join(_SORTS.get(str(sort), str(sort)) for sort in (*given, result))
                binders.append(f"({names[name]} : {arrow})")
            case ["define-fun", str(name), _, _, body]:
                names[name] = _term(body, names)
            case ["assert", body]:
                premises.append(f"    {_term(body, names)} \u2192\n")
    text = f"  \u2200 {' '.join(binders)},\n{''.join(premises)}    False\n"
    return f"open Classical in\ndef claim : Prop :=\n{text}"


def _term(expression: smtlib.Expression, names: Mapping[str, str]) -> str:
    match expression:
        case str():
            number = f"({expression} : Int)" if expression.isdecimal() else expression
            return {"true": "True", "false": "False"}.get(expression) or names.get(expression, number)
        case ["!", body, *_]:
            return _term(body, names)
        case ["forall", list(variables), body]:
            binders = " ".join(f"({each[0]} : {_SORTS.get(str(each[1]), each[1])})" for each in variables)
            return f"(\u2200 {binders}, {_term(body, names)})"
    head, *args = (_term(part, names) for part in expression)
    if head == "ite":
        return f"(if {args[0]} then {args[1]} else {args[2]})"
    if head in _INFIX:
        return "(" + f" {_INFIX[head]} ".join(args) + ")"
    return "(" + " ".join(["\u00ac" if head == "not" else head, *args]) + ")"


def fault_of(stated: str, proof: str) -> str | None:
    """Why a file with that statement and `theorem proof : claim` does not count. None if it does."""
    lean = shutil.which("lean")
    if lean is None or not (kernel := shutil.which("leanchecker", path=os.path.dirname(lean))):  # noqa: PTH120
        raise Inconclusive(
            "checking a Lean proof needs lean and leanchecker on the PATH: conda-forge's lean4 has both"
        )
    trusted = tree_of({"Stated.lean": f"namespace Stated\n{stated}", "Audit.lean": _AUDIT})
    settings = Settings(python=sys.executable, timeout=_SECONDS, test_cmd=(shlex.quote(lean),))
    lean, kernel = shlex.quote(lean), shlex.quote(kernel)
    with contextlib.closing(Scratch(Change(EmptyTree(), trusted), settings)) as scratch:
        first = scratch.workspace(tree_of({"Proof.lean": proof}))
        done = scratch.run(first, f"{lean} -o Proof.olean Proof.lean")
        compiled = first.copy / "Proof.olean"
        if done.status or compiled.is_symlink() or not compiled.is_file():
            return f"Lean rejects it: {' '.join(done.output.split())[:300] or done.ending}"
        second = scratch.workspace(trusted)
        shutil.copyfile(compiled, second.copy / compiled.name)
        steps = f"{lean} -o Stated.olean Stated.lean && {kernel} Proof && {lean} --run Audit.lean"
        done = scratch.run(second, steps, {"LEAN_PATH": "."})
    if done.status or not (found := re.search(r"^axioms: (.*);\n\Z", done.output, re.MULTILINE)):
        return f"it does not pass inspection: {done.tail(2) or done.ending}"
    extra = sorted(set(found[1].split()) - STANDARD_AXIOMS)
    return f"it rests on {', '.join(extra)}" if extra else None
