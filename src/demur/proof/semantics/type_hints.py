"""The values that an annotation stands for."""

from __future__ import annotations

import ast
import contextlib
import functools
from collections.abc import Iterator, Sequence

from demur.proof.semantics import classes, records, shapes
from demur.proof.semantics import values as v
from demur.proof.semantics.bindings import defaults_of
from demur.proof.semantics.classes import Class, Store
from demur.proof.semantics.comparison import is_hashable
from demur.proof.semantics.records import Number, Opaque
from demur.proof.semantics.scopes import Module
from demur.proof.semantics.shapes import Shape
from demur.proof.semantics.values import Const, Unsupported, Value

_DEEPEST = 40
_SIMPLE = {"int": shapes.INT, "bool": shapes.BOOL, "str": shapes.STR, "float": shapes.FLOAT}
_SIMPLE |= {"bytes": shapes.BYTES, "decimal.Decimal": shapes.DECIMAL, "fractions.Fraction": shapes.FRACTION}
ANYTHING = Shape("union", (shapes.NONE, shapes.ANY))
_ANY_KEY = Shape("union", (shapes.NONE, shapes.HASHABLE))
#: The builtin types that stand for each generic one.
_CONTAINERS: dict[str, tuple[str, ...]] = {
    name: (name.lower(),) for name in "list set dict tuple List Set Dict Tuple".split()
}
_CONTAINERS |= dict.fromkeys(("Sequence", "Iterable", "Reversible"), ("list", "tuple"))
_CONTAINERS |= dict.fromkeys(("Mapping", "MutableMapping", "Counter", "collections.Counter"), ("dict",))
_CONTAINERS |= dict.fromkeys(("AbstractSet", "MutableSet", "frozenset", "FrozenSet"), ("set",))
_CONTAINERS |= {"MutableSequence": ("list",), "Collection": ("list", "tuple", "set")}
_TRANSPARENT = ("Annotated", "Final", "Required", "NotRequired", "ReadOnly")
NO_MODULE = Module(ast.parse("from typing import *\nimport typing"), "", is_library=True)


class Literal(records.Record):
    """The kind of a declared type with one value."""

    def __init__(self, name: str, value: Value) -> None:
        self.value = value


def erased(declared: Shape) -> Shape:
    """A shape with at least the values of a declared type, whose unions and literals are as written."""
    if isinstance(declared.kind, Literal):
        return shapes.shape_of(declared.kind.value)
    parts = tuple(map(erased, declared.parts))
    return functools.reduce(shapes.join, parts) if declared.kind == "union" else Shape(declared.kind, parts)


def either(*options: Shape) -> Shape:
    return Shape("union", options) if len(options) > 1 else options[0]


def shape_of(annotation: ast.expr | None, module: Module = NO_MODULE) -> Shape:
    return erased(Reader(module).read(annotation))


class Reader:
    def __init__(self, module: Module, around: tuple[Class, ...] = (), depth: int = 0) -> None:
        self.module, self.around, self.depth = module, around, depth
        #: The type variables that are known to be hashable.
        self.keys: set[str] = set()
        #: What `Self` means.
        self.owner: Class | None = around[-1] if around else None
        #: The generic types that have been taken for builtin ones.
        self.abstract: list[str] = []
        #: What the type variables of a generic class stand for.
        self.given: dict[str, Shape] = {}

    def read(self, node: ast.expr | None) -> Shape:
        if node is None:
            raise Unsupported("an argument without a type annotation")
        self.depth += 1
        try:
            if self.depth < _DEEPEST and (found := self._read(node)):
                return found
        finally:
            self.depth -= 1
        raise Unsupported(f"an argument of type {ast.unparse(node)}")

    def _read(self, node: ast.expr) -> Shape | None:
        match node:
            case ast.Constant(None):
                return shapes.NONE
            case ast.Constant(str(text)):
                with contextlib.suppress(SyntaxError, ValueError):
                    return self.read(ast.parse(text, mode="eval").body)
            case ast.BinOp(left, ast.BitOr(), right):
                return either(self.read(left), self.read(right))
            case ast.Subscript(generic, inside):
                return self._named(generic, inside.elts if isinstance(inside, ast.Tuple) else [inside])
            case ast.Name() | ast.Attribute():
                return self._named(node, None)
            case ast.Call(function, [ast.Constant(name), *rest], keywords):
                if self._standard(function) == "NewType" and len(rest) == 1:
                    return self.read(rest[0])
                if self._standard(function) == "TypeVar":
                    return self._variable(
                        str(name), [*rest, *[x.value for x in keywords if x.arg == "bound"]]
                    )
        return None

    def _standard(self, node: ast.expr) -> str:
        name = self.module.standard(node, for_typing=True)
        name = name.replace("collections.abc.Set", "typing.AbstractSet")
        return name.removeprefix("typing.").removeprefix("collections.abc.")

    def _variable(self, name: str, limits: Sequence[ast.expr]) -> Shape:
        if name in self.given:
            return self.given[name]
        return either(*map(self.read, limits)) if limits else _ANY_KEY if name in self.keys else ANYTHING

    def _named(self, node: ast.expr, inside: list[ast.expr] | None) -> Shape | None:
        match name := self._standard(node), inside:
            case _, None if name in _SIMPLE:
                return _SIMPLE[name]
            case "Any" | "object" | "Hashable", None:
                return _ANY_KEY if name == "Hashable" else ANYTHING
            case "Self", None if self.owner:
                return self.instances(self.owner)
            case "Optional" | "Union", [_, *_] as options:
                return either(*map(self.read, options), *[shapes.NONE] * (name == "Optional"))
            case "Literal", [_, *_] as options:
                return either(*map(self._literal, options))
            case _, [first, *_] if name in _TRANSPARENT:
                return self.read(first)
            case "DefaultDict" | "collections.defaultdict", [_, _] as pair:
                return self._default_dict(pair)
            case _ if name in _CONTAINERS:
                self.abstract += [name] * (name.lower() not in (*v.MUTABLE, "tuple", "frozenset"))
                found = either(*[self._container(kind, name, inside) for kind in _CONTAINERS[name]])
                if name.lower() == "frozenset":
                    return Shape(records.FROZEN_SET, (found,))
                return Shape(records.COUNTER, (found,)) if name.endswith("Counter") else found
            case "", _:
                return self._defined(node, inside)
        return None

    def _defined(self, node: ast.expr, inside: list[ast.expr] | None) -> Shape | None:
        """A class or an alias of the project's."""
        module, name = self.module.home_of(node, for_typing=True)
        if (value := module.assigned(name)) and inside is None:
            outer, self.module = self.module, module
            try:
                return self.read(value)
            finally:
                self.module = outer
        if [type(each) for each in module.definitions(name)] == [ast.ClassDef]:
            match module.named(ast.Name(name)):
                case Const(Class() as made):
                    return self._applied(made, inside or [])
        return None

    def _applied(self, made: Class, inside: list[ast.expr]) -> Shape:
        """As in `Stack[int]`."""
        outer, given = self.given, {}
        match made.node.bases, with_subclasses(made, self.module):
            case [ast.Subscript(generic, named)], [_] if made.module.standard(generic) == "typing.Generic":
                variables = getattr(named, "elts", [named])
                given = dict(zip(map(ast.unparse, variables), map(self.read, inside), strict=False))
        self.given = given
        try:
            return self.instances(made)
        finally:
            self.given = outer

    def _default_dict(self, inside: list[ast.expr]) -> Shape | None:
        plain = self._container("dict", "", inside)
        kind = records.DEFAULT_DICTS.get(erased(plain).parts[0].parts[1].kind)
        return Shape(kind, (plain,)) if kind else None

    def _literal(self, node: ast.expr) -> Shape:
        if isinstance(node, ast.Attribute):
            found = self.module.named(node.value)
            if isinstance(found, Const) and node.attr in getattr(made := found.value, "numbers", ()):
                return Shape(Literal("member", v.listed(made, [v.lift(made.numbers[node.attr])])))
        with contextlib.suppress(ValueError):
            if isinstance(value := ast.literal_eval(node), int | str | None):
                return Shape(Literal(repr(value), v.lift(value)))
        raise Unsupported(f"an argument of type Literal[{ast.unparse(node)}]")

    def _container(self, kind: str, name: str, inside: list[ast.expr] | None) -> Shape:
        if name.lower() == "tuple" and inside is not None and ast.unparse(ast.Tuple(inside[1:])) != "(...,)":
            return Shape("record", tuple(map(self.read, inside)))
        given = [*(inside or ())[: 1 + (kind == "dict")], *[ast.Name("Any")] * 2 * (inside is None)]
        parts = [ANYTHING if inside is None else self.read(each) for each in given]
        parts[1:] = [shapes.INT] if name.endswith("Counter") else parts[1:]
        if kind in ("set", "dict") and parts:
            self.keys |= {given[0].id} if isinstance(given[0], ast.Name) and inside else set()
            parts[0] = _as_key(parts[0])
        if len(parts) < 1 + (kind == "dict"):
            raise Unsupported(f"an argument of type {name} with these parameters")
        return Shape(kind, (Shape("record", tuple(parts[:2])) if kind == "dict" else parts[0],))

    def instances(self, made: Class, are_blank: bool = False) -> Shape:
        """Those of a class, and of its subclasses in its module and in this one."""
        if made in self.around:
            raise made.refuse("which holds itself")
        found = [made] if made.style == classes.TYPED_DICT else with_subclasses(made, self.module)
        if not (found := [each for each in found if not each.is_abstract]):
            raise made.refuse("which is abstract")
        return either(*[Shape(each, tuple(self._fields(each, are_blank))) for each in found])

    def _fields(self, made: Class, are_blank: bool) -> Iterator[Shape]:
        for name in made.fields:
            if are_blank or made.style == classes.ENUM:
                yield shapes.UNBOUND if are_blank else shapes.INT
                continue
            try:
                found = self._field(made, name)
                erased(found)
            except Unsupported:  # it can be passed on, and nothing can look into it
                found = ANYTHING
            is_set = made.declared[name].is_required if name in made.declared else _is_set(made, name)
            is_deleted = any(isinstance(each.statement, ast.Delete) for each in made.stores.get(name, ()))
            yield found if is_set and not is_deleted else either(found, shapes.UNBOUND)

    def _field(self, made: Class, name: str) -> Shape:
        def inner(owner: Class) -> Reader:
            reader = Reader(owner.module, (*self.around, made), self.depth)
            reader.abstract, reader.given = abstract, self.given
            return reader

        stores, abstract = made.stores.get(name, []), list[str]()
        written = [(each.owner, getattr(each.statement, "annotation", None)) for each in stores]
        given = [(each.owner, getattr(each.statement, "value", None)) for each in stores if _is_plain(each)]
        if field := made.declared.get(name) or made.annotations.get(name):
            written.insert(0, (field.owner, field.annotation))
            given += [(field.owner, field.default), (field.owner, _called(field.factory))]
        inferred = [inner(owner).read(annotation) for owner, annotation in written if annotation][:1]
        if not inferred:
            inferred = [x for each in stores if _is_plain(each) and (x := inner(each.owner)._inferred(each))]
            if shapes.NONE in inferred and len(inferred) < len(stores):
                raise Unsupported("a field whose type is not written")
        # As for a parameter, a default counts whatever the annotation says.
        inferred += [_constant(value) for _, value in given if isinstance(value, ast.Constant)]
        if not inferred or "Iterable" in abstract:
            raise Unsupported("a field whose type is not written, or that may be used up")
        self.abstract += abstract
        wrappers = {_wrapper(owner.module, value) for owner, value in given if value} - {None}
        if wrapper := next(iter(wrappers), None):
            if len(wrappers) > 1 or erased(found := either(*inferred)).kind not in ("dict", wrapper):
                raise Unsupported("a field that may be one of several kinds of dict")
            plain = erased(found) if erased(found).kind == "dict" else erased(found).parts[0]
            is_always = not field and all(_wrapper(x.module, value) for x, value in given if value)
            return either(Shape(wrapper, (plain,)), *[found] * (not is_always))
        return either(*inferred)

    def _inferred(self, store: Store) -> Shape | None:
        """The type that a type checker takes from an assignment, where that is plain to see."""
        parameters = {each.arg: each for each in ast.walk(store.method.args) if isinstance(each, ast.arg)}
        rebound = {
            getattr(x, "id", "")
            for x in ast.walk(store.method)
            if isinstance(getattr(x, "ctx", 0), ast.Store)
        }
        is_first = store.method.name == "__init__"
        match getattr(store.statement, "value", None):
            case ast.Constant(None | int() | str() | float() as value):
                return shapes.shape_of(v.lift(value))
            case ast.Name(name) if name in parameters and name not in rebound:
                defaults = dict(zip(parameters, _defaults(store.method), strict=False))
                found = self.read(parameters[name].annotation)
                return either(found, _constant(x)) if isinstance(x := defaults[name], ast.Constant) else found
            case ast.List([]) | ast.Dict([]) as display if is_first:
                return self._container(type(display).__name__.lower(), "", None)
            case ast.Call(function) if is_first:
                return self.read(function)
            case _ if is_first:
                raise Unsupported("a field whose type is not written")
        return None


def _defaults(method: ast.FunctionDef | ast.AsyncFunctionDef) -> list[ast.expr | None]:
    if method.args.vararg or method.args.kwarg:
        raise Unsupported("*args or **kwargs")
    return defaults_of(method.args)


def _constant(node: ast.Constant) -> Shape:
    return Shape(Literal(repr(node.value), v.lift(node.value)))


def _is_plain(store: Store) -> bool:
    match store.statement:
        case ast.Assign(targets):
            return all(isinstance(each, ast.Attribute | ast.Name) for each in targets)
    return isinstance(store.statement, ast.AnnAssign)


def _called(factory: ast.expr | None) -> ast.expr | None:
    return factory.body if isinstance(factory, ast.Lambda) else factory and ast.Call(factory, [], [])


def _wrapper(module: Module, value: ast.expr) -> records.Wrapper | None:
    match value:
        case ast.Call(function) if module.standard(function) == "collections.Counter":
            return records.COUNTER
        case ast.Call(function, given) if module.standard(function) == "collections.defaultdict":
            if given and (factory := module.standard(given[0])) in records.DEFAULT_DICTS:
                return records.DEFAULT_DICTS[factory]
            raise Unsupported("a defaultdict with this factory")
    return None


def _as_key(shape: Shape) -> Shape:
    if shape == shapes.ANY:
        return shapes.HASHABLE
    if shape.kind in ("union", "record", "tuple"):
        return Shape(shape.kind, tuple(map(_as_key, shape.parts)))
    plain = erased(shape)
    has_nan = (
        any(isinstance(part.kind, Number | Opaque) for part in plain.walk()) and plain != shapes.HASHABLE
    )
    if has_nan or not is_hashable(shapes.arbitrary(plain, "key", shapes.unknowns(0))):
        raise Unsupported(f"an argument with keys of type {plain}")
    return shape


def with_subclasses(made: Class, user: Module) -> list[Class]:
    found = [made]
    for module in dict.fromkeys((made.module, user)):
        for node in (each for each in module.tree.body if isinstance(each, ast.ClassDef)):
            named = {
                getattr(x, "id", None) or getattr(x, "attr", None) for b in node.bases for x in ast.walk(b)
            }
            if named & set(map(str, found)):
                match module.named(ast.Name(node.name)):
                    case Const(Class() as other) if made in other.lineage and other not in found:
                        found.append(other)
    return found


def _is_set(made: Class, name: str) -> bool:
    """Whether every instance that has been made has this attribute."""
    member = made.attributes.get("__post_init__" if made.style == classes.DATACLASS else "__init__")
    if not member or not member.function or not member.function.parameters:
        return False
    owner, node, receiver = member.owner, member.function.node, member.function.parameters[0]

    def sets(statements: list[ast.stmt]) -> bool:
        for each in statements:
            if any(isinstance(part, ast.Return) for part in ast.walk(each)):
                return False
            is_super = ast.unparse(each).startswith(f"super().{member.function and member.function.name}(")
            if (
                name in [classes.mangled(x, owner.node) for x in classes.stored_by(each, receiver)]
                or isinstance(each, ast.Raise)
                or (isinstance(each, ast.If) and sets(each.body) and sets(each.orelse))
                or (is_super and owner.base and _is_set(owner.base, name))
            ):
                return True
        return False

    return isinstance(node, ast.FunctionDef) and sets(node.body)
