"""What one edit makes of one file's content."""

from __future__ import annotations

from demur.change.patch.binary import DAMAGED, MAX_BINARY_BYTES, apply_binary
from demur.change.patch.edits import FileEdit, Patch, PatchError, Repairs
from demur.change.patch.placing import REMEDY
from demur.change.patch.text import apply_hunks
from demur.change.patch.truncation import is_cut_off
from demur.change.tree import SUBMODULE, Blob, object_id
from demur.core.patterns import lazy_pattern

_SUBMODULE_LINE = lazy_pattern(rb"Subproject commit ([0-9a-f]{40}|[0-9a-f]{64})(?:-dirty)?\n?")
_PLACEHOLDER_ID = lazy_pattern(r"1234|abcd|abc1|a1b2|e69de29|(.)\1{4}")


class Contents:
    def __init__(self, patch: Patch, hash_name: str, repairs: Repairs) -> None:
        self._patch, self._hash_name, self._repairs = patch, hash_name, repairs
        self._binary_allowance = MAX_BINARY_BYTES
        self._has_foreign_ids = False

    def edited(self, edit: FileEdit, old: Blob) -> bytes | None:
        """None if the content is already what the edit would make it."""
        is_unpatched = edit.action == "create" or self._has_id(old, edit.old_oid)
        self._has_foreign_ids |= bool(edit.old_oid) and not is_unpatched
        if not is_unpatched and self._has_id(old, edit.new_oid) and edit.binary:
            return None
        if edit.binary:
            return self._edited_binary(edit, old, is_unpatched)
        if old.mode == SUBMODULE:
            return self._edited_submodule(edit, old)
        if not is_unpatched and self._has_id(old, edit.new_oid) and self._undoes(edit, old):
            return None
        new = self._apply(edit, old.data, self._repairs, is_unpatched)
        if new is None or edit.action == "delete":
            return new
        if is_unpatched and edit.new_oid:
            new = self._checked(edit, old.data, new)
        is_confirmed = self._has_id(Blob(new), edit.new_oid)
        if edit.hunks and not is_confirmed and is_cut_off(edit.hunks[-1], self._patch, old.data):
            raise PatchError(
                edit.hunks[-1].line,
                f"the patch ends before this hunk for {edit.new_name} has the lines that it counts. "
                "It is cut short: save it again. If it is whole, correct the counts.",
            )
        return new

    def _has_id(self, blob: Blob, abbreviation: str) -> bool:
        return bool(abbreviation) and object_id(blob, self._hash_name).startswith(abbreviation)

    def _apply(self, edit: FileEdit, data: bytes, repairs: Repairs, is_unpatched: bool) -> bytes | None:
        lost = self._patch.lost_line_ends
        return apply_hunks(data, edit, repairs, is_known_unpatched=is_unpatched, lost_line_ends=lost)

    def _undoes(self, edit: FileEdit, blob: Blob) -> bool:
        """An `index` line is only a claim, so the hunks must bear it out."""
        try:
            self._apply(edit.reversed(), blob.data, Repairs(), True)
        except PatchError:
            return False
        return True

    def _checked(self, edit: FileEdit, old: bytes, new: bytes) -> bytes:
        """The result's id settles what a damaged patch leaves open. Agents invent ids, so it is no veto."""
        if self._has_id(Blob(new), edit.new_oid):
            return new
        unix = new.replace(b"\r\n", b"\n")
        for candidate in (unix.replace(b"\n", b"\r\n"), unix, new.removesuffix(b"\n"), new + b"\n"):
            if self._has_id(Blob(candidate), edit.new_oid):
                self._repairs.add(
                    f"restored the line ends of {edit.new_name} from its `index` line", edit.line
                )
                return candidate
        last = edit.hunks[-1] if edit.hunks else None
        # A new file has no old id to show that its ids are real, but only the last file can be cut.
        may_be_invented = self._has_foreign_ids or _PLACEHOLDER_ID.match(edit.new_oid)
        is_last = edit.line == self._patch.edits[-1].line
        if last and last.is_short and (old or (is_last and not may_be_invented)):
            raise PatchError(
                last.line,
                f"this hunk for {edit.new_name} is shorter than it counts, and does not give the file that "
                "its `index` line names. The patch is cut short: save it again.",
            )
        self._repairs.add(
            f"ignored the `index` line of {edit.new_name}, which the result does not match", edit.line
        )
        return new

    def _edited_binary(self, edit: FileEdit, old: Blob, is_unpatched: bool) -> bytes:
        if not is_unpatched or edit.binary is None:
            raise PatchError(edit.line, f"this binary patch was made for another {edit.old_name}. {REMEDY}")
        new = apply_binary(old.data, edit.binary, edit.line, self._binary_allowance)
        self._binary_allowance -= len(new)
        if edit.action != "delete" and not self._has_id(Blob(new), edit.new_oid):
            raise PatchError(edit.line, f"in {edit.new_name}, {DAMAGED}")
        return new

    def _edited_submodule(self, edit: FileEdit, old: Blob) -> bytes | None:
        text = b"Subproject commit %b\n" % old.data if old.data else b""
        new = self._apply(edit, text, self._repairs, edit.action == "create")
        if new is None or edit.action == "delete":
            return new
        if commit := _SUBMODULE_LINE.fullmatch(new):
            return commit[1]
        raise PatchError(
            edit.line, f"{edit.new_name} is a submodule, and this names no commit for it. {REMEDY}"
        )
