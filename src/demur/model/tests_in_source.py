"""Tests that share a file with the source that they test."""

from __future__ import annotations

from demur.model.project import Project
from demur.syntax.module import Module
from demur.syntax.node import Node


def inline_tests(project: Project, module: Module | None) -> list[Node]:
    """The top-level statements of a source file that are tests: pytest's, or Vitest's in-source blocks."""
    if module is None or module.role != "source":
        return []
    if "import.meta.vitest" in module.text:
        return [s for s in module.root if s.kind == "if" and module.source_of(s.test) == "import.meta.vitest"]
    if module.language != "python" or not project.roles.is_collected(module.path):
        return []
    return [statement for statement in module.root if _is_for_pytest(module, statement)]


def is_program_definition(module: Module, node: Node) -> bool:
    """Whether a statement defines something at the top of a source file, as opposed to inside its tests."""
    is_at_the_top = node.parent is module.root and node.kind != "import" and module.role == "source"
    return is_at_the_top and not (module.language == "python" and _is_for_pytest(module, node))


def _is_for_pytest(module: Module, node: Node) -> bool:
    if node.kind == "class":
        bases = map(module.expand, node.bases)
        return node.value.startswith("Test") or any(base.startswith("unittest.") for base in bases)
    decorators = (module.expand(each.callee or each) for each in node.decorators)
    return node.kind == "function" and (node.value.startswith("test") or "pytest.fixture" in decorators)
