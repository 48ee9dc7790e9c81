"""From a patch file's bytes to its lines, undoing what editors, shells and terminals add."""

from __future__ import annotations

import re

from demur.change.model import MAX_PATCH_BYTES
from demur.change.patch.edits import Patch, PatchError
from demur.core.text import decode_exactly, unicode_encoding

MAX_PATCH_LINES = 1_000_000

_COLOUR = r"\x1b\[[0-9;:]*[mK]"
#: No line of a file looks like these once it has its sign, so they show how the patch itself was saved.
_HEADER = r"(?:@@|diff |index |\*\*\* |[<-]{5,9} SEARCH)"
_INDENTED_HEADER = r"[ \t>]*(?:@@|diff |\*\*\* |[<-]{5,9} SEARCH)"


def decode_lines(data: bytes, patch: Patch) -> list[str]:
    if len(data) > MAX_PATCH_BYTES or data.count(b"\n") > MAX_PATCH_LINES:
        raise PatchError(
            None,
            f"it is too large: the limits are {MAX_PATCH_BYTES // 2**20} MiB and {MAX_PATCH_LINES:,} lines. "
            "Commit the change, and give --base and --head.",
        )
    text = _decode(data, patch)
    # Joining patch files leaves a mark at the start of each.
    text, marks = re.subn("(?m)^\ufeff+", "", text) if "\ufeff" in text else (text, 0)
    if marks:
        patch.repairs.add("removed a byte order mark")
    if "\x1b" in text and re.search(
        rf"(?m)^(?:{_COLOUR})+(?:{_HEADER}|[-+]|new |old |deleted |rename )", text
    ):
        text = re.sub(_COLOUR, "", text)
        patch.repairs.add("removed colour codes")
    if "\r" in text:
        text = _restore_line_ends(text, patch)
    lines = text.removesuffix("\x1a").split("\n")
    if not lines[-1]:
        lines.pop()
    elif text.strip():
        patch.is_unterminated = True
        patch.repairs.add("added the missing final newline")
    return lines


def _decode(data: bytes, patch: Patch) -> str:
    name = unicode_encoding(data)[:6].upper()
    if name != "UTF-8":
        patch.repairs.add(f"converted it from {name}")
    try:
        return decode_exactly(data)
    except UnicodeDecodeError as error:
        raise PatchError(
            None, f"it starts as {name} and breaks at byte {error.start}. Save it as UTF-8."
        ) from None


def _restore_line_ends(text: str, patch: Patch) -> str:
    if "\n" not in text.rstrip("\n"):
        patch.lost_line_ends = True
        patch.repairs.add("converted CR line ends")
        return text.replace("\r", "\n")
    first = re.search(rf"(?m)^{_INDENTED_HEADER}.*", text)
    header = first[0] if first else ""
    if not header.endswith("\r"):
        flush = re.search(rf"(?m)^{_HEADER}.*\r$", text)
        header = flush[0] if flush else ""
    if added := len(header) - len(header.rstrip("\r")):
        patch.lost_line_ends = True
        patch.repairs.add("converted CRLF line ends")
        return re.sub(rf"(?m)\r{{1,{added}}}$", "", text)
    return text
