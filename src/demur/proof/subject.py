"""What there is to prove: a program, the claims about it, and the help that comes with them."""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import re
import warnings
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from demur.core.errors import InputError
from demur.proof import library
from demur.proof.contract_forms import functions_with_contracts
from demur.proof.contracts import Contract, contract_of
from demur.proof.decorators import Decorators
from demur.proof.semantics import records, shapes, signatures, type_hints
from demur.proof.semantics.bindings import yields
from demur.proof.semantics.classes import UserModule
from demur.proof.semantics.interpreter import prelude_module
from demur.proof.semantics.projects import Project
from demur.proof.semantics.scopes import Function, Module, loops_of
from demur.proof.semantics.shapes import Shape
from demur.proof.semantics.values import Unsupported
from demur.proof.signs import SIGN_OF_A_CONTRACT
from demur.proof.strays import stray_clauses
from demur.proof.theory import BRIDGE, DEFINITION, LEMMA, PRIMITIVE, Addition

_ASKS_FOR_ASSERTS = re.compile(r"^\s*# *crosshair:.*analysis_kind *=[\w, ]*asserts", re.MULTILINE)


@dataclass(frozen=True)
class Claim:
    name: str
    #: Of the function, in the program.
    line: int
    contract: Contract
    #: None for a nested function or a coroutine, which are outside the subset.
    function: Function | None
    #: Where the argument types are written.
    signature: ast.arguments
    #: Where the contract's names are looked up.
    scope: Module
    #: Expressions for tuples of arguments, which are tried before any others.
    examples: tuple[str, ...] = ()
    #: The definition, where CPython can be made to call it.
    node: ast.FunctionDef | ast.AsyncFunctionDef | None = None

    @property
    def inputs(self) -> signatures.Signature:
        return signatures.read(self.signature, self.scope, self.function)

    @property
    def shapes(self) -> tuple[Shape, ...]:
        return self.inputs.shapes

    @property
    def types(self) -> tuple[Shape, ...] | None:
        """The types from which inputs can be made up without the program's own classes, if all are known."""
        with contextlib.suppress(Unsupported):
            return tuple(map(for_running, self.shapes))
        return None


def for_running(shape: Shape) -> Shape:
    if shapes.family(shape) is records.FLOAT:
        return Shape("float")
    if shape.kind is records.BYTES:
        return Shape("bytes")
    if isinstance(shape.kind, records.Opaque):
        return shapes.INT
    if isinstance(shape.kind, records.Record):
        raise Unsupported(f"an argument of type {shape}")
    return Shape(shape.kind, tuple(map(for_running, shape.parts)))


@dataclass(frozen=True)
class Hint:
    #: invariant, measure or at_return.
    kind: str
    #: The function that it is for, and which of its loops, from 1. 0 for none.
    target: str
    loop: int
    function: Function


@dataclass
class Subject:
    path: str
    program: Module
    claims: list[Claim]
    #: The SHA-256 of the program's text, in UTF-8 with \n for each line's end.
    digest: str
    #: What the sandbox needs to run it, by path.
    files: dict[str, str]
    #: The text of a package's specification functions. None where contracts use the program's own names.
    specification: str | None = None
    additions: list[Addition] = field(default_factory=list)
    hints: list[Hint] = field(default_factory=list)
    #: The texts of Lean proofs, by file name.
    lean: dict[str, str] = field(default_factory=dict)
    operators: Mapping[str, str] = field(default_factory=dict)
    #: Its contracts were decorators, which the program that is proved and run no longer has.
    is_undecorated: bool = False
    #: The modules among `files` that proofs have gone into.
    project: Project | None = None


def digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def parse(text: str, path: str) -> ast.Module:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(tree := ast.parse(text), path, "exec", dont_inherit=True)
    except SyntaxError as error:
        raise InputError(f"{path}:{error.lineno or 1} is not valid Python: {error.msg}.") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise InputError(f"{path} is not valid Python: {error}.") from None
    return tree


def from_text(text: str, path: str = "program.py", asserts: bool = False) -> Subject:
    """A plain file, whose claims are its contracts. With `asserts`, so are opening asserts."""
    tree = parse(text, path)
    claims, strays = [], stray_clauses(text, tree)
    asserts |= bool(_ASKS_FOR_ASSERTS.search(text))
    found = list(functions_with_contracts(tree, path, strays, asserts=asserts))
    is_undecorated = Decorators(tree).remove()
    program = UserModule(tree, path)
    for name, node, contract, is_nested in found:
        function = program.methods.get(node) or program.functions.get(name)  # type: ignore[arg-type]
        function = function if function and function.node is node else None
        claims.append(
            Claim(name, node.lineno, contract, function, node.args, program, (), None if is_nested else node)
        )
    if homeless := tuple(strays.get(None, ())):
        signature = ast.arguments([], [], None, [], [], None, [])
        claims.append(
            Claim("<module>", homeless[0].line, Contract(unread=homeless), None, signature, program)
        )
    additions = additions_of(
        program, {claim.name: claim for claim in claims if claim.function}, is_program=True
    )
    files = {path: ast.unparse(tree) if is_undecorated else text}
    subject = Subject(
        path, program, claims, digest_of(text), files, additions=additions, is_undecorated=is_undecorated
    )

    def parsed(other: str) -> ast.Module | None:
        with contextlib.suppress(KeyError, InputError):
            return parse(subject.files[other], other)
        return None

    subject.project = Project(program, parsed)
    return subject


def has_contract(text: str, path: str, asserts: bool = False) -> bool:
    """Whether a file sets out to have one. Among many files, prose that looks like a clause is common."""
    if not (asserts or SIGN_OF_A_CONTRACT.search(text) or _ASKS_FOR_ASSERTS.search(text)):
        return False
    return any(claim.contract.pre or claim.contract.post for claim in from_text(text, path, asserts).claims)


def additions_of(module: Module, claims: Mapping[str, Claim], is_program: bool) -> list[Addition]:
    """The functions that cannot always be followed into their code: recursive ones, and those with loops."""
    recursive, found = _recursive(module), []
    for name, function in module.helpers.items():
        is_plain = function.owner or not getattr(function.node, "decorator_list", ())
        if (name in recursive or loops_of(function.node)) and is_plain and not yields(function.node):
            assert isinstance(function.node, ast.FunctionDef)
            own = Contract() if is_program else contract_of(function.node, module.path)
            claim = claims.get(name)
            claim = (
                claim
                if claim and claim.function is function
                else Claim(name, 0, own, function, function.node.args, module)
            )
            kind, given = DEFINITION if name in recursive else BRIDGE, annotated(claim.signature)
            found.append(
                Addition(
                    function,
                    kind,
                    claim.contract,
                    claim.scope,
                    given,
                    is_in_program=is_program,
                    is_optional=is_program and name not in recursive,
                )
            )
    return found


def recursion_behind(function: Function) -> list[str]:
    """The recursive functions that a call may lead to."""
    module = function.module
    reached = {function.name, *module.reached_from([function.node])}
    calls = [node.func for node in ast.walk(function.node) if isinstance(node, ast.Call)]
    if function.owner and f"{function.parameters[:1] and function.parameters[0]}.{function.name}" in map(
        ast.unparse, calls
    ):
        return [function.name]
    inner = {node for name in reached for each in module.definitions(name) for node in ast.walk(each)}
    recursive = _recursive(module) | {
        name
        for name in reached & set(module.functions)
        if name in module.reached_from(module.definitions(name))
    }
    return sorted(name for name in recursive if module.helpers[name].node in inner)


def _recursive(module: Module) -> set[str]:
    """Enough functions to break every cycle of calls."""
    calls = {
        name: {node.id for node in ast.walk(function.node) if isinstance(node, ast.Name)}
        & set(module.helpers)
        for name, function in module.helpers.items()
    }
    chosen = {name for name in calls if name in calls[name]}
    for name in calls:
        reached = list(calls[name] - chosen)
        for each in reached:
            reached += calls[each] - chosen - set(reached)
        chosen |= {name} & set(reached)
    return chosen


def annotated(signature: ast.arguments) -> tuple[Shape | None, ...]:
    named = (*signature.posonlyargs, *signature.args, *signature.kwonlyargs)
    return (*[shape_if_any(each.annotation) for each in named], *[None] * bool(signature.vararg))


def shape_if_any(annotation: ast.expr | None, module: Module = type_hints.NO_MODULE) -> Shape | None:
    """None where the values that are passed have to say what the type is."""
    with contextlib.suppress(Unsupported):
        shape = type_hints.shape_of(annotation, module)
        return None if any(isinstance(part.kind, records.Opaque) for part in shape.walk()) else shape
    return None


@functools.cache
def library_module() -> Module:
    return Module(ast.parse(Path(library.__file__).read_bytes()), "the lemma library", is_library=True)


@functools.cache
def built_in() -> tuple[Addition, ...]:
    """The marked functions of the prelude, and the library's lemmas."""
    return tuple(each for module in (prelude_module(), library_module()) for each in _marked(module))


def _marked(module: Module) -> Iterator[Addition]:
    for name, function in module.functions.items():
        node = function.node
        if isinstance(node, ast.FunctionDef) and node.decorator_list:
            mark = ast.unparse(node.decorator_list[0]).partition("(")[0]
            kind = {"defined": DEFINITION, "primitive": PRIMITIVE, "lemma": LEMMA}[mark]
            contract, result = contract_of(node, module.path), shape_if_any(node.returns, module)
            yield Addition(
                function,
                kind,
                contract,
                module,
                annotated(node.args),
                kind == LEMMA,
                result,
                is_automatic=name in library.AUTOMATIC,
            )
