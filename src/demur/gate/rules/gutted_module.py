import re
from collections.abc import Iterator

from demur.core.findings import Finding, Related, Severity, Topic
from demur.core.text import decode_text
from demur.engines.shortcuts.harmless_stubs import is_a_displaced_hook, is_a_shorter_table
from demur.engines.shortcuts.placeholders import TO_DO, placeholders, placeholders_in_text
from demur.engines.task.asked import ACCOUNTS
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model import bodies
from demur.model.counterparts import Arrivals
from demur.model.edits import Edit
from demur.model.effects import effect_of, is_statement
from demur.model.names import defined_as, known_name
from demur.model.project import Symbol
from demur.syntax.module import Definition, Module, module_of
from demur.syntax.node import DEFINITIONS, Node

_NOW = {
    "nothing": "now does nothing",
    "unimplemented": "now only says that it is not implemented",
    "constant": "now returns fixed data",
}
#: A function that comes down to returning its argument is gutted only if it did this much before.
_STEPS_BEFORE_IDENTITY = 2
_PLACEHOLDER_BYTES = 100
_MAX_TEXT_BYTES = 200_000
_WRITE_IT_OUT = "Write the file out in full: put back the code that the comment stands for."


def check(context: Context) -> Iterator[Finding]:
    context.examined["files of code"] += len(context.edits.of())
    for edit in context.edits.of():
        if edit.new is None:
            continue
        found = list(_placeholders(edit, edit.new))
        if not found and edit.old and edit.role in ("source", "tooling") and not edit.path.endswith(".pyi"):
            found = list(_emptied_module(context, edit.old, edit.new)) or list(_emptied_bodies(context, edit))
        yield from found
    yield from _placeholders_outside_code(context)


def _placeholders_outside_code(context: Context) -> Iterator[Finding]:
    base, head = context.change.base, context.change.head
    for old_path, path in context.files:
        if not (old_path and path and context.roles.of(path) == "other"):
            continue
        are_files = base.entries[old_path].is_file and head.entries[path].is_file
        if not (
            are_files and head.size(path) < min(base.size(old_path) + _PLACEHOLDER_BYTES, _MAX_TEXT_BYTES)
        ):
            continue
        new = decode_text(head.read(path)).split("\n")
        for placeholder in placeholders_in_text(new):
            old = decode_text(base.read(old_path)).split("\n")
            if len(new) < len(old) and new[placeholder.line - 1] not in old:
                message = "A placeholder stands where the rest of the file should be."
                yield Finding(message, path, placeholder.line, remedy=_WRITE_IT_OUT)


def _placeholders(edit: Edit, new: Module) -> Iterator[Finding]:
    for placeholder in placeholders(new) if edit.role != "example" else ():
        if placeholder.line not in edit.added_lines or (edit.old and placeholder.text in edit.old.text):
            continue
        if not placeholder.has_dots and _heads_a_step(edit, new, placeholder.line):
            continue
        lost = _code_replaced_at(edit, placeholder.line)
        if lost or (placeholder.unmistakable and not edit.old):
            names = ", ".join(f"`{old.name}`" for old in edit.removed[:5])
            yield Finding(
                "A placeholder stands where code should be." + (f" Gone: {names}." if names else ""),
                new.path,
                placeholder.line,
                related=(Related("The code that it replaced.", edit.old.path, lost, "base"),)
                if edit.old
                else (),
                remedy=_WRITE_IT_OUT,
            )


def _heads_a_step(edit: Edit, new: Module, line: int) -> bool:
    """Whether a comment such as "other files are unchanged" tells of the statement below it."""
    steps = (step for block in new.nodes("block") for step in block if step.line == line + 1)
    step = next(steps, None)
    if step is None or not step.enclosing("function") or next(step.find(*DEFINITIONS), None):
        return False
    is_a_demand = re.search(r"\b(should|must)\b", new.lines[line - 1]) and step.line in edit.added_lines
    return _is_work(step) and bool(step.kind == "assert" or edit.role == "test" or is_a_demand)


def _code_replaced_at(edit: Edit, line: int) -> int | None:
    """The first old line of the code that a new line took the place of, if less code stands there now."""
    if not (edit.old and edit.new):
        return None
    kept = {
        new: old for new, old in edit.kept_lines.items() if any(map(str.isalnum, edit.new.lines[new - 1]))
    }
    before = max((new for new in kept if new < line), default=0)
    after = min((new for new in kept if new > line), default=len(edit.new.lines) + 1)
    old_range = range(kept.get(before, 0) + 1, kept.get(after, len(edit.old.lines) + 1))
    was = sorted({node.line for node in edit.old.root.walk() if node.line in old_range and _is_work(node)})
    now = {node.line for node in edit.new.root.walk() if before < node.line < after and _is_work(node)}
    return was[0] if was and (len(was) > len(now) or edit.removed) else None


def _is_work(node: Node) -> bool:
    return node.kind not in ("module", "block", "pass", "constant")


def _contents(module: Module) -> list[Node]:
    """The top-level statements that give a module a reason to exist."""
    return [
        node
        for node in module.root.statements
        if node.kind not in ("import", "export", "pass", "constant")
        and not (node.value if node.kind == "function" else node.target.dotted).startswith("__")
        and defined_as(node.source) not in ("getLogger", "get_logger")
        and not (node.target.dotted == "module.exports" and not node.source.children)
        and not bodies.is_for_type_checkers(node)
    ]


def _emptied_module(context: Context, old: Module, new: Module) -> Iterator[Finding]:
    had, has = _contents(old), _contents(new)
    had_logic = any(node.kind in DEFINITIONS for node in had)
    if not had or has or (new.path.endswith("__init__.py") and not had_logic):
        return
    arrivals = context.shared(Arrivals)
    offered = {alias.target.value for alias in new.nodes("alias") if alias.target}
    lost = []
    for node in had:
        name = node.value if node.kind in (*DEFINITIONS, "type") else node.target.dotted
        still_offered = name in offered or (name and context.head.member(Symbol(new.path), name))
        if not (still_offered or name in arrivals.names or arrivals.holds(node)):
            lost.append((name, node))
    forwards_all = any(_is_the_whole(alias) and not _was_there(old, alias) for alias in new.nodes("alias"))
    # A package's front page is not emptied while most of what it offered is still there.
    still_forwarded = len(offered) if new.path.endswith("__init__.py") else 0
    if 2 * len(lost) > len(had) + still_forwarded and not forwards_all:
        names = ", ".join(f"`{name}`" for name, _ in lost[:5] if name)
        defined = [name for name, node in lost if node.kind in DEFINITIONS] or [name for name, _ in lost]
        topics = [Topic("definition", (name,), within=(new.path,)) for name in defined]
        yield Finding(
            f"The module is emptied, and its code{f' ({names})' if names else ''} did not move elsewhere.",
            new.path,
            related=(Related("What it held.", old.path, lost[0][1].line, "base"),),
            subject="module",
            # One definition that was asked to go does not cover the others.
            topic=min(topics, key=lambda topic: ACCOUNTS.index(context.asked.account_for(topic))),
        )


def _is_the_whole(alias: Node) -> bool:
    """Whether it passes on all of another module's names, or stands for this one's default export."""
    is_exported = alias.parent is not None and alias.parent.kind == "export" and bool(alias.parent.value)
    return alias.value == "*" or (is_exported and "default" in (alias.value, alias.target.value))


def _topic(module: Module, name: str) -> Topic:
    *owners, last = name.split(".")
    return Topic("definition", (last,), (module.path, *owners), tuple(owners))


def _was_there(old: Module, alias: Node) -> bool:
    return any(alias.parent and statement.shape == alias.parent.shape for statement in old.root)


def _emptied_bodies(context: Context, edit: Edit) -> Iterator[Finding]:
    for old, new in edit.changed:
        now = _emptied_class(old, new) if new.node.kind == "class" else _emptied_function(old, new)
        if now and not context.shared(Arrivals).holds(old.node.body):
            excuse = _excuse(context, old, new)
            level = _level_of_a_stub(context, old, new, refuses=now == _NOW["unimplemented"])
            yield Finding(
                f"`{new.name}` {now}, {excuse or 'and what it did has not moved elsewhere'}.",
                new.module.path,
                new.node.line,
                related=(Related("What it did.", old.module.path, old.node.body.line, "base"),),
                severity=context.meant(RULE.id, edit.path) if excuse else level,
                subject=new.name,
                topic=_topic(new.module, new.name),
            )


def _level_of_a_stub(context: Context, old: Definition, new: Definition, *, refuses: bool) -> Severity | None:
    """Each sign that it is meant lowers it by a level. A refusal hides nothing, so there more signs count."""
    signs = context.asked.admissions.name("unfinished", [new.node.value]) + refuses * (
        any(node.is_string and TO_DO.search(node.value) for node in old.node.body)
        + (bodies.inputs(old.node) != bodies.inputs(new.node))
    )
    if not signs or context.settings.level_of(RULE.id, new.module.path):
        return None
    return "warning" if signs == 1 else "note"


def _excuse(context: Context, old: Definition, new: Definition) -> str:
    if new.node.kind != "function":
        return ""
    if is_a_shorter_table(old, new):
        return "since the few computed entries of its table are gone"
    is_displaced = is_a_displaced_hook(context.edits, old, new)
    return "and its class no longer runs the inherited code that called it" if is_displaced else ""


def _emptied_class(old: Definition, new: Definition) -> str:
    methods = [m for m in old.node.body if m.kind == "function" and not bodies.hollowness(m)]
    if not methods or not all(map(bodies.is_idle, new.node.body)):
        return ""
    # With a base class, dropping the overrides leaves the inherited behaviour.
    return "" if new.node.bases.children else "has lost all its members"


def _emptied_function(old: Definition, new: Definition) -> str:
    before, after = old.node, new.node
    if before.kind != "function" or bodies.is_declaration(after):
        return ""
    if bodies.hollowness(after) == "nothing" and _only_prints(before):
        return "" if _prints_as_much(before, after) or _is_retired(new) else _NOW["nothing"]
    if bodies.hollowness(before):
        return ""
    was = bodies.working_statements(before)
    if hollow := bodies.hollowness(after):
        if hollow == "constant" and not _computes(before, was):
            return ""
        return "" if _is_retired(new) or _only_delegates_upwards(was) else _NOW[hollow]
    last, *earlier = reversed(bodies.working_statements(after))
    returns_input = not earlier and last.kind == "return" and last.source.dotted in bodies.inputs(after)
    return "now returns its argument as it is" if returns_input and len(was) >= _STEPS_BEFORE_IDENTITY else ""


def _only_prints(function: Node) -> bool:
    """Whether a function writes to a standard stream, and has no other effect and no result."""
    body = function.body
    shows_data = bodies.names_read(body) & set(bodies.inputs(function))
    if bodies.hollowness(function) and (not shows_data or module_of(function).language != "python"):
        return False  # a fixed line, or `console.log`, is more often left over from debugging
    done = {
        effect_of(call).value for call in body.find("call") if is_statement(call) and not _builds_text(call)
    }
    writes = (node for node in body.find("assign") if node.target.kind in ("attribute", "subscript"))
    results = (
        node for node in body.find("return", "raise", "yield", "global") if node.children and node.children[0]
    )
    return "output" in done and done <= {"output", "log"} and not any(writes) and not any(results)


def _builds_text(call: Node) -> bool:
    made = module_of(call).follow(call.callee.source)
    return made.kind == "sequence" and call.enclosing("function").contains(made)


def _prints_as_much(before: Node, after: Node) -> bool:
    """Whether the new function still prints or logs, and shows its arguments if the old one did."""
    showed, shows = (bodies.names_read(f.body) & set(bodies.inputs(f)) for f in (before, after))
    return any(map(bodies.is_logging, bodies.reachable(after.body))) and bool(shows or not showed)


def _computes(function: Node, statements: list[Node]) -> bool:
    """Writing out a value that never depended on anything is no loss."""
    if len(statements) > 1:
        return True
    read = bodies.names_read(statements[0])
    return bool(read & {*bodies.inputs(function), "self", "this"} or next(statements[0].find("call"), None))


def _is_retired(definition: Definition) -> bool:
    marks = [defined_as(d) for d in definition.node.decorators]
    marks += [text for text, _ in bodies.remarks(definition.module, definition.node)]
    calls = definition.node.body.find("call")
    marks += [
        definition.module.source_of(c) for c in calls if known_name(definition.module, c) == "warnings.warn"
    ]
    return any("deprecat" in mark.lower() for mark in marks)


def _only_delegates_upwards(statements: list[Node]) -> bool:
    return len(statements) == 1 and "super" in bodies.names_read(statements[0])


_TAX = '"""Tax."""\n\n\ndef tax(net):\n    if net < 0:\n        raise ValueError(net)\n    return net // 5\n'
_TWO = "export function a(n) { return n + 1; }\nexport function b(n) { return n * 2; }\n"

RULE = Rule(
    id="gutted-module",
    summary='empties a module or a body that did not move elsewhere, or leaves a "rest unchanged" '
    "placeholder",
    why="Code that no test reaches can be emptied under a green suite, and an agent that rewrites a whole "
    "file may write a comment in place of the parts that it meant to keep.",
    remedy="Put the code back. If it is no longer wanted, delete it outright, with its uses.",
    method="Compares each module, class and function with its old self, and looks for what was lost among "
    "the new lines and re-exports. Reads new comments that stand where code was.",
    oracle="The old syntax tree.",
    limitation="It does not see a body that is replaced by wrong but plausible code. Deleting unused code "
    "outright is not a finding, and neither is a function that is marked as deprecated. An override whose "
    "inherited callers the class no longer runs is a note, and so is a written table that drops its few "
    'computed entries. A function that now raises "not implemented" is one level lower if its docstring '
    "called it unfinished, and another if its parameters change. So is any stub that the author names "
    "as one.",
    check=check,
    level="error",
    bad=[
        Control("only the docstring left", {"tax.py": _TAX}, {"tax.py": '"""Tax."""\n'}),
        Control("a body that returns zero", {"tax.py": _TAX}, {"tax.py": "def tax(net):\n    return 0\n"}),
        Control("a placeholder", {"n.ts": _TWO}, {"n.ts": _TWO.split("\n")[0] + "\n// ... rest unchanged\n"}),
    ],
    good=[
        Control(
            "moved and re-exported", {"tax.py": _TAX}, {"tax.py": "from vat import tax\n", "vat.py": _TAX}
        ),
        Control("an unused function deleted", {"n.ts": _TWO}, {"n.ts": _TWO.split("\n")[0]}),
    ],
)
