"""Why a changed file was not read as code."""

from __future__ import annotations

from demur.change.model import FileChange
from demur.change.tree import SUBMODULE, SYMLINK, Tree
from demur.core.roles import language_of
from demur.model.edits import Edits
from demur.syntax.module import MAX_BYTES

_LFS_POINTER = b"version https://git-lfs"


def unread_reason(file: FileChange, edits: Edits) -> str:
    """Empty if both of its sides were read in full."""
    project = edits.head if file.new_path else edits.base
    mode = project.tree.entries[file.path].mode
    if mode in (SYMLINK, SUBMODULE):
        return "a symlink" if mode == SYMLINK else "a submodule"
    role, reason = edits.roles.explain(file.path)
    if role == "vendored":
        return f"vendored code, by {reason}" if reason else "vendored code"
    if not language_of(file.path) or role == "fixture":
        return _kind_of_data(project.tree, file.path) or {
            "fixture": "test data",
            "docs": "documentation",
        }.get(role, "not Python, TypeScript or JavaScript")
    for which, module in (
        ("", edits.head.module(file.new_path)),
        ("before the change, ", edits.base.module(file.old_path)),
    ):
        if module and (problem := module.problem):
            extent = "read in part" if module.parsed else "not parsed"
            return f"{extent}: {which}{problem.message}" + (f" (line {problem.line})" if problem.line else "")
    return ""


def _kind_of_data(tree: Tree, path: str) -> str:
    if tree.size(path) > MAX_BYTES:
        return f"larger than {MAX_BYTES // 1_000_000} MB"
    data = tree.read(path)
    if data.startswith(_LFS_POINTER):
        return "a Git LFS pointer"
    return "binary" if b"\0" in data[:8000] else ""
