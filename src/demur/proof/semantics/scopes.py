"""Where names are looked up: a call's frame, and a module whose top level is read and never run."""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
import types
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from demur.proof.semantics import top_level
from demur.proof.semantics.bindings import bound_by, free_names, own_nodes
from demur.proof.semantics.values import Code, Const, Unsupported, Value


@dataclass(frozen=True)
class Builtin:
    """A name such as "len", "math" or "math.gcd"."""

    name: str


@dataclass(frozen=True, eq=False)
class Function(Code):
    node: ast.FunctionDef | ast.Lambda
    module: Module
    closure: Frame | None = None

    @property
    def name(self) -> str:
        return self.node.name if isinstance(self.node, ast.FunctionDef) else "lambda"

    @property
    def parameters(self) -> list[str]:
        arguments = self.node.args
        return [each.arg for each in (*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs)]


def loops_of(function: ast.AST) -> list[ast.For | ast.While]:
    """In the order in which they start."""
    loops = [node for node in ast.walk(function) if isinstance(node, ast.For | ast.While)]
    return sorted(loops, key=lambda loop: (loop.lineno, loop.col_offset))


class Module:
    def __init__(self, tree: ast.Module, path: str, *fallbacks: Module, is_library: bool = False) -> None:
        self.tree, self.path, self.fallbacks, self.is_library = tree, path, fallbacks, is_library
        self._binders: dict[str, list[ast.stmt]] = defaultdict(list)
        self._resolved: dict[str, Value | ast.expr] = {}
        #: The globals and builtins whose meaning has been used.
        self.relied_on: set[str] = set()
        #: The same for other modules and their parts, such as "math.gcd".
        self.members_used: set[str] = set()
        for node in ast.walk(tree):
            if isinstance(node, ast.Global):
                for name in node.names:
                    self._binders[name].append(node)
        is_renamed = self.binds("__name__") or "__name__" in map(bound_by, own_nodes(tree.body))
        #: The statements that an import runs.
        self.loaded = [each for each in tree.body if is_renamed or not top_level.runs_only_as_script(each)]
        for statement in self.loaded:
            for node in own_nodes([statement]):
                for name in self._names_bound_by(node):
                    self._binders[name].append(statement)
        self.functions = {
            node.name: Function(node, self) for node in tree.body if isinstance(node, ast.FunctionDef)
        }

    def _names_bound_by(self, node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.ImportFrom):
            yield from _starred(node)
            if node.level == 1 and node.module and self.path.endswith("__init__.py"):
                yield node.module.partition(".")[0]  # a submodule becomes a global of its package
        elif (name := bound_by(node)) and name != "*":
            yield name

    @functools.cached_property
    def nested(self) -> dict[ast.AST, Function]:
        """Inner functions that use nothing of the outer one but each other. Each call makes the same."""
        found: dict[ast.AST, Function] = {}
        for outer in self.functions.values():
            statements = outer.node.body if isinstance(outer.node, ast.FunctionDef) else []
            bound = [*outer.parameters, *filter(None, map(bound_by, own_nodes(statements)))]
            bound += [each.arg for each in (outer.node.args.vararg, outer.node.args.kwarg) if each]
            frame = Frame(self)
            for node in (each for each in statements if isinstance(each, ast.FunctionDef)):
                function = Function(node, self, frame)
                own = {*function.parameters, *map(bound_by, own_nodes(node.body))}
                used = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)} - own
                if bound.count(node.name) == 1 and used.intersection(bound) <= {node.name, *frame.names}:
                    found[node] = frame.names[node.name] = function
        return found

    @property
    def helpers(self) -> dict[str, Function]:
        """The functions that can be known by a contract."""
        return {function.name: function for function in self.nested.values()} | self.functions

    def binds(self, name: str) -> bool:
        return name in self._binders

    def definitions(self, name: str) -> list[ast.stmt]:
        return self._binders.get(name, [])

    def owner(self, name: str) -> Module:
        return next((module for module in (self, *self.fallbacks) if module.binds(name)), self)

    def resolve(self, name: str) -> Value | ast.expr:
        """What a global name means: a value, or the expression that it was given."""
        if name not in self._resolved:
            self._resolved[name] = self._resolve(name)
        return self._resolved[name]

    def _resolve(self, name: str) -> Value | ast.expr:
        if self._reflection:
            raise Unsupported(f"a module that can rebind its names, as {self._at(self._reflection)} can")
        self.require_unassigned(name)
        binders = self.definitions(name)
        for star in self.definitions("*"):
            if not binders or _start(star) > _start(binders[-1]):
                raise Unsupported(f"`{name}`, which the `import *` in {self._at(star.lineno)} may rebind")
        match binders:
            case []:
                return _builtin(name) if (owner := self.owner(name)) is self else owner.resolve(name)
            case [ast.FunctionDef() as node] if node.name == name and (
                self.is_library or not node.decorator_list
            ):
                return self.functions[name]
            case [ast.ClassDef() as node] if node.name == name:
                return self._exception_class(node)
        if value := self.assigned(name):
            self.require_defined_before(value, binders[0])
            return value
        if imported := self.imported(name):
            return Const(imported)
        raise Unsupported(
            f"the global `{name}`, which is decorated or has other than one plain definition, "
            f"in {self._at(max(each.lineno for each in binders))}"
        )

    def assigned(self, name: str) -> ast.expr | None:
        """The expression that a name is given, if one plain assignment is all that binds it."""
        match self.definitions(name):
            case [ast.Assign([ast.Name(target)], value) | ast.AnnAssign(ast.Name(target), _, value)]:
                return value if target == name else None
        return None

    def imported(self, name: str) -> Builtin | None:
        """What a name stands for, if only plain imports bind it and they agree."""
        meanings = {
            imports_of(each).get(name) if isinstance(each, ast.Import | ast.ImportFrom) else None
            for each in self.definitions(name)
        }
        return meanings.pop() if len(meanings) == 1 else None

    def reached_from(self, nodes: Iterable[ast.AST]) -> set[str]:
        """The global names that this code leads to, through the definitions of those that it names."""
        found, pending = set[str](), list(nodes)
        for node in pending:
            new = free_names(node) - found
            found |= new
            pending += [each for name in new for each in self.definitions(name)]
        return found

    def require_defined_before(self, node: ast.expr, statement: ast.stmt | ast.expr) -> None:
        """What is evaluated during loading does not see the definitions further down."""
        evaluated, names = list(own_nodes([node])), self.reached_from([node])
        if not any(isinstance(each, ast.Call) for each in evaluated):  # naming a function does not run it
            names &= {each.id for each in evaluated if isinstance(each, ast.Name)}
        for name in sorted(names):
            for later in (each for each in self.definitions(name) if _start(each) >= _start(statement)):
                raise Unsupported(
                    f"`{ast.unparse(node)[:60]}` in {self._at(node.lineno)}, "
                    f"which is evaluated before line {later.lineno} binds `{name}`"
                )

    def require_unassigned(self, attribute: str) -> None:
        if line := self._assigned_attributes.get(attribute):
            raise Unsupported(f"`{attribute}`, which {self._at(line)} may rebind")

    def require_only_read(self, name: str) -> None:
        if line := self._exposed_names.get(name):
            raise Unsupported(f"the global `{name}`, which {self._at(line)} may change or hand out")

    def _exception_class(self, node: ast.ClassDef) -> Const:
        match node.bases:
            case [ast.Name(name) as base] if top_level.only_defines(node):
                self.require_defined_before(base, node)
                if isinstance(found := self.resolve(name), Const) and isinstance(found.value, type):
                    self.relied_on.add(name)
                    return Const(type(node.name, (found.value,), {}))
        raise Unsupported(f"the class `{node.name}`")

    def _at(self, line: int) -> str:
        return f"line {line} of {self.path}"

    @functools.cached_property
    def _reflection(self) -> int:
        return 0 if self.is_library else top_level.reflection(self.tree, self.loaded)

    @functools.cached_property
    def _assigned_attributes(self) -> dict[str, int]:
        return top_level.assigned_attributes(self.tree, self._binders)

    @functools.cached_property
    def _exposed_names(self) -> dict[str, int]:
        return top_level.exposed_names(self.tree)


def _start(node: ast.stmt | ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _starred(node: ast.ImportFrom) -> list[str]:
    """The names that `import *` binds. From a module that is not known, "*" stands for them."""
    if node.names[0].name != "*":
        return []
    if node.level or node.module not in top_level.KNOWN_MODULES:
        return ["*"]
    module = importlib.import_module(node.module)
    return list(getattr(module, "__all__", [name for name in vars(module) if not name.startswith("_")]))


def imports_of(node: ast.Import | ast.ImportFrom) -> dict[str, Builtin]:
    if isinstance(node, ast.Import):
        return {bound_by(each) or "": Builtin(f"import {each.name}") for each in node.names}
    names = {name: name for name in _starred(node)} or {
        bound_by(each) or "": each.name for each in node.names
    }
    return {name: Builtin(f"import {'.' * node.level}{node.module}.{there}") for name, there in names.items()}


def _builtin(name: str) -> Const:
    found = None if name.startswith("_") else getattr(builtins, name, None)
    if not isinstance(found, type | types.BuiltinFunctionType):
        raise Unsupported(f"the name `{name}`, which is not defined here or as a builtin function")
    is_exception = isinstance(found, type) and issubclass(found, BaseException)
    return Const(found if is_exception else Builtin(name))


@dataclass(eq=False)
class Frame:
    module: Module
    names: dict[str, Value] = field(default_factory=dict)
    #: The names that are this frame's own, even before they are assigned.
    locals: frozenset[str] = frozenset()
    parent: Frame | None = None
    function: Function | None = None
    #: How many boxes there were when the call began.
    first_box: int = 0
    #: Copies of the arguments as they were passed.
    passed: dict[str, Value] = field(default_factory=dict)
