"""From the names in a patch to paths in the tree, none of which leaves it."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from demur.change.patch.edits import FileEdit, PatchError, Repairs
from demur.change.tree import SYMLINK, Tree
from demur.core.patterns import lazy_pattern

#: Also the spellings that Windows and macOS take for `.git`.
_GIT_FOLDER = lazy_pattern(r"(?i)(\.git|git~1)[. ]*(:.*)?")
_IGNORED_BY_MACOS = lazy_pattern("[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]")
_NEVER_TRACKED = (
    ".git",
    "__pycache__",
    ".pytest_cache",
    ".mypy_cache",
    ".ruff_cache",
    ".venv",
    "node_modules",
)
_LONGEST_PATH, _LONGEST_NAME = 4000, 255
_MOST_FOLDERS_STRIPPED = 3


class Layout(NamedTuple):
    """One way to read the names."""

    edits: list[FileEdit]
    #: How it departs from the plain reading. Empty for that one.
    repair: str


def layouts(edits: Sequence[FileEdit], tree: Tree, prefix: str, repairs: Repairs) -> Iterator[Layout]:
    """The plain reading first. `prefix` is the folder that the user stands in."""
    edits = [edit for edit in edits if not _is_clutter(edit, repairs)]
    named = [
        replace(e, old_name=_tidy(e.old_name, e.line), new_name=_tidy(e.new_name, e.line)) for e in edits
    ]
    roots = {found for edit in named if (found := _roots(edit))}
    if ("", "") in roots:
        repairs.add("read paths that have no a/ and b/ prefixes")
    stripped = [_without_roots(edit, roots, tree, prefix) for edit in named]
    yield Layout(stripped, "")
    if prefix:
        yield Layout(_moved(stripped, 0, prefix), f"read its paths as relative to {prefix}")
    # As in `diff -ru old/project new/project`, or a/ and b/ in a form that does not take them.
    folders = {tuple(name.split("/")[:-1]) for edit in stripped for name in (edit.old_name, edit.new_name)}
    may_be_nested = all(edit.naming != "git" for edit in named) and roots - {("", ""), ("a/", "b/")}
    for depth in range(1, _MOST_FOLDERS_STRIPPED + 1):
        shared = {folder[:depth] for folder in folders}
        if len(shared) != 1 or len(top := shared.pop()) < depth:
            break
        if may_be_nested or top in (("a",), ("b",)):
            yield Layout(_moved(stripped, depth, ""), f"removed {'/'.join(top)}/ from its paths")


def _is_clutter(edit: FileEdit, repairs: Repairs) -> bool:
    name = edit.old_name.rpartition("/")[2]
    if found := edit.naming == "only" and name in _NEVER_TRACKED:
        repairs.add(f"passed over {name}, which only one side has", edit.line)
    return found


def _moved(edits: Sequence[FileEdit], depth: int, prefix: str) -> list[FileEdit]:
    def move(name: str) -> str:
        return prefix + name.split("/", depth)[-1]

    return [replace(edit, old_name=move(edit.old_name), new_name=move(edit.new_name)) for edit in edits]


def path_fault(name: str) -> str | None:
    """Why a name from outside may not be a path in a tree. Completes "the path ..."."""
    parts = re.split(r"[/\\]", _IGNORED_BY_MACOS.sub("", name))
    fault = None
    if re.match(r"[/\\]|[A-Za-z]:[/\\]|[ab]//", name):
        fault = "is absolute"
    elif ".." in parts:
        fault = "holds `..`"
    elif any(_GIT_FOLDER.fullmatch(part) for part in parts):
        fault = "is inside .git"
    elif "\0" in name or parts[-1] in ("", "."):
        fault = "is not the name of a file"
    elif len(name) > _LONGEST_PATH or max(len(p.encode(errors="replace")) for p in parts) > _LONGEST_NAME:
        fault = "is too long"
    return fault


def _tidy(name: str, line: int) -> str:
    if fault := path_fault(name):
        raise PatchError(line, f"the path {name[:200]!r} {fault}. Give paths from the top of the repository.")
    return "/".join(part for part in name.split("/") if part not in ("", "."))


def _roots(edit: FileEdit) -> tuple[str, str] | None:
    """What stands before the path on each side, where the header shows both sides of one file."""
    if edit.naming not in ("git", "plain"):
        return None
    if edit.old_name == edit.new_name:
        return ("", "") if edit.naming == "git" or edit.action == "modify" else None
    old, new = edit.old_name.split("/"), edit.new_name.split("/")
    if old[-1] != new[-1]:
        return None
    while old and new and old[-1] == new[-1]:
        del old[-1], new[-1]
    return "".join(f"{part}/" for part in old), "".join(f"{part}/" for part in new)


def _without_roots(edit: FileEdit, roots: Collection[tuple[str, str]], tree: Tree, prefix: str) -> FileEdit:
    if edit.naming == "exact":
        return edit
    if edit.naming == "only":
        path = _only_on_old_side(edit, roots)
    elif own := _roots(edit):
        path = edit.new_name.removeprefix(own[1])
        if edit.naming == "git" and edit.action != "modify":
            # `git diff --no-index old new` names a new file after one folder on both sides.
            name, side = (edit.new_name, 1) if edit.action == "create" else (edit.old_name, 0)
            longer = [
                pair[side]
                for pair in roots
                if pair[side].startswith(own[side]) and name.startswith(pair[side])
            ]
            path = name.removeprefix(max(longer, key=len))
    elif edit.old_name == edit.new_name:
        path = _single_name(edit, roots, tree)
    else:
        return _two_names(edit, tree, prefix)
    return replace(edit, old_name=path, new_name=path)


def _single_name(edit: FileEdit, roots: Collection[tuple[str, str]], tree: Tree) -> str:
    """For a plain header whose other side is /dev/null."""
    name, side = edit.new_name, edit.action == "create"
    if known := [pair[side] for pair in roots if name.startswith(pair[side])]:
        return name.removeprefix(max(known, key=len))
    if not name.startswith(("a/", "b/")) or name in tree:
        return name
    if edit.action == "create" and any(path.startswith(name[:2]) for path in tree.entries):
        raise PatchError(
            edit.line,
            f"{name} is ambiguous: {name[:2]} may be a prefix or a folder. Add a `diff --git` header.",
        )
    return name[2:]


def _two_names(edit: FileEdit, tree: Tree, prefix: str) -> FileEdit:
    """For `diff -u cart.py.orig cart.py`, and for a rename without its headers."""
    old, new = edit.old_name, edit.new_name
    if has_prefixes := old.startswith("a/") and new.startswith("b/"):
        old, new = old[2:], new[2:]
    is_copy_of_other = re.fullmatch(
        rf"{re.escape(old)}[.~_-].*|{re.escape(new)}[.~_-].*", max(old, new, key=len)
    )
    if edit.action == "modify" and has_prefixes and not is_copy_of_other:
        return replace(edit, old_name=old, new_name=new, action="rename")
    present = [name for name in (old, new) if name in tree or prefix + name in tree]
    if len(present) == 2 and not is_copy_of_other:
        raise PatchError(
            edit.line, f"it is ambiguous whether this edits {old} or {new}. Name one on both lines."
        )
    path = min(present, key=len, default=new)
    return replace(edit, old_name=path, new_name=path)


def _only_on_old_side(edit: FileEdit, roots: Collection[tuple[str, str]]) -> str:
    sides = [
        (len(root), is_new)
        for pair in roots or [("a/", "b/"), ("old/", "new/"), ("base/", "head/"), ("before/", "after/")]
        for is_new, root in enumerate(pair)
        if edit.old_name.startswith(root)
    ]
    length, is_new = max(sides, default=(0, True))
    if is_new:
        raise PatchError(
            edit.line, f"the content of {edit.old_name} is not in the patch. Save it with `diff -ruN`."
        )
    return edit.old_name[length:]


def check_folders(tree: Tree, written: dict[str, int]) -> None:
    """Refuse a file that lies behind a symlink or another file, or in the place of a folder."""
    for path, line in written.items():
        if path in tree:
            check_parents(tree, path, line)
    if not written:
        return
    folders = {path.rpartition("/")[0] for path in tree.entries}
    for folder in folders:
        while folder:
            if folder in written and folder in tree:
                raise PatchError(
                    written[folder], f"{folder} is a folder, so it cannot be a file. Correct the path."
                )
            folder = folder.rpartition("/")[0]


def check_parents(tree: Tree, path: str, line: int) -> None:
    parent = path
    while parent := parent.rpartition("/")[0]:
        if entry := tree.entries.get(parent):
            kind = "symlink" if entry.mode == SYMLINK else "file" if entry.is_file else "submodule"
            raise PatchError(line, f"the path {path} passes through the {kind} {parent}. Name the real file.")
