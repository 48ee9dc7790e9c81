"""Asks the runner, in the sandbox, what a claim's function really does."""

from __future__ import annotations

import ast
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from demur.change.model import Change
from demur.change.tree import Blob, EmptyTree, Tree
from demur.core.errors import Inconclusive
from demur.core.settings import Settings
from demur.proof.reliance import reliance_of
from demur.proof.semantics.values import Unsupported
from demur.proof.subject import Claim, Subject
from demur.sandbox.guest.inputs.literals import written
from demur.sandbox.isolation.consent import isolation_for_others_code
from demur.sandbox.scratch import Scratch
from demur.sandbox.scripts import json_lines, run_guest

_SECONDS_FOR_A_RUN = 60


@dataclass
class Trial:
    #: An input that meets `pre`, on which the call ends as the contract says.
    witness: str | None = None
    #: An input that breaks the contract, and how.
    failure: tuple[str, str] | None = None
    #: For each given input: itself, "rejected", "passed", "failed" or "undecided", and what the call did.
    given: list[tuple[str, str, str]] = field(default_factory=list)


class Trials:
    def __init__(self, subject: Subject, scratch: Scratch | None = None, tree: Tree | None = None) -> None:
        """With the `scratch` and `tree` of a check, the program runs inside its project."""
        self.subject = subject
        files = (tree or EmptyTree()).overlay(
            {path: Blob(_encoded(text)) for path, text in subject.files.items()}
        )
        self._is_borrowed = scratch is not None
        if scratch is None:
            isolation = isolation_for_others_code(Path.cwd())
            settings = Settings(python=sys.executable, timeout=_SECONDS_FOR_A_RUN, isolation=isolation)
            scratch = Scratch(Change(EmptyTree(), files), settings)
        self.scratch = scratch
        self.workspace = self.scratch.workspace(files)

    def close(self) -> None:
        if not self._is_borrowed:
            self.scratch.close()

    def run(
        self,
        claim: Claim,
        given: Sequence[str] = (),
        tries: int = 0,
        wild: bool = False,
        stops: bool = True,
        steers: bool = False,
    ) -> Trial:
        """Try the `given` inputs, then made-up ones. With `stops`, a failure is shrunk and ends it.

        With `steers`, inputs are then moved towards the values at which comparisons turn.
        """
        request = request_for(self.subject, claim, given, tries, wild)
        request |= {"stops": stops, "steers": steers and claim.types is not None}
        finished, answer = run_guest(self.scratch, self.workspace, "proof.runner", request)
        trial, is_loaded = Trial(), False
        for found in (line for line in json_lines(answer) if isinstance(line, dict)):
            is_loaded |= "loaded" in found
            trial.witness = found.get("witness", trial.witness)
            trial.failure = tuple(found["failure"]) if "failure" in found else trial.failure
            trial.given += [tuple(found["given"])] if "given" in found else []
        if not is_loaded:
            raise Inconclusive(
                f"{self.subject.path} could not be loaded: {finished.tail(1) or finished.ending}"
            )
        return trial

    def require_loaded_as_read(self, claim: Claim) -> None:
        """Load the program, and see that each global on which the proof relies is what its text says."""
        for request in reliance_of(self.subject, claim):
            _, answer = run_guest(self.scratch, self.workspace, "proof.loading", request)
            match list(json_lines(answer)):
                case [{"changed": None}]:
                    continue
                case [{"changed": str(name)}]:
                    raise Unsupported(f"`{name}`, which code that runs while the module loads has changed")
            raise Unsupported("a module whose globals could not be seen after it had loaded")


def request_for(
    subject: Subject, claim: Claim, given: Sequence[str] = (), tries: int = 0, wild: bool = False
) -> dict[str, Any]:
    function, contract = claim.function, claim.contract
    assert function
    return {
        "path": subject.path,
        "specification": subject.specification,
        "function": claim.name,
        "parameters": function.parameters,
        "keywords": [each.arg for each in function.node.args.kwonlyargs],
        "types": claim.types or [("nothing", ())] * len(function.parameters),
        "constants": list(map(written, constants_of(subject, claim))),
        **{kind: [clause.text for clause in getattr(contract, kind)] for kind in ("pre", "post", "raises")},
        "given": given,
        "tries": tries if claim.types is not None else 0,
        "seconds": 2.0 if wild else 0.3,
        "seed": int(wild),
        "wild": wild,
        "stops": True,
        "shrinks": True,
        "steers": False,
    }


def _encoded(text: str) -> bytes:
    """As UTF-8, without a declaration of the encoding that the file once had."""
    lines = text.split("\n")
    lines[:2] = [re.sub(r"^(\s*#.*?)coding[:=]", r"\1", line) for line in lines[:2]]
    return "\n".join(lines).encode(errors="surrogatepass")


def constants_of(subject: Subject, claim: Claim) -> list[object]:
    """The literals of a function, of its contract and of the globals that they name."""
    assert claim.function
    roots: list[ast.AST] = [
        claim.function.node,
        *[c.node for c in (*claim.contract.pre, *claim.contract.post)],
    ]
    named = {node.id for root in roots for node in ast.walk(root) if isinstance(node, ast.Name)}
    roots += [node for name in sorted(named) for node in subject.program.definitions(name)]
    found: list[object] = []
    for node in (node for root in roots for node in ast.walk(root)):
        match node:
            case ast.Constant(int() | float() as value):
                found.append(value)
            case ast.Constant(str(text)) if len(text) <= 30 and "post:" not in text:
                found.append(text)
            case ast.BinOp(ast.Constant(int(base)), ast.Pow(), ast.Constant(int(power))) if (
                power * base.bit_length() < 30_000
            ):
                found.append(base**power)
    return list(dict.fromkeys(found))
