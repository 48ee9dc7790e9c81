"""A whole patch onto a tree: all of it, or none."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from demur.change.patch.content import Contents
from demur.change.patch.edits import FileEdit, Patch, PatchError, Repairs
from demur.change.patch.paths import Layout, check_folders, check_parents, layouts
from demur.change.patch.placing import REMEDY
from demur.change.patch.reader import read_patch
from demur.change.patch.text import partly_applied
from demur.change.tree import FILE, SUBMODULE, Blob, Tree
from demur.core.errors import InputError


class AppliedPatch(NamedTuple):
    tree: Tree
    repairs: Sequence[str]
    #: The tree held the whole patch before, and is returned as it was.
    already_applied: bool
    #: The commit messages of a mail or a series.
    messages: Sequence[str] = ()


def apply_patch(tree: Tree, data: bytes, name: str, *, prefix: str = "") -> AppliedPatch:
    """Raises InputError unless all of it applies or all of it already has.

    `name` is for messages. `prefix` is a folder, with a final slash, that its paths may be relative to.
    """
    try:
        patch = read_patch(data)
        result = _apply_in_some_layout(tree, patch, prefix)
    except PatchError as error:
        raise InputError(f"{name}{f':{error.line}' if error.line else ''}: {error.reason}") from None
    return result._replace(repairs=[*patch.repairs.told(), *result.repairs], messages=patch.messages)


def _apply_in_some_layout(tree: Tree, patch: Patch, prefix: str) -> AppliedPatch:
    results: list[tuple[Layout, AppliedPatch]] = []
    errors: list[tuple[int, PatchError]] = []
    for layout in layouts(patch.edits, tree, prefix, patch.repairs):
        found = sum(edit.old_name in tree or edit.new_name in tree for edit in layout.edits)
        try:
            result = _apply(tree, patch, layout)
        except PatchError as error:
            errors.append((found, error))
        else:
            # A reading under which no named file exists must not outvote one that found them.
            if found or not (errors or results):
                results.append((layout, result))
    if len(results) > 1:
        results = [(layout, result) for layout, result in results if _touches(tree, layout)]
    if not results or (not _touches(tree, results[0][0]) and any(found for found, _ in errors)):
        raise max(errors, key=lambda pair: pair[0])[1]
    (layout, result), *others = results
    # Git writes paths from the top unless it is told otherwise.
    if others and all(edit.naming != "git" for edit in layout.edits):
        first, second = layout.edits[0], others[0][0].edits[0]
        raise PatchError(
            first.line,
            f"it is ambiguous whether this edits {first.new_name} or {second.new_name}. "
            "Give paths from the top of the repository, and run demur there.",
        )
    return result


def _touches(tree: Tree, layout: Layout) -> bool:
    return any(edit.old_name in tree or edit.new_name in tree for edit in layout.edits)


def _apply(tree: Tree, patch: Patch, layout: Layout) -> AppliedPatch:
    told = [layout.repair] if layout.repair else []
    try:
        run = _Run(tree, patch, layout.edits)
    except PatchError:
        if _holds_series(tree, patch, layout.edits):
            return AppliedPatch(tree, told, True)
        raise
    if run.held and run.made:
        if _holds_series(tree, patch, layout.edits):
            return AppliedPatch(tree, told, True)
        raise partly_applied(run.held[0].line, run.held[0].new_name, run.made[0].line, run.made[0].new_name)
    if run.held:
        return AppliedPatch(tree, told, True)
    patched = tree.overlay(run.files)
    check_folders(patched, {edit.new_name: edit.line for edit in run.made if edit.new_name not in tree})
    return AppliedPatch(patched, [*told, *run.repairs.told()], False)


def _holds_series(tree: Tree, patch: Patch, edits: Sequence[FileEdit]) -> bool:
    """Later edits to a file hide the earlier ones, so a series shows only when it is undone from its end."""
    touches = Counter(name for edit in edits for name in {edit.old_name, edit.new_name})
    if max(touches.values()) == 1:
        return False
    try:
        return not _Run(tree, patch, [edit.reversed() for edit in reversed(edits)]).held
    except PatchError:
        return False


class _Run:
    """The edits, made one after another."""

    def __init__(self, tree: Tree, patch: Patch, edits: Sequence[FileEdit]) -> None:
        self._tree = tree
        self.files: dict[str, Blob | None] = {}
        self.repairs = Repairs()
        self.made: list[FileEdit] = []
        #: The edits that the tree already held.
        self.held: list[FileEdit] = []
        self._contents = Contents(patch, tree.hash_name, self.repairs)
        for _, group in groupby(edits, key=lambda edit: edit.step):
            step = list(group)
            # Within one commit, a copy or a rename starts from the file as it was before the commit.
            self._sources = {
                e.old_name: self._get(e.old_name) for e in step if e.action in ("rename", "copy")
            }
            self._leaving = Counter(edit.old_name for edit in step if edit.action == "rename")
            self._arrived: set[str] = set()
            self._created = {edit.new_name: edit.new_mode for edit in step if edit.action == "create"}
            self._modified = {edit.old_name for edit in step if edit.action == "modify"}
            for edit in step:
                (self.made if self._make(edit) else self.held).append(edit)

    def _get(self, path: str) -> Blob | None:
        return self.files[path] if path in self.files else self._tree.blob(path)

    def _make(self, edit: FileEdit) -> bool:
        """False if there was nothing left to do."""
        if edit.action == "delete":
            return self._delete(edit)
        if edit.action in ("rename", "copy"):
            return self._move(edit)
        old = self._get(edit.old_name)
        from_nothing = len(edit.hunks) == 1 and not edit.hunks[0].old and not edit.hunks[0].old_at
        if edit.action == "create" or (old is None and from_nothing):
            return self._create(edit)
        if old is None:
            raise self._no_such_file(edit)
        new = self._edited(edit, old)
        self.files[edit.new_name] = new or old
        if edit.new_name in self._leaving:
            self._sources[edit.new_name] = new or old
        return new is not None

    def _edited(self, edit: FileEdit, old: Blob) -> Blob | None:
        mode = edit.new_mode or old.mode
        if mode != old.mode and SUBMODULE in (mode, old.mode):
            raise PatchError(
                edit.line, f"a mode cannot turn {edit.old_name} to or from a submodule. {REMEDY}"
            )
        data = self._contents.edited(edit, old) if edit.hunks or edit.binary else None
        if data is None and mode == old.mode:
            return None
        return Blob(old.data if data is None else data, mode)

    def _create(self, edit: FileEdit) -> bool:
        if spoilt := [hunk for hunk in edit.hunks if hunk.old]:
            raise PatchError(
                spoilt[0].line, f"{edit.new_name} is a new file, so each line needs a +. Add them."
            )
        mode = edit.new_mode or FILE
        new = Blob(self._contents.edited(edit, Blob(b"", mode)) or b"", mode)
        present = self._get(edit.new_name)
        if present and edit.naming == "exact" and not present.data and new.data:
            self.files[edit.new_name] = Blob(new.data, present.mode)  # an empty SEARCH matches an empty file
            return True
        return self._put(edit, new)

    def _put(self, edit: FileEdit, new: Blob) -> bool:
        path = edit.new_name
        present = self._get(path)
        if present and not self._leaving[path]:
            if present.data == new.data:
                return False
            raise PatchError(
                edit.line, f"it creates {path}, which already exists with other content. {REMEDY}"
            )
        self.files[path] = new
        if self._sources.get(path):
            self._arrived.add(path)
        return True

    def _delete(self, edit: FileEdit) -> bool:
        path = edit.old_name
        old = self._get(path)
        if edit.naming == "only":
            self.repairs.add("deleted what `diff` found only on the old side", edit.line)
            if inside := [name for name in self._tree.entries if name.startswith(f"{path}/")]:
                self.files.update(dict.fromkeys(inside))
                return True
        if old is None:
            check_parents(self._tree, path, edit.line)
            return False
        # Git writes a change of type as a deletion and a creation.
        if edit.old_mode and edit.old_mode != old.mode == self._created.get(path):
            return False
        if (edit.hunks or edit.binary) and self._contents.edited(edit, old) != b"":
            raise PatchError(
                edit.line, f"it deletes {path}, which has lines that the patch does not show. {REMEDY}"
            )
        if old.data and edit.old_oid.startswith(("e69de29", "473a0f4")):
            raise PatchError(edit.line, f"it deletes {path} as an empty file, which it is not. {REMEDY}")
        self.files[path] = None
        return True

    def _move(self, edit: FileEdit) -> bool:
        source = self._sources[edit.old_name] or self._get(edit.old_name)
        target = self._get(edit.new_name)
        source_moves_on = edit.action == "copy" and edit.old_name in self._modified
        if source_moves_on and target and not self._edited(edit, target):
            return False  # only the copy itself can show that it was made
        if source is None:
            if target is None:
                raise self._no_such_file(edit)
            if self._edited(edit, target):
                raise PatchError(
                    edit.line,
                    f"the patch is partly applied: the base already has {edit.old_name} as {edit.new_name}, "
                    "but not the edits to it. Make the patch again from this base.",
                )
            return False
        is_new = self._put(edit, self._edited(edit, source) or source)
        if edit.action == "copy":
            return is_new
        self._leaving[edit.old_name] -= 1
        if edit.old_name not in self._arrived:
            self.files[edit.old_name] = None
        return True

    def _no_such_file(self, edit: FileEdit) -> PatchError:
        path = edit.old_name
        check_parents(self._tree, path, edit.line)
        elsewhere = [name for name in self._tree.entries if name.endswith(f"/{path}")]
        remedy = REMEDY
        if len(elsewhere) == 1:
            remedy = f"If it means {elsewhere[0]}, run demur in {elsewhere[0].removesuffix(path)}."
        return PatchError(edit.line, f"it does not apply to {path}, as the base has no such file. {remedy}")
