"""Proves that a function does what it did: its result or class of exception, and its arguments after."""

from __future__ import annotations

import ast
import dataclasses
import itertools
from collections.abc import Callable, Mapping
from typing import NamedTuple

from demur.core.errors import InputError
from demur.model.library_effects import LOG_LEVELS
from demur.proof.api import Session
from demur.proof.comprehensions import fold_loops
from demur.proof.contracts import Contract, clause
from demur.proof.definitions import code_behind, definitions_of
from demur.proof.goals import Goal
from demur.proof.in_step import bodies_in_step
from demur.proof.obligations import Method, TooManyPaths, explore
from demur.proof.prover import Prover
from demur.proof.semantics.values import Unsupported
from demur.proof.side_by_side import Sides, side_by_side
from demur.proof.subject import Claim, Subject, from_text, parse
from demur.proof.theory import Verdict

_MOST_ATTEMPTS = 4
#: Nobody asked for this proof, so its search gives up sooner than that for a contract.
_PATIENCE = 1_000_000
_MOST_PATHS, _PATHS_OF_A_GLANCE = 600, 40
_TOO_DEEP = "code that nests this deeply"
_ANY_ENDING = Contract((), (clause("True"),), (clause("Exception"),))
_TYPE_TESTS = ("isinstance", "issubclass", "type", "callable", "hasattr", "TypeError", "AttributeError")


class Comparison(NamedTuple):
    #: The program and the claim that were proved, if they were.
    proved: tuple[Subject, Claim] | None = None
    #: Why they cannot be compared. Empty if both are inside the subset.
    outside: str = ""


def compare(
    session: Session, old_text: str, new_text: str, name: str, path: str, others: Mapping[str, str] = {}
) -> Comparison:
    """`others` are files that it may import, and that are the same for both. This runs none of the code."""
    try:
        old, new = parse(old_text, path), parse(new_text, path)
        loses_nothing = _beyond_a_proof(old, name) <= _beyond_a_proof(new, name)
        sides = side_by_side(old, new, name, [text for each, text in others.items() if each != path])
        proved = _proved(session, sides, name, path, others)
        return Comparison(proved if loses_nothing else None)
    except (Unsupported, InputError, RecursionError) as problem:
        return Comparison(outside=str(problem) or _TOO_DEEP)


class _ReadOnDemand(dict[str, str]):
    def __init__(self, files: dict[str, str], read: Callable[[str], str]) -> None:
        super().__init__(files)
        self._read = read

    def __missing__(self, path: str) -> str:
        return self._read(path)


def alone(text: str, path: str, read: Callable[[str], str]) -> Subject:
    """One file, for `obstacle`. `read` gives another's text, or raises KeyError."""
    subject = from_text(text, path)
    subject.files = _ReadOnDemand(subject.files, read)
    return subject


def obstacle(session: Session, subject: Subject, name: str) -> str:
    """What keeps a function outside the subset, as most are. It costs far less than `compare`."""
    try:
        if claim := _claim(subject, name):
            prover = session.prover(subject)
            goal = dataclasses.replace(prover.goal_of(claim), most_paths=_PATHS_OF_A_GLANCE)
            found = explore(goal, prover.theory, Method(), paths=_PATHS_OF_A_GLANCE).obligations
            if not any(each.kind == "post" for each in found):
                return next((each.what for each in found if each.kind == "unsupported"), "")
    except (Unsupported, RecursionError) as problem:
        return str(problem) or _TOO_DEEP
    return ""


def _claim(subject: Subject, name: str) -> Claim | None:
    """That the function ends in some way."""
    program = subject.program
    for node in definitions_of(program.tree)[name]:
        if isinstance(node, ast.FunctionDef):
            function = program.methods.get(node) or program.functions.get(name)
            return Claim(name, node.lineno, _ANY_ENDING, function, node.args, program)
    return None


def _proved(
    session: Session, sides: Sides, name: str, path: str, others: Mapping[str, str]
) -> tuple[Subject, Claim] | None:
    for form in (sides.old, sides.new):
        fold_loops(form, sides.module)
    problem = None
    for body in bodies_in_step(sides.old, sides.new, {sides.function.name, *_looping(sides.module)}):
        sides.function.body = body or [ast.Pass()]
        subject = from_text(ast.unparse(sides.module), path)
        subject.files = {**others, **subject.files}
        claim, prover = _claim(subject, name), session.prover(subject)
        assert claim
        session.solvers.forget(_PATIENCE)
        try:
            goal = dataclasses.replace(prover.goal_of(claim), has_forks=True, most_paths=_MOST_PATHS)
            if _search(prover, goal):
                return subject, claim
            problem = None
        except TooManyPaths:
            return None
        except Unsupported as found:
            problem = found
    if problem:
        raise problem
    return None


def _looping(module: ast.Module) -> set[str]:
    definitions = definitions_of(module)

    def has_loop(name: str) -> bool:
        parts = (part for each in definitions[name] for part in ast.walk(each))
        return any(isinstance(part, ast.For | ast.While) for part in parts)

    return {name.rpartition(".")[2] for name in definitions if name and has_loop(name)}


def _search(prover: Prover, goal: Goal) -> bool:
    verdict = None
    for number, verdict in enumerate(itertools.islice(prover.attempts(goal), _MOST_ATTEMPTS)):
        if _shows_equality(verdict):
            return True
        # A loop that both forms share seldom needs more than its bounds.
        if prover.solvers.is_out_of_patience or (number and not verdict.exploration.loops_apart):
            break
    if verdict and verdict.open and verdict.open[0].kind == "unsupported":
        raise Unsupported(verdict.open[0].what)
    return False


def _shows_equality(verdict: Verdict) -> bool:
    """What both forms run as one need not end."""
    found = verdict.exploration
    ends_alike = verdict.terminates or (found.calls_end and not found.loops_apart)
    return verdict.holds and ends_alike and (found.is_determined or not found.is_loose)


def _beyond_a_proof(tree: ast.Module, name: str) -> set[str]:
    """What a proof would not miss: logging, and checks of the types that it takes for granted."""
    found = set()
    for node in (part for each in code_behind(definitions_of(tree), name) for part in ast.walk(each)):
        match node:
            case ast.Call(ast.Name("print")):
                raise Unsupported("printing")
            case ast.Raise(ast.Call(_, given, named)) if named or not all(map(_is_text, given)):
                raise Unsupported("an exception that carries more than a message")
            case ast.Call(ast.Name(called)) if called in _TYPE_TESTS:
                found.add(ast.unparse(node))
            case ast.Expr(ast.Call(ast.Attribute(_, called))) if called in LOG_LEVELS.split():
                found.add(ast.unparse(node))
            case ast.ExceptHandler(ast.expr() as caught):
                found |= {each for each in _TYPE_TESTS if each in ast.unparse(caught)}
            case ast.Compare(left, _, [ast.Constant(None)]):
                found.add(f"{ast.unparse(left)} is None")
    return found


def _is_text(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(text, ast.Mod() | ast.Add()) | ast.Call(ast.Attribute(text, "format")):
            return _is_text(text)
    return isinstance(node, ast.JoinedStr) or isinstance(getattr(node, "value", None), str)
