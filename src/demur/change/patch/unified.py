"""The headers of a unified diff, from git or from diff."""

from __future__ import annotations

import codecs
import re

from demur.change.patch.binary import read_binary
from demur.change.patch.cursor import Cursor
from demur.change.patch.edits import FileEdit, PatchError, Repairs
from demur.change.patch.hunk_reader import read_hunks
from demur.change.tree import EXECUTABLE, FILE, SUBMODULE, SYMLINK
from demur.core.patterns import lazy_pattern

_NO_FILE = ("/dev/null", "dev/null", "a/dev/null", "b/dev/null", "a//dev/null", "b//dev/null", "NUL", "nul")
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_TIMESTAMP = lazy_pattern(r"\t| (?=\d{4}-\d\d-\d\d \d\d:\d\d:\d\d)")
_EPOCH = lazy_pattern(r"1970-01-01 [01]\d:\d\d:00|1969-12-31 [12]\d:\d\d:00|Thu Jan +1 00:00:00 1970")
_EXTENDED = lazy_pattern(
    r"(old mode|new mode|deleted file mode|new file mode|(?:rename|copy) (?:from|to)|(?:dis)?similarity index"
    r"|index) (.+)"
)


def is_file_header(cursor: Cursor) -> bool:
    return cursor.text().startswith("--- ") and cursor.text(1).startswith("+++ ")


def read_plain_diff(cursor: Cursor, repairs: Repairs) -> FileEdit:
    edit = FileEdit(cursor.line, "", "", naming="plain")
    _read_file_header(cursor, edit)
    edit.hunks = read_hunks(cursor, repairs, is_new_file=edit.action == "create")
    return _complete(edit, has_file_header=True)


def read_git_diff(cursor: Cursor, repairs: Repairs) -> FileEdit:
    edit = FileEdit(cursor.line, "", "", naming="git")
    edit.old_name, edit.new_name = _split_names(cursor.take().removeprefix("diff --git ").strip(), edit.line)
    while header := _EXTENDED.match(cursor.text()):
        _take_extended_header(edit, header[1], header[2], cursor.line)
        cursor.take()
    if cursor.text().rstrip() == "GIT binary patch":
        cursor.take()
        edit.binary = read_binary(cursor)
    elif cursor.text().startswith("Binary files "):
        if edit.action != "delete":
            raise cursor.error(
                f"the content of the binary file {edit.new_name} is not in the patch. "
                "Save it with `git diff --binary`."
            )
        cursor.take()
    else:
        cursor.skip_blank_lines_before(f"--- {edit.old_name}")
        if has_file_header := is_file_header(cursor):
            _read_file_header(cursor, edit)
        edit.hunks = read_hunks(cursor, repairs, is_new_file=edit.action == "create")
        return _complete(edit, has_file_header=has_file_header)
    return edit


def _complete(edit: FileEdit, *, has_file_header: bool) -> FileEdit:
    if not edit.old_name or not edit.new_name:
        raise PatchError(edit.line, "this header names no file. Save the patch again with `git diff`.")
    promises_content = has_file_header or edit.new_oid != edit.old_oid
    if edit.action == "create":
        # These are the ids of an empty file.
        is_whole = not edit.new_oid or edit.new_oid.startswith(("e69d", "473a"))
    else:
        is_whole = edit.action == "delete" or (
            not promises_content and (edit.action != "modify" or edit.old_mode != edit.new_mode)
        )
    if not edit.hunks and not is_whole:
        raise PatchError(
            edit.line,
            f"no hunk follows the header of {edit.new_name}. The patch may be cut short: save it again.",
        )
    return edit


def _take_extended_header(edit: FileEdit, key: str, value: str, line: int) -> None:
    if key == "index":
        if ids := re.match(r"([0-9a-f]{4,})\.\.([0-9a-f]{4,})(?: (\d{6}))?", value):
            edit.old_oid, edit.new_oid = ids[1], ids[2]
    elif key.endswith("mode"):
        if key.startswith("new"):
            edit.new_mode = _mode(value.strip(), line)
        else:
            edit.old_mode = _mode(value.strip(), line)
        if "file" in key:
            edit.action = "create" if key.startswith("new") else "delete"
    elif key.startswith(("rename", "copy")):
        edit.action, edit.naming = "rename" if key.startswith("rename") else "copy", "exact"
        if key.endswith("from"):
            edit.old_name = unquote(value, line)
        else:
            edit.new_name = unquote(value, line)


def _mode(mode: str, line: int) -> str:
    if re.fullmatch(r"(100)?[0-7]{3}", mode):
        return EXECUTABLE if int(mode, 8) & 0o100 else FILE
    if mode not in (SYMLINK, SUBMODULE):
        raise PatchError(line, f"{mode!r} is not a mode that git stores. Use 100644, 100755 or 120000.")
    return mode


def _read_file_header(cursor: Cursor, edit: FileEdit) -> None:
    line = cursor.line
    (old, old_exists), (new, new_exists) = (_name_and_existence(cursor.take()[4:], line) for _ in range(2))
    if edit.naming == "exact":
        if not (old.endswith(edit.old_name) and new.endswith(edit.new_name)):
            raise _disagreement(edit, line)
        return
    if not old_exists or not new_exists:
        edit.action = "delete" if old_exists else "create"
    if edit.naming == "plain" or not edit.old_name:
        edit.old_name, edit.new_name = old or new, new or old
        return
    for name, declared in ((old, edit.old_name), (new, edit.new_name)):
        if name and not (f"/{declared}".endswith(f"/{name}") or name[2:] in (declared, declared[2:])):
            raise _disagreement(edit, line)


def _disagreement(edit: FileEdit, line: int) -> PatchError:
    return PatchError(
        line, f"these lines name another file than the header of {edit.new_name}. Make them agree."
    )


def _name_and_existence(text: str, line: int) -> tuple[str, bool]:
    name, *stamp = _TIMESTAMP.split(text, maxsplit=1)
    name = unquote(name if stamp and name.strip() else name.strip(), line)
    if name.strip() in _NO_FILE:
        return "", False
    # `diff -N` dates a missing file to the epoch.
    return name, not (stamp and (_EPOCH.match(stamp[0]) or stamp[0].startswith("(nonexistent)")))


def _split_names(names: str, line: int) -> tuple[str, str]:
    """Empty where spaces leave it open, as in a rename, whose other headers then tell."""
    if len(names) > 10_000:
        raise PatchError(line, "these file names are too long. Save the patch again with `git diff`.")
    if quoted := re.fullmatch(rf'({_QUOTED}) (.+)|([^"]+) ({_QUOTED})', names):
        return unquote(quoted[1] or quoted[3], line), unquote(quoted[2] or quoted[4], line)
    halves = [(names[:at], names[at + 1 :]) for at, character in enumerate(names) if character == " "]
    if len(halves) > 1:
        halves = [(old, new) for old, new in halves if old == new] or [
            (old, new) for old, new in halves if old.partition("/")[2] == new.partition("/")[2] != ""
        ]
    return halves[0] if len(halves) == 1 else ("", "")


def unquote(name: str, line: int) -> str:
    if not re.fullmatch(_QUOTED, name):
        return name
    if not re.fullmatch(r'"(?:[^\\]|\\[abfnrtv"\\]|\\[0-3][0-7]{2})*"', name):
        raise PatchError(line, f"the quoted name {name} has an escape that git does not write. Correct it.")
    raw = name[1:-1].encode(errors="surrogateescape")
    return codecs.decode(raw, "unicode_escape").encode("latin-1").decode(errors="surrogateescape")
