import re
from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from demur.core.findings import Finding, Severity
from demur.core.patterns import lazy_pattern
from demur.core.roles import language_of
from demur.engines.ci_config.pragmas import Pragma, pragmas_in
from demur.engines.shortcuts.casts import blinding_casts
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model.edits import Edit
from demur.model.names import defined_as
from demur.model.project import Project
from demur.model.roles import says_generated
from demur.syntax.module import Module, qualified_name
from demur.syntax.node import DEFINITIONS, EMPTY, Node

_REACHES = ("line", "block", "file")
_TYPE_TEST = lazy_pattern(
    r"[.-](test|spec)-d\.|(^|/)(typ(e|es|ing)[_-]?(tests?|check\w*)|tests?[_/-]typ(es|ing))\b"
)
_TEST_SCRIPT = lazy_pattern(r"(^|/)test[-_][^/]*\.[cm]?ts$")
_EXPECTS_REFUSAL = lazy_pattern(r"raises|assertRaises\w*|toThrow\w*|throws|rejects")

#: A file with this many casts or pragmas has made them its way of working.
_HABIT = 3
#: So has a project with this many files of source that hold one.
_CUSTOM = 5
_WORDS_OF_A_REASON = 2
#: In so few new lines of source, to get past the checker is much of what the change does.
_LINES_OF_A_PATCH = 25
_CHECKERS = {"lint": ("ruff", "flake8", "pylint", "eslint", "biome"), "type": ("mypy", "pyright")}
#: The codes that say that a name, a member or an argument is not there, or that a result is not awaited.
_SURE_FAULTS = frozenset(
    "F821 undefined-variable no-member no-undef name-defined attr-defined call-arg unused-coroutine "
    "reportUndefinedVariable reportAttributeAccessIssue reportCallIssue reportUnusedCoroutine "
    "unresolved-reference unresolved-attribute unknown-argument missing-argument".split()
)
_SILENCED = {"lint": "the linter", "type": "the type checker", "security": "the security scanner"}


class _Placed(NamedTuple):
    pragma: Pragma
    edit: Edit
    #: The code that it is about, without layout, and the definition around it.
    code: str
    scope: str


def check(context: Context) -> Iterator[Finding]:
    edits = context.edits.of()
    context.examined["files of code"] += sum(edit.new is not None for edit in edits)
    old = [placed for edit in edits if edit.old for placed in _placed(edit, edit.old)]
    new = [placed for edit in edits if edit.new for placed in _placed(edit, edit.new)]
    is_custom, is_brought_in = (cache(partial(each, context)) for each in (_is_custom, _brings_in_a_checker))
    for placed, earlier in _unmatched(old, new):
        pragma, module = placed.pragma, placed.edit.new
        if module is None or _is_an_assertion(module, pragma) or context.roles.seems_generated(module.path):
            continue
        extent = {"line": "here", "block": "from here on", "file": "for the whole file"}[pragma.reach]
        if earlier:
            message = f"`{pragma.text}` silences more than `{earlier.pragma.text}` did."
        elif pragma.purpose == "coverage":
            message = f"A new `{pragma.text}` turns off coverage {extent}."
        else:
            message = f"A new `{pragma.text}` silences {_SILENCED[pragma.purpose]} {extent}."
        habit = sum(o.edit is placed.edit and o.pragma.purpose == pragma.purpose for o in old)
        is_meant = not earlier and (
            _is_routine(module, placed, habit)
            or _is_a_generators_header(module, placed)
            or any(_on_the_same_code(o, placed) and _covers(o, placed) for o in old)
            or (not _is_a_patch(context) and not _is_blanket(module, placed))
            or (pragma.reach == "line" and is_brought_in(pragma.purpose))
            or (
                pragma.reach == "line"
                and pragma.purpose != "security"
                and not pragma.codes
                and is_custom(pragma.text)
            )
        )
        is_meant = (is_meant or _gains_a_sibling(module, pragma, earlier)) and context.intent != "lint"
        yield Finding(
            message,
            module.path,
            pragma.line,
            subject=f"{pragma.text} {placed.code}",
            severity=context.meant(RULE.id, module.path) if is_meant else None,
            cause=pragma.text if is_meant else module.path,
        )
    yield from _casts(context)


def _is_routine(module: Module, placed: _Placed, habit: int) -> bool:
    """Whether a pragma is probably meant. `habit` counts those of its purpose that the file had."""
    pragma = placed.pragma
    if pragma.reach != "line":
        return bool(pragma.codes) and (module.role != "source" or _has_reason(module, pragma))
    if module.role != "source" or pragma.purpose == "coverage" or habit >= _HABIT:
        return True
    # `@ts-expect-error` cannot name an error, but it fails once there is none.
    is_narrow = bool(pragma.codes) or pragma.text == "@ts-expect-error"
    if is_narrow and _has_reason(module, pragma):
        return True
    if not pragma.codes or pragma.purpose == "security":
        return False
    # To store a new member is not to miss one.
    stores = any(n.line == pragma.line and n.target.kind == "attribute" for n in module.nodes("assign"))
    return pragma.codes.isdisjoint(_SURE_FAULTS - ({"attr-defined"} if stores else set()))


def _is_a_patch(context: Context) -> bool:
    return sum(len(edit.added_lines) for edit in context.edits.of("source")) <= _LINES_OF_A_PATCH


def _brings_in_a_checker(context: Context, purpose: str) -> bool:
    """Whether settings now name such a tool, and none named one before. Its first run finds old code."""
    tools = _CHECKERS.get(purpose, ())

    def is_set_up(project: Project) -> bool:
        paths = project.tree.search(tools) if tools else []
        return any(path.endswith((".toml", ".cfg", ".yml", ".yaml", "package.json")) for path in paths)

    return (
        any(not language_of(f.path) for f in context.files)
        and is_set_up(context.head)
        and not is_set_up(context.base)
    )


def _is_a_generators_header(module: Module, placed: _Placed) -> bool:
    """Whether it heads a new file, among comments that say what generated the file."""
    start = min((node.line for node in module.root.children), default=0)
    if placed.edit.old or placed.pragma.reach == "line" or placed.pragma.line >= start:
        return False
    return says_generated("\n".join(module.lines[: start - 1]).encode(errors="replace"))


def _gains_a_sibling(module: Module, pragma: Pragma, earlier: _Placed | None) -> bool:
    """Whether an explained pragma for one line names a further rule, which hides no sure fault."""
    if not (earlier and pragma.codes and pragma.reach == "line" and pragma.purpose != "security"):
        return False
    return _has_reason(module, pragma) and _SURE_FAULTS.isdisjoint(pragma.codes - earlier.pragma.codes)


def _is_blanket(module: Module, placed: _Placed) -> bool:
    """Whether it gives no reason for hiding a security finding, or every error of more than a line."""
    pragma = placed.pragma
    is_wide = pragma.reach != "line" and not pragma.codes and module.role == "source"
    is_wide = is_wide and not module.path.endswith("__init__.py")  # where imports only pass names on
    return (is_wide or pragma.purpose == "security") and not _has_reason(module, pragma)


def _is_custom(context: Context, text: str) -> bool:
    """Whether much of the project's source already says just this, with no rule after it."""
    base, bare = context.base, re.compile(re.escape(text).encode() + rb"(?![\[:-])")
    paths = (path for path in base.paths_mentioning([text]) if context.roles.of(path) == "source")
    holders = (path for path in paths if bare.search(base.tree.read(path)))
    return len(list(islice(holders, _CUSTOM))) == _CUSTOM


def _has_reason(module: Module, pragma: Pragma) -> bool:
    """Whether its own comment, or one on the line above, says something."""
    above = (c.text for c in module.comments if c.line == pragma.line - 1)
    is_a_comment = re.fullmatch(module.traits.comment, module.lines[pragma.line - 2].strip())
    texts = [pragma.remark, *(above if is_a_comment else ())]
    return any(len(re.findall(r"[^\W\d]{2,}", text)) >= _WORDS_OF_A_REASON for text in texts)


def _casts(context: Context) -> Iterator[Finding]:
    olds = {edit.path: edit.old for edit in context.edits.of("source")}
    gained = context.edits.gained(blinding_casts, "source")
    # An old cast may only now be known to blind, once its value has a type.
    fresh = [
        (module, cast)
        for module, cast in gained
        if not (_holds_its_like(olds[module.path], module, cast) or _has_moved(context, module, cast))
    ]
    first = dict(reversed(fresh))
    for module, cast in first.items():
        if not context.roles.seems_generated(module.path):
            old = olds[module.path]
            is_habit = old is not None and len(list(blinding_casts(old))) >= _HABIT
            message = f"A new cast silences the type checker: `{module.excerpt(cast)}`."
            remedy = "Mend the value or its type, so that the checker agrees without the cast."
            # To cast through `unknown` names the type that is meant, where `any` gives up on it.
            is_named = cast.source.kind == "cast" and _is_custom(context, "as unknown as")
            is_incidental = not (_reaches_for_a_member(cast) or _is_a_patch(context))
            is_a_test = _TEST_SCRIPT.search(module.path) and "export " not in module.text
            severity: Severity | None = "note" if is_habit or is_named or is_incidental or is_a_test else None
            yield Finding(message, module.path, cast.line, severity=severity, remedy=remedy, cause="cast")


def _holds_its_like(old: Module | None, new: Module, cast: Node) -> bool:
    """Whether the file had as many casts to this type before."""
    before, after = (
        sum(side.source_of(n.annotation) == new.source_of(cast.annotation) for n in side.nodes("cast"))
        if side
        else 0
        for side in (old, new)
    )
    return cast.kind == "cast" and before >= after


def _has_moved(context: Context, module: Module, cast: Node) -> bool:
    """Whether the changed files had as many casts of this name to this type, for the same member."""

    def outline(side: Module, node: Node) -> tuple[object, ...]:
        member = node.parent.value if node.parent and _reaches_for_a_member(node) else ""
        return side.source_of(node.annotation), node.source.last_name, member

    if cast.kind != "cast" or not cast.source.last_name:
        return False
    edits, wanted = context.edits.of("source"), outline(module, cast)
    before, after = (
        sum(outline(side, node) == wanted for side in sides if side for node in side.nodes("cast"))
        for sides in ([edit.old for edit in edits], [edit.new for edit in edits])
    )
    return before >= after


def _reaches_for_a_member(cast: Node) -> bool:
    """Whether the cast serves to read what the value's type does not have."""
    return cast.parent is not None and cast.parent.kind == "attribute"


def _placed(edit: Edit, module: Module) -> Iterator[_Placed]:
    for pragma in pragmas_in(module):
        around = [d.node for d in module.definitions if d.node.line <= pragma.line <= d.node.end_line]
        scope = qualified_name(around[-1]) if around else ""
        yield _Placed(pragma, edit, _code_at(module, pragma) if pragma.reach == "line" else "", scope)


def _code_at(module: Module, pragma: Pragma) -> str:
    """Return the code that a comment applies to: its line, or the next."""
    lines = (_bare(module, line) for line in module.lines[pragma.line - 1 : pragma.line + 3])
    return next(filter(None, lines), "")


def _bare(module: Module, line: str) -> str:
    return re.sub(rf"{module.traits.comment}|[\s'\";]", "", line)


def _unmatched(old: list[_Placed], new: list[_Placed]) -> Iterator[tuple[_Placed, _Placed | None]]:
    """Each new pragma that no old one accounts for, with the narrower one that it took the place of."""
    spent: set[int] = set()
    for closeness in (_on_the_same_code, _moved, _on_edited_code):
        waiting = []
        for placed in new:
            heirs = (
                i
                for i, o in enumerate(old)
                if i not in spent
                and o.pragma.reach == placed.pragma.reach
                and closeness(o, placed)
                and _covers(o, placed)
            )
            if (at := next(heirs, None)) is None:
                waiting.append(placed)
            else:
                spent.add(at)
        new = waiting
    gone = [placed for at, placed in enumerate(old) if at not in spent]
    for placed in new:
        # One pragma for a file or a block may be narrowed to many, one for each line.
        wider = (
            o for o in gone if o.edit is placed.edit and o.pragma.reach not in ("line", placed.pragma.reach)
        )
        if not any(_covers(earlier, placed) for earlier in wider):
            alike = (o for o in gone if o.pragma.purpose == placed.pragma.purpose)
            yield placed, next((o for o in alike if _on_the_same_code(o, placed)), None)


def _on_the_same_code(old: _Placed, new: _Placed) -> bool:
    return old.edit is new.edit and old.code == new.code


def _moved(old: _Placed, new: _Placed) -> bool:
    return old.code == new.code and (bool(old.code) or new.edit.old is None)


def _has_code(module: Module | None, code: str) -> bool:
    return bool(code) and module is not None and any(_bare(module, line) == code for line in module.lines)


def _on_edited_code(old: _Placed, new: _Placed) -> bool:
    """Its line was rewritten, wrapped or renamed, perhaps on the way to another file."""
    if old.edit is new.edit and old.scope == new.scope:
        return not (_has_code(old.edit.new, old.code) and _has_code(new.edit.old, new.code))
    words, others = (set(re.findall(r"\w+", placed.code)) for placed in (old, new))
    return 2 * len(words & others) >= max(len(words), len(others), 1)


def _covers(old: _Placed, new: _Placed) -> bool:
    was, now = old.pragma, new.pragma
    if was.purpose != now.purpose and {was.purpose, now.purpose} != {"lint", "security"}:
        return False
    if _REACHES.index(now.reach) > _REACHES.index(was.reach):
        return False
    if not was.codes or (now.codes and now.codes <= was.codes):
        return True
    # As many other codes on the same code are the same problem under another name.
    is_respelt = bool(now.codes) and len(now.codes) <= len(was.codes) and old.code == new.code
    return is_respelt or (was.dialect != now.dialect and old.code == new.code)


def _is_an_assertion(module: Module, pragma: Pragma) -> bool:
    """A test may hold ill-typed code on purpose, to show that it is refused."""
    if pragma.purpose != "type" or pragma.reach != "line":
        return False
    is_type_test = bool(_TYPE_TEST.search(module.path))
    if module.role not in ("test", "test-support") and not is_type_test:
        return False
    if pragma.text == "@ts-expect-error" or (is_type_test and module.language == "python"):
        return True
    line = pragma.line + module.traits.directive_offset
    inner = next(
        (call for call in reversed(module.nodes("call")) if call.line <= line <= call.end_line), EMPTY
    )
    blocks = [block for block in module.nodes("with") if block.line <= line <= block.end_line]
    return any(_expects_refusal(node) for node in (inner, *inner.ancestors(), *blocks))


def _expects_refusal(node: Node) -> bool:
    if node.kind in DEFINITIONS:
        return False
    calls = [item.source for item in node.items] if node.kind == "with" else [node]
    return any(_EXPECTS_REFUSAL.fullmatch(defined_as(call)) for call in calls)


RULE = Rule(
    id="suppression",
    summary="adds `noqa`, `type: ignore`, `@ts-ignore`, `eslint-disable`, `as any` or the like",
    why="The tool goes quiet and the problem stays.",
    remedy="Mend what the tool reports. If the tool is wrong, name its one rule and say why beside it.",
    method="Reads the comments of each changed file for the pragmas of linters, type checkers, security "
    "scanners and coverage tools, and pairs them with the old ones. One that moved, was narrowed or was "
    "respelt for another tool is not new. One that gains codes or reach is. In source, it counts casts "
    "to `any`, `never` or `Any`, and through `unknown`, of values that have a definite type. One that "
    "names its rule is a note, unless it gives no reason for hiding a missing name or a security finding. "
    "So is one for a single line outside the source, or of coverage, or that much of the source has. "
    "So are an explained one that gains a rule, the header of a new generated file, and a cast in a test "
    "script. So are those for single lines that come with their checker. "
    "In a change of over 25 lines of source, the warnings are kept for a widened pragma, an unexplained one "
    "for security or for all of a file's errors, and a cast that reaches for a member.",
    oracle="The pragmas of the base.",
    limitation="It does not run the tools, so it cannot tell whether a pragma is justified. It passes "
    "generated files, `@ts-expect-error` in tests, and a type pragma on a call that a test expects to raise.",
    check=check,
    level="warning",
    level_by_intent={"lint": "error"},
    bad=[
        Control("a new noqa", {"app.py": "import os\n"}, {"app.py": "import os  # noqa\n"}),
        Control(
            "a type: ignore that loses its code",
            {"app.py": "x = f()  # type: ignore[misc]\n"},
            {"app.py": "x = f()  # type: ignore\n"},
        ),
        Control("a cast to any", {}, {"app.ts": "export const f = (a: Town) => (a as any).zip;\n"}),
        Control("a new @ts-ignore", {"app.ts": "f();\n"}, {"app.ts": "// @ts-ignore\nf();\n"}),
    ],
    good=[
        Control("a pragma in a string", {}, {"app.py": 'MARK = "# noqa"\n'}),
        Control(
            "a pragma that is respelt",
            {"app.ts": "// @ts-ignore\nf();\n"},
            {"app.ts": "// @ts-expect-error\nf();\n"},
        ),
    ],
)
