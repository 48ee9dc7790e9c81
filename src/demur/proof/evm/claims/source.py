"""The claims file as a syntax tree: its claims, its helpers and its constants."""

from __future__ import annotations

import ast
import warnings
from dataclasses import dataclass

from demur.core.errors import InputError
from demur.proof.evm.program import abi

#: Calldata of this size would cost 17 billion gas.
LONGEST_BYTES = 2**32 - 1
_MOST_ELEMENTS = 256
_ALIASES = {"str": "string", "uint": "uint256"}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: abi.Type
    #: The greatest length that the claim declares.
    bound: int | None = None


@dataclass(frozen=True)
class Claim:
    node: ast.FunctionDef
    parameters: tuple[Parameter, ...]

    @property
    def name(self) -> str:
        return self.node.name


@dataclass(frozen=True)
class Claims:
    path: str
    text: str
    #: Assignments and functions, in their order.
    statements: tuple[ast.stmt, ...]
    claims: tuple[Claim, ...]


def parse(text: str, path: str) -> Claims:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line = f":{error.lineno}" if isinstance(error, SyntaxError) and error.lineno else ""
        raise InputError(f"{path}{line}: this is not valid Python: {getattr(error, 'msg', error)}.") from None
    statements = [node for node in tree.body if not _is_for_readers(node)]
    functions: dict[str, ast.FunctionDef] = {}
    for node in statements:
        where = f"{path}:{node.lineno}"
        if not isinstance(node, ast.FunctionDef | ast.Assign | ast.AnnAssign):
            raise InputError(f"{where}: a claims file holds only constants and functions, and is never run.")
        if isinstance(node, ast.FunctionDef):
            _require_plain(node, where)
            if functions.setdefault(node.name, node) is not node:
                raise InputError(f"{where}: `{node.name}` is defined twice. Rename one.")
    claims = [_claim(node, path) for name, node in functions.items() if not name.startswith("_")]
    if not claims:
        raise InputError(f"{path} holds no claim. A claim is a function whose name does not begin with `_`.")
    return Claims(path, text, tuple(statements), tuple(claims))


def _is_for_readers(node: ast.stmt) -> bool:
    if isinstance(node, ast.ImportFrom):
        return node.module in ("typing", "__future__")
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _require_plain(node: ast.FunctionDef, where: str) -> None:
    given = node.args
    if (
        node.decorator_list
        or given.defaults
        or given.vararg
        or given.kwarg
        or given.kwonlyargs
        or given.posonlyargs
    ):
        raise InputError(f"{where}: `{node.name}` may have plain parameters only, and no decorator.")
    if len({each.arg for each in given.args}) != len(given.args):
        raise InputError(f"{where}: two parameters of `{node.name}` have one name.")


def _claim(node: ast.FunctionDef, path: str) -> Claim:
    return Claim(node, tuple(_parameter(each, f"{path}:{each.lineno}") for each in node.args.args))


def _parameter(node: ast.arg, where: str) -> Parameter:
    annotation, bound = node.annotation, None
    match annotation:
        case ast.Subscript(
            ast.Name("Annotated"),
            ast.Tuple([inner, ast.Call(ast.Name("MaxLength"), [ast.Constant(int(most))], [])]),
        ):
            annotation, bound = inner, most
    of = _type(annotation)
    if of is None:
        raise InputError(
            f"{where}: `{node.arg}` needs an ABI type, such as address, uint256, bool, bytes32, bytes, "
            "tuple[address, bytes] or Annotated[list[bytes], MaxLength(10)]."
        )
    if has_array(of) and (bound is None or bound > _MOST_ELEMENTS):
        raise InputError(
            f"{where}: `{node.arg}` needs a bound of at most {_MOST_ELEMENTS}, "
            f"as in Annotated[{ast.unparse(annotation or node)}, MaxLength(10)]."
        )
    if bound is not None and (not of.is_dynamic or bound > LONGEST_BYTES):
        raise InputError(f"{where}: MaxLength({bound}) does not limit `{node.arg}`. Remove it.")
    return Parameter(node.arg, of, bound)


def _type(node: ast.expr | None) -> abi.Type | None:
    match node:
        case ast.Name(name) if (of := abi.named(_ALIASES.get(name, name))).kind != "other":
            return of
        case ast.Subscript(ast.Name("list"), inner) if item := _type(inner):
            return abi.array_of(item)
        case ast.Subscript(ast.Name("tuple"), inner):
            parts = [_type(each) for each in (inner.elts if isinstance(inner, ast.Tuple) else [inner])]
            return abi.tuple_of([part for part in parts if part]) if all(parts) else None
    return None


def has_array(of: abi.Type) -> bool:
    """If so, a declared bound limits its arrays, and else its byte strings."""
    return (of.kind == "array" and of.length is None) or any(map(has_array, of.parts))
