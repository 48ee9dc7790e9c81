from collections.abc import Iterator
from dataclasses import replace

from demur.change.model import FileChange
from demur.core.errors import Inconclusive
from demur.core.findings import Finding, Related
from demur.core.patterns import lazy_pattern
from demur.core.settings import Settings
from demur.engines.first_difference import Difference, first_difference
from demur.engines.references.broken_references import broken_references
from demur.gate.context import Context
from demur.gate.rule import Control, Rule
from demur.model.imports import Import, explicit_export, imports_of, removed_imports, uses
from demur.syntax.module import Module
from demur.syntax.node import EMPTY, Node

_DOCUMENTATION = lazy_pattern(
    r"^(docs?|documentation)/|(^|/)(README[^/]*|mkdocs\.ya?ml|\.readthedocs\.ya?ml)$|^(changelog\.d|news)/"
)
_DOCS_REMEDY = (
    "Keep this change to docstrings, comments and documentation, or check it under another `--intent`."
)


def check(context: Context) -> Iterator[Finding]:
    unread = []
    context.examined["changed files"] += len(context.files)
    for file in context.files:
        old, new = context.base.module(file.old_path), context.head.module(file.new_path)
        if context.intent == "docs" and all(_is_documentation(context, path) for path in file if path):
            context.analysed.update([file.path] if new is None else [])
            continue
        finding = _whole_file(context, file, is_code=bool(old and new))
        if finding is None and old and new:
            finding = _inside(context, old, new) if old.parsed and new.parsed else None
            unread += [file.path] if finding is None and (old.problem or new.problem) else []
        if finding:
            yield replace(finding, remedy=_DOCS_REMEDY) if context.intent == "docs" else finding
    if unread:
        raise Inconclusive(f"{', '.join(unread[:3])} could not be parsed in full, so not compared")


def _is_documentation(context: Context, path: str) -> bool:
    is_code = path.endswith((".py", ".ts", ".js"))
    return context.roles.of(path) == "docs" or (
        bool(_DOCUMENTATION.search(path)) and (not is_code or path.startswith("doc"))
    )


def _whole_file(context: Context, file: FileChange, *, is_code: bool) -> Finding | None:
    old_path, path = file
    if old_path is None or path is None:
        what = "adds this file" if path else "deletes this file"
    elif old_path != path:
        what = f"moves {old_path} here"
    elif context.change.base.entries[path].mode != context.change.head.entries[path].mode:
        what = "gives this file another mode"
    elif is_code:
        return None
    else:
        what = "edits this file, which is not " + ("documentation" if context.intent == "docs" else "code")
    message = f"The change {what}. {_limit(context)}"
    return Finding(message, file.path, side="head" if path else "base", subject="file")


def _limit(context: Context) -> str:
    if context.intent == "docs":
        return "A docs change may touch only docstrings, comments and documentation."
    return "A lint change may only remove unused imports and change layout."


def _inside(context: Context, old: Module, new: Module) -> Finding | None:
    dropped: set[Node] = set()
    if context.intent == "lint":
        removed = removed_imports(old, new)
        for entry in removed:
            if needed := _still_needed(context, old, new, entry):
                message = (
                    f"The change removes the import of `{entry.label}`, which is not unused: {needed[0]}."
                )
                related = (Related("needed here", *needed[1:]),) if needed[2] else ()
                return Finding(message, old.path, entry.node.line, "base", related, subject=entry.label)
        dropped = {entry.node for entry in removed}
        # `import {} from "./a"` is what is left of an import that lost its last name.
        emptied = {entry.specifier for entry in removed if entry.local}
        dropped |= {e.node for e in removed_imports(new, old) if e.specifier in emptied and not any(e[1:3])}
    difference = first_difference(old, new, docstrings_count=context.intent == "lint", dropped=dropped)
    return difference and _described(difference, old, new, _limit(context))


def _still_needed(context: Context, old: Module, new: Module, entry: Import) -> tuple[str, str, int] | None:
    """Why, and where in the new code."""
    if entry.specifier == "__future__":
        is_live = entry.name == "annotations" and any(node.annotation for node in new.root.walk())
        return ("it changes how annotations are evaluated", new.path, 0) if is_live else None
    if _is_imported_twice(new, entry):
        return None
    # A use that goes in the same change, such as an emptied `if TYPE_CHECKING`, is left to the comparison.
    if (use := next(uses(old, entry), EMPTY)) and (entry.name == "*" or _is_mentioned(new, entry, use)):
        later = new.scopes.reads.get(use.value) if use.kind == "name" else None
        if entry.name != "*" or _is_broken(context, new):
            return "the file uses it", new.path, later[0].line if later else 0
    if explicit_export(old, entry) or _is_package_interface(context, old, entry):
        return "the file re-exports it", new.path, 0
    if entry.local == "React" and context.head.typescript_imports.option(new.path, "jsx") == "react":
        has_jsx = any(node.value.startswith("jsx_") for node in new.nodes("other"))
        return ("the file's JSX compiles to calls of it", new.path, 0) if has_jsx else None
    for dangling in context.shared(broken_references).found:
        removal = dangling.removal
        if removal and removal.path == old.path and removal.line == entry.node.line and entry.name:
            if entry.local in ("", removal.name):
                return f"{dangling.path} takes it from this file", dangling.path, dangling.line
        elif removal and (removal.path, removal.name) == (old.path, entry.local):
            return f"{dangling.path} takes it from this file", dangling.path, dangling.line
    return None


def _is_mentioned(new: Module, entry: Import, use: Node) -> bool:
    return use.kind != "name" or entry.local in new.scopes.reads


def _is_broken(context: Context, new: Module) -> bool:
    return any(use.kind == "name" and use.path == new.path for use in context.shared(broken_references).found)


def _is_imported_twice(new: Module, entry: Import) -> bool:
    """An import that stays, and always runs, binds the name to the same thing."""

    def meaning(other: Import) -> tuple[str, str, str]:
        binds_package = not other.name and "as" not in other.node.flags and new.traits.has_submodules
        return other.local, other.name, other.local if binds_package else other.specifier

    staying = (other for other in imports_of(new) if other.statement.parent is new.root)
    return bool(entry.local) and meaning(entry) in map(meaning, staying)


def _is_package_interface(context: Context, old: Module, entry: Import) -> bool:
    """Without an `__all__`, what `__init__.py` takes from its own package is there for others to import."""
    if not old.path.endswith("/__init__.py") or entry.statement.enclosing("function") or entry.is_for_types:
        return False
    source = context.base.find_import(old.path, entry.specifier) or ""
    is_own = source.startswith(old.path.removesuffix("__init__.py"))
    return is_own and "__all__" not in old.top and not entry.local.startswith("_") and old.role == "source"


def _described(difference: Difference, old: Module, new: Module, limit: str) -> Finding:
    before, after = (_with_context(node) for node in difference)
    if any(node.is_string and (node.parent or EMPTY).kind in ("block", "module") for node in difference):
        what = "edits a docstring" if old.traits.has_docstrings else "edits a directive"
    elif before and after:
        what = f"turns `{old.excerpt(before)}` into `{new.excerpt(after)}`"
    else:
        what = f"adds `{new.excerpt(after)}`" if after else f"removes `{old.excerpt(before)}`"
    message = f"The change {what}. {limit}"
    if not after:
        return Finding(message, old.path, before.line, "base")
    related = (Related("before the change", old.path, before.line, "base"),) if before else ()
    return Finding(message, new.path, difference.new.line or after.line, related=related)


def _with_context(node: Node) -> Node:
    """An imported name says little without its statement."""
    return node.parent if node.parent is not None and (node.kind == "alias" or not node.line) else node


_LINT, _DOCS = Settings(intent="lint"), Settings(intent="docs")
_PYTHON = {"a.py": "import os\nLIMIT = 1\n"}
_TYPESCRIPT = {"a.ts": 'import { b, c } from "d";\nexport const e = b > 1;\n'}

RULE = Rule(
    id="not-lint-only",
    summary="is meant as lint or docs, and differs in more than unused imports or docstrings",
    why="A change that is called harmless is merged with little reading, so an edit can hide in it.",
    remedy="Remove only unused imports. Check other lint fixes with `--intent refactor --lint-cmd ...`.",
    method="Compares the old and the new syntax tree of each changed file. For lint it first takes out the "
    "removed imports that nothing uses or re-exports, and for docs the docstrings. Any other changed file "
    "counts, except documentation under docs.",
    oracle="The two trees are equal. Layout and comments are not part of a tree.",
    limitation="It shows the first difference in each file. It does not see code that reads a docstring, a "
    "comment that steers a tool, or a change of `public`, `protected` or `readonly` in TypeScript.",
    check=check,
    level=None,
    level_by_intent={"lint": "error", "docs": "error"},
    bad=[
        Control("a constant changes with the import", _PYTHON, {"a.py": "LIMIT = True\n"}, _LINT),
        Control("a used import goes", _TYPESCRIPT, {"a.ts": "export const e = b > 1;\n"}, _LINT),
        Control("code changes with the docstring", _PYTHON, {"a.py": '"""A."""\nLIMIT = 1\n'}, _DOCS),
    ],
    good=[
        Control("an unused import goes", _PYTHON, {"a.py": "LIMIT = (1)  # one\n"}, _LINT),
        Control(
            "one of two names goes",
            _TYPESCRIPT,
            {"a.ts": "import {b} from 'd'\nexport const e = b > 1\n"},
            _LINT,
        ),
        Control("a docstring is added", _PYTHON, {"a.py": '"""A."""\nimport os\nLIMIT = 1\n'}, _DOCS),
    ],
)
