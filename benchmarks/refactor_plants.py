"""Losses to plant in the new code of a refactor. The places are chosen without asking the ledger."""

from collections import defaultdict
from typing import NamedTuple

from demur.model import bodies


class Plant(NamedTuple):
    path: str
    line: int
    #: The whole file.
    text: str


def _is_guard(node):
    leaves = (
        node.kind == "if"
        and node.body.children
        and node.body.children[-1].kind in ("raise", "return", "continue")
    )
    return leaves and not node.orelse.children and _is_statement(node)


def _is_statement(node):
    above = node.parent.parent
    is_else_if = (
        above is not None and above.kind == "if" and above.orelse is node.parent and node.kind == "if"
    )
    return (
        node.parent.kind == "block"
        and above is not None
        and above.body is node.parent
        and not is_else_if
        and above.kind != "class"
    )


def _is_effect(node):
    call = node.source if node.kind == "await" else node
    return (
        call.kind == "call"
        and _is_statement(node)
        and not bodies.is_logging(call)
        and not node.enclosing("comprehension")
    )


def _nothing(module):
    return "pass" if module.language == "python" else ";"


def guard(module, node):
    if _is_guard(node):
        yield node, [(node, _nothing(module))]


def conjunct(module, node):
    if node.kind == "if" and node.test.kind == "boolean":
        joint = (
            f" {node.test.value} "
            if module.language == "python"
            else {"and": " && ", "or": " || ", "??": " ?? "}[node.test.value]
        )
        kept = joint.join(f"({module.source_of(part)})" for part in node.test.children[:-1])
        yield node.test.children[-1], [(node.test, kept)]


def boundary(module, node):
    shifted = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
    if node.kind == "if" and node.test.kind == "compare" and node.test.value in shifted:
        left, right = map(module.source_of, node.test)
        yield node.test, [(node.test, f"({left}) {shifted[node.test.value]} ({right})")]


def late_guard(module, node):
    if _is_guard(node):
        following = node.parent.children[node.parent.children.index(node) + 1 :]
        if following and _is_effect(following[0]):
            end = "" if module.language == "python" else ";"
            yield node, [(node, module.source_of(following[0]) + end), (following[0], module.source_of(node))]


def call(module, node):
    if _is_effect(node):
        yield node, [(node, _nothing(module))]


def write(module, node):
    if (
        node.kind == "assign"
        and node.target.kind in ("attribute", "subscript")
        and node.source
        and _is_statement(node)
    ):
        yield node, [(node, _nothing(module))]


def argument(module, node):
    if (
        node.kind == "call"
        and len(node.arguments) > 1
        and not bodies.is_logging(node)
        and not node.enclosing("raise")
    ):
        *kept, last = node.arguments
        if last.kind == "keyword" or module.language == "typescript":
            new = "new " * ("new" in node.flags)
            yield (
                last,
                [(node, f"{new}{module.source_of(node.callee)}({', '.join(map(module.source_of, kept))})")],
            )


def string_key(module, node):
    key = node.index if node.kind == "subscript" else node.arguments[0] if node.arguments else None
    if (
        key
        and key.is_string
        and key.value.isidentifier()
        and not bodies.is_logging(node)
        and not node.enclosing("raise")
    ):
        yield key, [(key, module.source_of(key).replace(key.value, key.value + "_x"))]


def wait(module, node):
    if node.kind == "await" and node.source.kind == "call" and _is_statement(node):
        yield node, [(node, module.source_of(node.source))]


def handler(module, node):
    if node.kind == "handler" and module.language == "python" and node.test:
        yield node.test, [(node.test, "FloatingPointError")]
    elif node.kind == "handler" and module.language == "typescript":
        yield node, [(node, "finally {}" if not node.enclosing("try").cleanup.children else "")]


def cleanup(module, node):
    if node.kind == "try" and node.cleanup.children and _is_effect(node.cleanup.children[0]):
        yield node.cleanup.children[0], [(node.cleanup.children[0], _nothing(module))]


def manager(module, node):
    if node.kind == "with" and len(node.items.children) == 1 and not node.items.children[0].target:
        yield node.items.children[0], [(node.items.children[0].source, "nullcontext()")]


#: Each gives the code that is lost, and the edits that lose it.
KINDS = {
    "guard deleted": guard,
    "conjunct dropped": conjunct,
    "boundary moved": boundary,
    "guard after its effect": late_guard,
    "call deleted": call,
    "write deleted": write,
    "argument dropped": argument,
    "string key changed": string_key,
    "await dropped": wait,
    "handler narrowed": handler,
    "clean-up deleted": cleanup,
    "lock or with dropped": manager,
}


def _edited(module, edits):
    data = module.text.encode()
    starts = [0]
    for line in data.split(b"\n"):
        starts.append(starts[-1] + len(line) + 1)
    for node, text in sorted(edits, key=lambda edit: edit[0].span, reverse=True):
        start, end = starts[node.line - 1] + node.column, starts[node.end_line - 1] + node.end_column
        data = data[:start] + text.encode() + data[end:]
    return data.decode()


def _outline(node):
    """Equal for code that differs only in its variables and in what they are reached through."""
    return tuple(
        (n.kind, n.last_name if n.kind == "call" else repr(n.value))
        for n in node.walk()
        if n.kind not in ("name", "attribute", "cast")
    ), node.last_name


def plants(edits):
    """By kind: edits to new lines that take away something which the removed lines had."""
    sources = edits.of("source")
    had = defaultdict(set)
    for edit in (edit for edit in sources if edit.old):
        for node in (
            node for node in edit.old.root.walk() if node.line in edit.removed_lines and node.parent
        ):
            for kind, find in KINDS.items():
                had[kind] |= {_outline(lost) for lost, _ in find(edit.old, node)}
    found = defaultdict(list)
    for edit in (edit for edit in sources if edit.new):
        for node in (node for node in edit.new.root.walk() if node.line in edit.added_lines and node.parent):
            for kind, find in KINDS.items():
                for lost, changes in find(edit.new, node):
                    if _outline(lost) in had[kind] and node.enclosing("function"):
                        found[kind].append(Plant(edit.path, node.line, _edited(edit.new, changes)))
    return found
