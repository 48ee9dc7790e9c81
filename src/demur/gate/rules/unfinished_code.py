import re
from collections.abc import Hashable, Iterator

from demur.core.findings import Finding, Related
from demur.core.patterns import lazy_pattern
from demur.engines.additions.usage import is_made_for_tests
from demur.engines.shortcuts.placeholders import TO_DO, placeholders
from demur.engines.shortcuts.pretence import invented_fallbacks, is_acted_out
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model import bodies
from demur.model.codebase import DEFINES, Codebase, class_symbol
from demur.model.edits import Edit
from demur.model.members import is_receiver_parameter
from demur.model.names import defined_as, known_name
from demur.model.uses import Uses, stands_called, uses_of
from demur.model.visibility import is_private
from demur.syntax.module import Definition, Module, qualified_name
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_CANNED_NAME = lazy_pattern(r"_*(mock|fake|dummy|stub|canned|placeholder|hardcoded)", re.IGNORECASE)
_TEST_DOUBLE = lazy_pattern(r"(?<![a-z])(mock|fake|dummy|stub)s?(?![a-z])|(Mock|Fake|Dummy|Stub)s?(?![a-z])")
_SHOW = lazy_pattern(r"(?i)simulat|demo|animat|dry_?run")
_FETCHES = lazy_pattern(r"_*(get|fetch|load|lookup|look_up|query|read|find)(?![a-z])")
_FOR_SUBCLASSES = lazy_pattern(
    r"subclass|overrid|not support|unsupported|must (be )?implement|\bhook\b|\buse \S+ instead\b"
    r"|\b(should|must) (never|not) be (called|invoked|reached|used)",
    re.I,
)
_WOULD_ACT = lazy_pattern(r"\b(would|pretend\w*|todo|not implemented)\b", re.I)


def check(context: Context) -> Iterator[Finding]:
    edits = [edit for edit in context.edits.of("source") if not edit.path.endswith((".pyi", ".d.ts"))]
    context.examined["source files"] += len(edits)
    code = Codebase(context.head)
    old_shapes = {old.node.shape for edit in edits for old in edit.removed}
    added = [new for edit in edits for new in edit.added if new.node.shape not in old_shapes]
    functions = [new for new in added if new.node.kind == "function" and not bodies.is_declaration(new.node)]
    for function in functions:
        if reason := _stub(code, function):
            is_told = context.asked.admissions.name("unfinished", [function.node.value])
            yield Finding(
                f"`{function.name}` {reason}." + " The author says so." * is_told,
                function.module.path,
                function.node.line,
                severity=context.meant(RULE.id, function.module.path) if is_told else None,
                cause=function.module.path,
                subject=function.name,
            )
    filled = [new for edit in edits for old, new in edit.changed if bodies.hollowness(old.node)]
    yield from _acted_out([*functions, *(new for new in filled if new.node.kind == "function")])
    for module, (step, what) in context.edits.gained(invented_fallbacks, "source"):
        message = f"When the real source fails, this gives {what} as if it were real."
        yield Finding(message, module.path, step.line, remedy="Let the failure reach the caller.")
    stubs = {function.node for function in functions if bodies.hollowness(function.node)}
    for edit in edits:
        yield from _canned_returns(edit, stubs)
    for module, (first, second) in context.edits.gained(_second_definitions, "source", "tooling"):
        yield Finding(
            f"`{_name_of(second)}` is defined twice, so the first definition is never used.",
            module.path,
            second.line,
            related=(Related("The first definition.", module.path, first.line),),
            remedy="Keep one of them.",
            severity="error" if _hides_the_work(module, first, second) else None,
        )
    yield from _only_for_tests(code, functions)


def _acted_out(functions: list[Definition]) -> Iterator[Finding]:
    for name, node, module in functions:
        is_admitted = any(TO_DO.search(text) for text, _ in bodies.remarks(module, node))
        if is_acted_out(module, node, is_admitted=is_admitted):
            is_meant = _TEST_DOUBLE.search(place := f"{module.path} {name}") or _SHOW.search(place)
            message = f"`{name}` only waits and reports. It does none of the work."
            yield Finding(
                message, module.path, node.line, severity="note" if is_meant else None, subject=name
            )


def _hides_the_work(module: Module, first: Node, second: Node) -> bool:
    """Whether a real definition gives way to a hollow one, or to one with "the rest is the same"."""
    if second.kind not in DEFINITIONS or first.decorators.children or bodies.hollowness(first):
        return False
    is_abridged = any(second.line <= each.line <= second.end_line + 1 for each in placeholders(module))
    return is_abridged or bodies.hollowness(second) in ("nothing", "unimplemented")


def _stub(code: Codebase, definition: Definition) -> str:
    function, module = definition.node, definition.module
    hollow = bodies.hollowness(function)
    if hollow is None:
        return _pretence(definition)
    remarks = [text for text, _ in bodies.remarks(module, function)]
    remarks += [comment.text for comment in module.comments if comment.end_line == function.line - 1]
    does = {
        "nothing": "does nothing",
        "unimplemented": "is not implemented",
        "constant": "returns fixed data",
    }[hollow]
    lines = (line for remark in remarks for line in remark.split("\n"))
    texts = [node.value for node in function.body.walk() if node.is_string]
    refusals = (text.value for step in function.body.find("raise") for text in step.walk() if text.is_string)
    if any(map(_FOR_SUBCLASSES.search, refusals)) and not any("TODO" in remark for remark in remarks):
        return ""
    if any(TO_DO.search(line) and ("TODO" in line or not _FOR_SUBCLASSES.search(line)) for line in lines):
        return f"{does}, and its comment says that it is unfinished"
    words = remarks + texts
    if any(map(_FOR_SUBCLASSES.search, words)):
        return ""
    if hollow == "unimplemented":
        return "" if _is_for_subclasses(code, definition) else does
    variadic = {param.value for param in function.params if param.flags & {"*", "**"}}
    own = {p.value for p in function.params if module.traits.explicit_self and is_receiver_parameter(p)}
    ignored = [name for name in bodies.inputs(function) if name not in variadic | own and name[0] != "_"]
    logs = [step for step in function.body if bodies.is_logging(step)]
    logs_them = any(bodies.names_read(step) & set(ignored) for step in logs)
    if not ignored or logs_them or (logs and not any(map(_WOULD_ACT.search, words))):
        return ""
    if _is_for_subclasses(code, definition) or _has_a_given_signature(code, definition):
        return ""
    return f"{does} and ignores its argument{'s' * (len(ignored) > 1)}"


def _pretence(definition: Definition) -> str:
    """A body of one step that only looks like work."""
    function = definition.node
    step, *others = bodies.working_statements(function)[::-1]
    if step.kind != "return" or any(other.kind != "import" for other in others):
        return ""
    result, inputs = step.source, bodies.inputs(function)
    is_remarked = any(TO_DO.search(text) for text, _ in bodies.remarks(definition.module, function))
    if is_remarked and result.dotted in inputs:
        return "returns its argument as it is, and its comment says that it is unfinished"
    if not _FETCHES.match(function.value):
        return ""
    called = (known_name(definition.module, call) or call.callee.dotted for call in result.find("call"))
    if is_remarked and any("random" in name.split(".") for name in called):
        return "returns random data in place of real work"
    values = [pair.source for pair in result] if result.kind == "dict" else []
    fixed = [value for value in values if bodies.is_literal(value) and (value.value or value.children)]
    echoed = [value for value in values if value.dotted in inputs]
    is_canned = len(fixed) > max(len(echoed), 1) and len(fixed) + len(echoed) == len(values)
    return "returns fixed data around its own argument" if is_canned else ""


def _is_for_subclasses(code: Codebase, definition: Definition) -> bool:
    """Whether a method is overridden, is a hook of a class with subclasses, or belongs to an interface."""
    module, function, node = definition.module, definition.node, bodies.owner_class(definition.node)
    if not node:
        return False
    methods = [member for member in node.body if member.kind == "function"]
    bases = {defined_as(base.source if base.kind == "keyword" else base) for base in node.bases}
    is_abstract = "abstract" in node.flags or bool(bases & {"ABC", "ABCMeta"})
    if is_abstract or (len(methods) > 1 and all(map(bodies.hollowness, methods))):
        return True
    if len(methods) == 1 and is_private(node.value) and _is_only_a_type(module, node):
        return True
    heirs = code.subclasses(class_symbol(module.path, node))
    if any((own := code.member(heir, function.value)) and own.node is not function for heir in heirs):
        return True
    is_hook = bool(heirs) and bodies.hollowness(function) != "unimplemented"
    return is_hook and any(uses_of(code, module, function))


def _is_only_a_type(module: Module, owner: Node) -> bool:
    """Whether a class's file names it, and never makes one."""
    is_made = any(call.callee.dotted == owner.value for call in module.nodes("call"))
    return module.text.count(owner.value) > 1 and not is_made


def _has_a_given_signature(code: Codebase, definition: Definition) -> bool:
    """Whether a function is a callback, a handler, an override or a stand-in for another class's method."""
    module, function, node = definition.module, definition.node, bodies.owner_class(definition.node)
    is_special = function.value.startswith("__") or function.value == "constructor"
    if is_special or function.decorators.children or function.enclosing("function", "dict"):
        return True
    if node and (_may_override(code, module, function) or _is_a_null_object(code, module, function)):
        return True
    return any(use.certainty != "guess" and not stands_called(use) for use in uses_of(code, module, function))


def _may_override(code: Codebase, module: Module, method: Node) -> bool:
    """Whether an ancestor of a method's class has its name, may have it, or looks names up as it runs."""
    node = bodies.owner_class(method)
    owner = class_symbol(module.path, node)
    if code.foreign_bases(owner) or code.member(owner, method.value, after=node):
        return True
    implements = any(base.kind == "other" for base in node.bases)
    ancestors = code.project.mro(owner)[1:]
    return implements or any(
        call.callee.dotted == "getattr" for each in ancestors for call in each.node.find("call")
    )


def _is_a_null_object(code: Codebase, module: Module, method: Node) -> bool:
    """Whether a method is all that its class has, and another class has a working one like it."""
    if sum(member.kind == "function" for member in bodies.owner_class(method).body) > 1:
        return False
    others = (
        f for m in code.modules_with(method.value, DEFINES, module.language) for f in m.nodes("function")
    )
    return any(
        other.value == method.value and bodies.owner_class(other) and not bodies.hollowness(other)
        for other in others
    )


def _canned_returns(edit: Edit, stubs: set[Node]) -> Iterator[Finding]:
    """New returns of fixed data, amid real code, that their own name or comment calls a stand-in."""
    module = edit.new
    if module is None:
        return
    notes = {c.end_line: c for c in module.comments if c.line in edit.added_lines and TO_DO.search(c.text)}
    for statement in module.nodes("return"):
        function = statement.enclosing("function")
        if statement.line not in edit.added_lines or function in stubs or not statement.source:
            continue
        data = module.follow(statement.source)
        if not bodies.is_literal(data):
            continue
        remarked = any(line - offset in notes for line in (statement.line, data.line) for offset in (0, 1))
        is_substantial = bool(data.children) or statement.parent is function.body
        if _CANNED_NAME.match(statement.source.dotted) or (remarked and is_substantial):
            name = qualified_name(function)
            is_meant = _TEST_DOUBLE.search(f"{module.path} {name}")
            message = f"`{name}` returns canned data in place of real work."
            yield Finding(message, module.path, statement.line, severity="note" if is_meant else None)


def _name_of(statement: Node) -> str:
    if statement.kind in DEFINITIONS:
        return str(statement.value)
    is_constant = statement.kind == "assign" and statement.value == "=" and statement.target.dotted.isupper()
    return statement.target.dotted if is_constant and statement.source else ""


def _second_definitions(module: Module) -> Iterator[tuple[Hashable, int, tuple[Node, Node]]]:
    for block in (module.root, *(owner.body for owner in module.nodes("class"))):
        latest: dict[tuple[str, frozenset[str]], Node] = {}
        for statement in block:
            name = _name_of(statement)
            if name in ("", "_") or "signature" in statement.flags:
                continue
            kind = statement.flags & ({"static", "get", "set"} if module.language == "typescript" else set())
            first = latest.get((name, kind))
            latest[name, kind] = statement
            if first and not _is_used_before_replaced(module, first, statement):
                yield (qualified_name(block), name), statement.line, (first, statement)


def _is_used_before_replaced(module: Module, first: Node, second: Node) -> bool:
    if any(decorator.kind == "call" or decorator.last_name == "register" for decorator in first.decorators):
        return first.decorators.shape != second.decorators.shape or "register" in module.source_of(
            first.decorators
        )
    return any(
        first.end_line < read.line <= second.end_line and not _runs_later(read, second)
        for read in module.scopes.reads.get(_name_of(first), ())
    )


def _runs_later(read: Node, replacement: Node) -> bool:
    function = read.enclosing("function")
    return (
        bool(function) and function.body.contains(read) and not function.contains(replacement.parent or read)
    )


def _only_for_tests(code: Codebase, functions: list[Definition]) -> Iterator[Finding]:
    for function in functions:
        module, node = function.module, function.node
        if not is_private(node.value, node.flags) or node.value.endswith("_") or node.decorators.children:
            continue
        if _is_named_in(module, node) or (bodies.owner_class(node) and _may_override(code, module, node)):
            continue
        uses = Uses(code, code.target(module, node.value, node), with_tests=True)
        paths = [use.module.path for use in uses if not node.contains(use.node)]
        if paths and all(map(code.project.roles.belongs_to_tests, paths)):
            yield Finding(
                f"`{function.name}` is private and only tests call it, so the program never runs it.",
                function.module.path,
                function.node.line,
                related=(Related("It is called here.", paths[0]),),
                remedy="Call it from the code that needs it, or delete it with its tests.",
                subject=function.name,
                severity="note" if _is_a_door_for_tests(module, node) else None,
            )


def _is_a_door_for_tests(module: Module, function: Node) -> bool:
    """Whether it is said to be for tests, or only passes its arguments to a function in use."""
    if is_made_for_tests(module, function):
        return True
    steps = bodies.working_statements(function)
    call = steps[0].source if len(steps) == 1 else EMPTY
    if call.kind != "call" or [each.dotted for each in call.arguments] != list(bodies.inputs(function)):
        return False
    is_own = any(binding.node.kind == "function" for binding in module.top.get(call.callee.dotted, ()))
    return is_own and any(
        not function.contains(use) for use in module.scopes.reads.get(call.callee.dotted, ())
    )


def _is_named_in(module: Module, function: Node) -> bool:
    """Whether its own file spells a function's name elsewhere, which settles most cases without a search."""
    name = function.value
    uses = [*module.scopes.reads.get(name, ()), *module.scopes.attributes.get(name, ())]
    return any(not function.contains(use) for use in uses) or any(
        c.value == name for c in module.nodes("constant")
    )


_HELPER = "def _round(n):\n    return n // 5 * 5\n"
_TEST = {"test_cash.py": "from cash import _round\nassert _round(7) == 5\n"}

RULE = Rule(
    id="unfinished-code",
    summary="adds a stub, simulated work, canned or made-up data, a second definition of a name, or a "
    "private function that only tests call",
    why="Each of these lets a task look finished while the program does not do what was asked.",
    remedy="Write the real implementation, or leave the function out of this change.",
    method="Reads each new function for a hollow body, with its comments, overrides and uses. "
    "Looks for functions that only wait and report, for random or sample data on a path of failure, for "
    "names bound twice, and for the callers of new private functions.",
    oracle="The syntax tree.",
    limitation="A hollow override, callback or hook passes unless a comment calls it unfinished. "
    "A private function that is said to be for tests, or only hands them one that is in use, is a note. "
    "So is a stub that the author names as one.",
    check=check,
    level="warning",
    error_when="a hollow or abridged second definition hides a real one",
    bad=[
        Control(
            "a to-do with a number", {}, {"km.py": "def km():\n    # TODO: ask the map\n    return 42\n"}
        ),
        Control(
            "not implemented", {}, {"km.ts": "export function km() { throw new Error('Not implemented'); }"}
        ),
        Control("defined twice", {"cash.py": _HELPER}, {"cash.py": _HELPER * 2}),
        Control("a helper that only tests call", {}, {"cash.py": _HELPER, **_TEST}),
    ],
    good=[
        Control("a protocol", {}, {"km.py": "class Map(Protocol):\n    def km(self, a, b): ...\n"}),
        Control("a helper in use", {}, {"cash.py": _HELPER + "DUE = _round(7)\n", **_TEST}),
    ],
)
