"""What loading a module does to anything but that module."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from demur.core.patterns import lazy_pattern
from demur.model.bodies import is_for_type_checkers
from demur.model.callees import CONSTRUCTORS
from demur.model.effects import effect_of
from demur.model.library_effects import PROCESS_SETTERS, SETTERS
from demur.model.names import defined_as, known_name, qualify
from demur.model.project import Project, Symbol
from demur.syntax.module import Module, import_origin, required_module
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_MUTATES = lazy_pattern(
    r"(append|appendleft|extend|insert|add|update|setdefault|pop|remove|discard|clear|push|unshift|splice|set"
    r"|delete|use|on|subscribe|connect|install|define|listen|patch\w*|(un)?register\w*|add[A-Z_]\w+)$"
)
_REGISTERS = lazy_pattern(r"(^|[._])(register\w*|receiver|listens_for|shared_task|connect|customElement)$")
#: Their calls change only their arguments.
_SELF_CONTAINED = ("functools", "collections", "copyreg", "assert", "super")
_GLOBAL_ACTS = lazy_pattern(
    r"print$|exec$|set(Interval|Timeout)$|addEventListener$|(console|process|customElements)\."
)
_MODEL_BASES = lazy_pattern(r"(models|db)\.Model$|DeclarativeBase$|declarative_base$")
_NOT_ON_IMPORT = lazy_pattern(
    r"__name__ == .__main__|.__main__. == "
    r"|require\.main ===? |import\.meta\.(main|vitest)"
)
_MAX_DEPTH = 4


class Effect(NamedTuple):
    path: str
    line: int
    #: Completes "it ...".
    what: str


class _Frame(NamedTuple):
    """Code that runs during the load."""

    module: Module
    #: The parameters, and `this`, that hold something from outside the module being loaded.
    foreign: frozenset[str] = frozenset()
    depth: int = 0


class LoadEffects:
    def __init__(self, project: Project, module: Module) -> None:
        self._project = project
        self._module = module
        self._acts: dict[tuple[Node, frozenset[str], bool], bool] = {}

    def first(self) -> Effect | None:
        module = self._module
        for node, what in self._effects(_Frame(module), module.root):
            return Effect(module.path, node.line, what.format(module.excerpt(node, 50)))
        return None

    def _effects(self, frame: _Frame, body: Node) -> Iterator[tuple[Node, str]]:
        for node in _running(body, frame.module):
            if frame.depth and _fills_a_cache(node if node.kind == "assign" else node.parent or EMPTY):
                continue  # whoever asks next gets the same
            if node.kind in DEFINITIONS:
                for decorator in node.decorators:
                    if decorator.kind != "assign" and self._decorator_acts(frame, decorator):
                        yield decorator, "registers something with `@{}`"
                if node.kind == "class" and self._subclassing_acts(frame, node):
                    yield node, f"defines `{node.value}`, which its base class keeps track of"
            elif node.kind in ("assign", "delete"):
                targets = node.children if node.kind == "delete" else [node.target]
                yield from ((t, "writes to `{}`") for t in targets if self._writes_outside(frame, t, node))
            elif node.kind == "call" and self._call_acts(frame, node):
                yield node, "calls `{}`"

    def _writes_outside(self, frame: _Frame, target: Node, write: Node) -> bool:
        if target.kind in ("attribute", "subscript"):
            return target.value not in ("__module__", "__doc__") and self._is_foreign(frame, target.source)
        if target.kind != "name" or "declare" in write.flags:
            return False
        if not frame.depth:  # `TABLE += [a]` extends the list of the module that it came from
            return write.value in ("+=", "|=") and self._is_foreign(frame, target)
        is_global = frame.module.lookup(target) is frame.module.top.get(target.value)
        return is_global and frame.module is not self._module

    def _is_foreign(self, frame: _Frame, node: Node, steps: int = 0) -> bool:
        """Whether an expression is, or is part of, something that outlives the module being loaded."""
        module = frame.module
        while node.kind in ("attribute", "subscript", "cast", "call"):
            if node.kind == "call":
                if required_module(node):
                    return True
                if known_name(module, node) == "logging.getLogger":
                    return not node.arguments or node.arguments[0].is_string
                if node.last_name not in ("get", "setdefault", "type", "getattr", "getInstance", "instance"):
                    return False
                node = node.arguments[0] if node.callee.kind == "name" and node.arguments else node.callee
            else:
                node = node.source
        if node.kind != "name" or steps > _MAX_DEPTH:
            return False
        bindings = module.lookup(node)
        if node.value == "this" or any(binding.node.kind == "param" for binding in bindings):
            return node.value in frame.foreign
        if not bindings:
            return node.value not in ("module", "exports", "super", "import", "__path__", "__all__")
        if any(map(import_origin, bindings)):
            known = self._project.resolve(module, node)
            return known is None or known.instance or known.path != self._module.path
        if module is not self._module and bindings is module.top.get(node.value):
            return True
        return any(self._is_foreign(frame, binding.value, steps + 1) for binding in bindings)

    def _call_acts(self, frame: _Frame, call: Node) -> bool:
        module, callee = frame.module, call.callee
        if callee.kind == "function":
            return self._function_acts(frame, Symbol(module.path, "", callee), call)
        if callee.kind == "call":  # `register("a")(thing)`
            return self._decorator_acts(frame, callee)
        known = self._project.resolve(module, callee)
        if known and known.node.kind == "class" and not known.instance:
            makers = (self._project.member(known, name) for name in CONSTRUCTORS)
            return any(self._function_acts(frame, maker, call, is_new=True) for maker in makers if maker)
        if known and known.node.kind == "function":
            return self._function_acts(frame, known, call)
        return self._library_call_acts(frame, call)

    def _library_call_acts(self, frame: _Frame, call: Node) -> bool:
        module, callee = frame.module, call.callee
        dotted, name = module.expand(callee), qualify(module, call, self._project).value
        if name in SETTERS:
            return bool(call.arguments) and self._is_foreign(frame, call.arguments[0])
        effect, certainty = effect_of(call, self._project)
        is_null_handler = any(known_name(module, a) == "logging.NullHandler" for a in call.arguments)
        if (effect == "log" and not name.startswith("console.")) or is_null_handler:
            return False
        is_harmless = effect in ("pure", "reads") and certainty != "guess"
        if is_harmless or dotted.partition(".")[0] in _SELF_CONTAINED:
            return False
        is_statement = call.parent is not None and call.parent.kind in ("block", "module", "await")
        is_statement = is_statement and not any(call is d for d in call.enclosing(*DEFINITIONS).decorators)
        root = next(iter(callee.find("name")), EMPTY)
        if not module.lookup(root) and root.value != "this" and not (callee.source.source or "." in dotted):
            return not frame.depth and bool(_GLOBAL_ACTS.match(dotted))
        if not self._is_foreign(frame, callee):
            return False
        if is_statement and not frame.depth:
            return True
        mutates = callee.kind == "attribute" and _MUTATES.match(callee.value)
        keeps_result = call.last_name in ("setdefault", "push") or _REGISTERS.search(dotted)
        acts = (mutates and is_statement) or (keeps_result and call.last_name != "connect")
        return bool(acts or name in PROCESS_SETTERS)

    def _decorator_acts(self, frame: _Frame, decorator: Node) -> bool:
        named = decorator.callee or decorator
        known = self._project.resolve(frame.module, named)
        if known and known.node.kind == "class":
            runs = (self._project.member(known, name) for name in ("__init__", "__call__"))
            return any(
                self._function_acts(frame, method, decorator, is_new=True) for method in runs if method
            )
        if known and known.node.kind == "function":
            return self._function_acts(frame, known, decorator, is_factory=decorator.kind == "call")
        if not self._is_foreign(frame, named):
            return False
        # A method of an object that another module keeps, as in `@app.route("/")`.
        owner = self._project.resolve(frame.module, named.source) if named.kind == "attribute" else None
        is_method = bool(owner and owner.name) and named.value not in ("setter", "getter", "deleter")
        return is_method or bool(_REGISTERS.search(frame.module.expand(named)))

    def _function_acts(
        self, frame: _Frame, function: Symbol, site: Node, *, is_new: bool = False, is_factory: bool = False
    ) -> bool:
        names = [param.value for param in function.node.params]
        callee = site.callee or site
        foreign = set()
        home = self._project.module(function.path)
        is_method = function.node.enclosing(*DEFINITIONS).kind == "class"
        receiver = ["this"]
        if is_method and home and home.traits.explicit_self and "static" not in function.node.flags:
            receiver, names = names[:1], names[1:]
        if not is_new and self._is_foreign(frame, callee.source):
            foreign.update(receiver)
        for name, argument in zip(names, site.arguments, strict=False):
            passed_as = argument.value if argument.kind == "keyword" else name
            if self._is_foreign(frame, argument.source if argument.kind == "keyword" else argument):
                foreign.add(passed_as)
        return self._body_acts(frame, function, frozenset(foreign), is_factory)

    def _body_acts(self, frame: _Frame, function: Symbol, foreign: frozenset[str], is_factory: bool) -> bool:
        home = self._project.module(function.path)
        if home is None or frame.depth >= _MAX_DEPTH or function.node.kind != "function":
            return False
        key = (function.node, foreign, is_factory)
        if key not in self._acts:
            self._acts[key] = False  # a recursive call adds nothing
            inner = list(function.node.body.find("function", skip=DEFINITIONS)) if is_factory else []
            within = _Frame(home, foreign, frame.depth + 1)
            self._acts[key] = any(any(self._effects(within, run.body)) for run in (function.node, *inner))
        return self._acts[key]

    def _subclassing_acts(self, frame: _Frame, node: Node) -> bool:
        project = self._project
        own = project.resolve(frame.module, node)
        lineage = project.mro(own) if own else []
        for symbol in lineage:
            hooks = self._hooks(symbol, is_own=symbol is lineage[0])
            if any(self._hook_acts(frame, hook, symbol) for hook in hooks):
                return True
            home = project.module(symbol.path)
            for base in symbol.node.bases if home else ():
                known = home and project.resolve(home, base)
                made_by = defined_as(known.node.source) if known else ""
                named = home.expand(base) if home else ""
                is_shared = symbol.path != self._module.path or (known and known.path != self._module.path)
                is_model = _MODEL_BASES.search(made_by) or _MODEL_BASES.search(named)
                if is_model and (is_shared or named.endswith(".Model")):
                    return True
        return any(self._is_enumerated(base) for base in lineage[1:] if base.path != self._module.path)

    def _hooks(self, owner: Symbol, *, is_own: bool) -> Iterator[Symbol]:
        project, home = self._project, self._project.module(owner.path)
        if not is_own and (hook := project.own_members(owner).get("__init_subclass__")):
            yield Symbol(owner.path, "", hook)
        for base in owner.node.bases:
            meta = project.resolve(home, base.source) if home and base.value == "metaclass" else None
            for name in ("__new__", "__init__") if meta else ():
                yield from filter(None, [meta and project.member(meta, name)])

    def _hook_acts(self, frame: _Frame, hook: Symbol, owner: Symbol) -> bool:
        if self._body_acts(frame, hook, frozenset(), False):
            return True
        # `cls.registry[name] = cls` fills a table that the new class only inherits. `cls.name = 1` does not.
        home = self._project.module(hook.path)
        if home is None or (hook.path == owner.path == self._module.path):
            return False
        receiver = next((param.value for param in hook.node.params), "")
        fresh = {node.target.dotted for node in hook.node.body.find("assign") if not node.enclosing("if")}
        for node in hook.node.body.find("assign", "call"):
            is_write = node.target.kind == "subscript" or _MUTATES.match(node.callee.last_name)
            table = (node.target or node.callee).source.dotted
            if is_write and table.startswith(f"{receiver}.") and table not in fresh:
                return True
        return False

    def _is_enumerated(self, base: Symbol) -> bool:
        for module in self._project.mentioning(["__subclasses__"], "python"):
            for attribute in module.scopes.attributes.get("__subclasses__", ()):
                known = self._project.resolve(module, attribute.source)
                if known and known.node is base.node:
                    return True
        return False


def _fills_a_cache(write: Node) -> bool:
    """Whether a function makes an entry from its key alone, if it is missing, and returns it."""
    entry, made = write.target, write.source
    if entry.kind != "subscript" or made.kind != "call":
        return False
    test = write.enclosing("if", "function").test
    asked = {part.shape for compare in test.find("compare") for part in compare}
    returns = write.enclosing("function").body.find("return", skip=DEFINITIONS)
    return (
        asked == {entry.index.shape, entry.source.shape}
        and all(argument.shape == entry.index.shape for argument in made.arguments)
        and any(
            (r.source.source.shape, r.source.index.shape) == (entry.source.shape, entry.index.shape)
            for r in returns
        )
    )


def _running(node: Node, module: Module) -> Iterator[Node]:
    """The nodes that run when this block does."""
    for child in node:
        if child.kind == "type" or not child:
            continue
        yield child
        if is_for_type_checkers(child) or (
            child.kind == "if" and _NOT_ON_IMPORT.match(module.source_of(child.test))
        ):
            yield from _running(child.orelse, module)
        elif child.kind == "class":
            yield from _running(child.body, module)
        elif child.kind != "function":
            yield from _running(child, module)
