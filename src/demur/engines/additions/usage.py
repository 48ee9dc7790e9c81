"""Whether the program, apart from its tests and docs, may use a name. A namesake's use counts too."""

from __future__ import annotations

import re

from demur.core.patterns import lazy_pattern
from demur.engines.renames.spellings import words_of
from demur.model.bodies import remarks
from demur.model.members import is_stored
from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import DEFINITIONS, Node

#: Settings, scripts and templates. `file` is for Dockerfile, Makefile and Procfile.
_MAY_NAME_CODE = tuple(
    ".toml .yaml .yml .json .cfg .ini .conf .xml .tf .sh file .html .j2 .jinja .jinja2 .mako .ejs .hbs .pug "
    ".vue .svelte .astro .mdx .graphql .sql .ipynb .pyx .c .cpp .rs".split()
)
_FOR_TESTS = lazy_pattern(r"(?i)\b(for|in|by) (\w+ )?test(s|ing)\b|\btests?[ -](only|hook|helper|seam)")


def is_used(project: Project, name: str, home: Module, definition: Node) -> bool:
    def is_of_the_program(path: str) -> bool:
        return not (
            path == home.path or project.roles.belongs_to_tests(path) or project.roles.of(path) == "docs"
        )

    if _is_read(home, name, definition) or _may_be_composed(home, name):
        return True
    code = filter(is_of_the_program, project.paths_mentioning([name]))
    if any(not m or not m.parsed or _is_read(m, name, definition) for m in map(project.module, code)):
        return True
    others = (path for path in project.tree.entries if path.endswith(_MAY_NAME_CODE) and "-lock." not in path)
    return bool(project.tree.search_among(filter(is_of_the_program, others), [name]))


def _may_be_composed(module: Module, name: str) -> bool:
    """Whether a dispatcher may put the name together, as in `getattr(self, "do_" + command)`."""
    parts = (part for kind in ("template", "binary") for node in module.nodes(kind) for part in node)
    return any(
        p.is_string and len(p.value) > 1 and "_" in p.value and name.startswith(p.value) for p in parts
    )


def _is_read(module: Module, name: str, definition: Node) -> bool:
    """Whether a module reads a name outside the definition."""
    is_member = (definition.parent or definition).kind != "module"
    word = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    nodes = [
        *(node for node in module.scopes.attributes.get(name, ()) if not is_stored(node)),
        *(
            node
            for node in module.scopes.reads.get(name, ())
            if not (is_member and node.enclosing("function")) and not _is_listed(node)
        ),
        *(c for c in module.nodes("constant") if c.is_string and " " not in c.value and word.search(c.value)),
    ]
    for alias in (alias for alias in module.nodes("alias") if alias.value == name):
        is_handed_on = alias.enclosing("export").value or module.path.endswith("__init__.py")
        if is_handed_on or alias.target.value not in (name, None):
            nodes.append(alias)
    return any(not definition.contains(node) for node in nodes)


def _is_listed(node: Node) -> bool:
    """Whether a name stands in a list of CommonJS exports, which offers it to tests as to anything else."""
    assignment = node.enclosing("assign", *DEFINITIONS)
    return assignment.kind == "assign" and "exports" in assignment.target.dotted.split(".")[:2]


def is_made_for_tests(module: Module, definition: Node) -> bool:
    """Whether its name, its docstring or a comment on it says so."""
    above = [comment.text for comment in module.comments if 0 < definition.line - comment.end_line < 3]
    said = " ".join((*above, *(text for text, _ in remarks(module, definition))))
    return bool({"test", "tests", "testing"} & {*words_of(definition.value)} or _FOR_TESTS.search(said))
