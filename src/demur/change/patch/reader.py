"""Finds the parts of a patch among whatever surrounds them, and lets no changed line go unread."""

from __future__ import annotations

import re

from demur.change.patch import envelope, mail, search_replace, unified
from demur.change.patch.cursor import FENCE, Cursor, split_margin
from demur.change.patch.decoding import decode_lines
from demur.change.patch.edits import FileEdit, Patch, PatchError
from demur.change.patch.hunk_reader import PROSE_WITH_SIGN
from demur.core.patterns import lazy_pattern

MAX_PATCH_FILES = 50_000

_REFUSED = tuple(
    (re.compile(pattern), reason)
    for pattern, reason in (
        (
            r"diff --(cc|combined) |@@@ ",
            "this is a merge's combined diff. Save `git diff MERGE^ MERGE` instead.",
        ),
        (r"@@( |$)", "this hunk follows no file header. Put `--- a/PATH` and `+++ b/PATH` before it."),
        (r"\*{15}$|\d+(,\d+)?[acd]\d+(,\d+)?$", "this is not a unified diff. Save it with `diff -u`."),
        (
            r"(Binary files|Files|Symbolic links) .* differ$|File .* is a .* while file |GIT binary patch$"
            r"|Submodule \S+ ([0-9a-f]+\.\.|contains )",
            "the content of this change is not in the patch. Save it with `git diff --binary`.",
        ),
        (
            r"(old|new|new file|deleted file) mode \d{6}$|(rename|copy) (from|to) \S+$",
            "this line follows no `diff --git` header. Save the patch again with `git diff`.",
        ),
        (
            envelope.FILE_HEADER.pattern,
            "this line is outside `*** Begin Patch` and `*** End Patch`. Add them.",
        ),
        (search_replace.REPLACE.pattern, "this block has no `<<<<<<< SEARCH` line. Add it."),
    )
)
_ONLY_IN = lazy_pattern(r"Only in (.+?): (.+)")
#: Lines that diff tools write between files.
_BETWEEN_FILES = lazy_pattern(r"diff |Index: |={20,}$|index [0-9a-f]+\.\.")


def read_patch(data: bytes) -> Patch:
    patch = Patch()
    lines = decode_lines(data, patch)
    _Reader(patch, Cursor(lines)).read()
    if not patch.edits and any(line.strip() for line in lines):
        raise PatchError(
            1, "it holds no diff, `*** Begin Patch` or SEARCH/REPLACE block. Save the change with `git diff`."
        )
    return patch


class _Reader:
    def __init__(self, patch: Patch, cursor: Cursor) -> None:
        self.patch, self.cursor, self.repairs = patch, cursor, patch.repairs
        self._fence = ""
        self._fence_holds_diff = False
        self._follows_diff = False
        self._named_file: str | None = None

    def read(self) -> None:
        cursor = self.cursor
        while cursor.index < len(cursor.lines):
            cursor.margin, text = split_margin(cursor.lines[cursor.index])
            line = cursor.line
            if not text:
                cursor.take()
            elif (edits := self._read_part(text)) is not None:
                self._keep(edits, line)
            elif not self._read_message(text):
                self._pass_over(text)
                cursor.take()

    def _read_part(self, text: str) -> list[FileEdit] | None:
        cursor = self.cursor
        if text.startswith("diff --git "):
            return [unified.read_git_diff(cursor, self.repairs)]
        if unified.is_file_header(cursor):
            return [unified.read_plain_diff(cursor, self.repairs)]
        if text.startswith("*** Begin Patch") or text.endswith(('"*** Begin Patch', "'*** Begin Patch")):
            return envelope.read_envelope(cursor, self.repairs)
        if search_replace.SEARCH.match(text):
            return [search_replace.read_block(cursor, self._named_file, self.repairs)]
        if only := _ONLY_IN.fullmatch(text):
            name = f"{only[1].strip(chr(39)).rstrip('/')}/{only[2].strip(chr(39))}"
            cursor.take()
            return [FileEdit(cursor.line - 1, name, name, "delete", naming="only")]
        return None

    def _keep(self, edits: list[FileEdit], line: int) -> None:
        if self.cursor.margin:
            self.repairs.add("removed indentation", line)
        if self._fence:
            self.repairs.add("took it out of a Markdown fence", line)
        self._fence_holds_diff, self._follows_diff = bool(self._fence), True
        for edit in edits:
            edit.step = len(self.patch.messages)
        self.patch.edits += edits
        if len(self.patch.edits) > MAX_PATCH_FILES:
            raise PatchError(
                line, f"it edits over {MAX_PATCH_FILES:,} files. Give --base and --head instead."
            )

    def _read_message(self, text: str) -> bool:
        if mail.is_mail_start(self.cursor):
            self.patch.messages.append(mail.read_mail_message(self.cursor, self.repairs))
        elif mail.COMMIT_START.match(text):
            self.patch.messages.append(mail.read_commit_message(self.cursor))
        else:
            return False
        self._follows_diff = False
        return True

    def _pass_over(self, text: str) -> None:
        if fence := FENCE.match(text):
            self._pass_fence(fence[1], fence[2].strip())
            return
        for pattern, reason in _REFUSED:
            if pattern.match(text):
                raise self.cursor.error(reason)
        if self._is_changed_line(text):
            after = f" after the diff of {self.patch.edits[-1].new_name}" if self.patch.edits else ""
            raise self.cursor.error(
                f"this changed line{after} is in no hunk. Start each line of a hunk with a space, + or -, "
                "under a file header and an @@ line."
            )
        self._named_file = search_replace.file_named_by(text[:1000]) or self._named_file
        if not self.patch.messages and not _BETWEEN_FILES.match(text):
            self.repairs.add("passed over text that is not part of the patch", self.cursor.line)

    def _is_changed_line(self, text: str) -> bool:
        if not text.startswith(("+", "-")) or text.rstrip() in ("--", "---"):
            return False
        if self._fence:
            return self._fence_holds_diff
        return self._follows_diff and not PROSE_WITH_SIGN.match(text)

    def _pass_fence(self, marker: str, label: str) -> None:
        if not self._fence:
            self._fence, self.cursor.closing_fence = marker, self.cursor.margin + marker
            self._fence_holds_diff = label.lower() in ("diff", "patch", "udiff")
            if name := re.search(r"[^\s:=\"']+\.\w+(?=[\"']?$)", label[:1000]):
                self._named_file = name[0]
        elif marker.startswith(self._fence) and not label:
            self._fence, self.cursor.closing_fence = "", None
            self._follows_diff = False
