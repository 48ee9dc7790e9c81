"""Git's binary patches: base 85, deflated, and whole or as a delta."""

from __future__ import annotations

import base64
import zlib
from collections.abc import Iterator
from itertools import islice

from demur.change.patch.cursor import Cursor
from demur.change.patch.edits import BinaryHunk, PatchError
from demur.core.patterns import lazy_pattern

#: For all the binary files of one patch together, since a few lines can unpack to gigabytes.
MAX_BINARY_BYTES = 256 * 2**20
TOO_LARGE = (
    f"its binary files unpack to over {MAX_BINARY_BYTES // 2**20} MiB. Give --base and --head instead."
)
DAMAGED = "the binary data is damaged or cut short. Save the patch again with `git diff --binary`."
_HEADER = lazy_pattern(r"(literal|delta) (\d{1,15})$")
_DATA = lazy_pattern(r"[A-Za-z](?:[!-~]{5})+$")


def read_binary(cursor: Cursor) -> BinaryHunk:
    """Reads what follows `GIT binary patch`. The data stays deflated until it is applied."""
    forward = _read_block(cursor)
    if _HEADER.match(cursor.text(1)):
        cursor.take()
        _read_block(cursor)  # the way back
    return forward


def _read_block(cursor: Cursor) -> BinaryHunk:
    header = _HEADER.match(cursor.text())
    if not header:
        raise cursor.error(DAMAGED)
    if int(header[2]) > MAX_BINARY_BYTES:
        raise cursor.error(TOO_LARGE)
    cursor.take()
    pieces = []
    while _DATA.match(text := cursor.text()):
        length = ord(text[0]) - (ord("A") - 1 if text[0].isupper() else ord("a") - 27)
        try:
            pieces.append(base64.b85decode(text[1:])[:length])
        except ValueError:
            raise cursor.error(DAMAGED) from None
        cursor.take()
    return BinaryHunk(header[1] == "delta", b"".join(pieces))


def apply_binary(old: bytes, hunk: BinaryHunk, line: int, limit: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        data = inflater.decompress(hunk.data, limit + 1)
        if len(data) > limit:
            raise PatchError(line, TOO_LARGE)
        if not inflater.eof:
            raise PatchError(line, DAMAGED)
        return _apply_delta(old, iter(data), line, limit) if hunk.is_delta else data
    except (zlib.error, StopIteration):
        raise PatchError(line, DAMAGED) from None


def _apply_delta(old: bytes, delta: Iterator[int], line: int, limit: int) -> bytes:
    old_size, new_size = _size(delta), _size(delta)
    if new_size > limit:
        raise PatchError(line, TOO_LARGE)
    new = bytearray()
    for command in delta:
        if command & 0x80:
            start, length = _sparse_number(delta, command & 0xF), _sparse_number(delta, command >> 4 & 7)
            new += old[start : start + (length or 0x10000)]
        else:
            new += bytes(islice(delta, command))
        if len(new) > new_size:
            break
    if (len(old), len(new)) != (old_size, new_size):
        raise PatchError(line, DAMAGED)
    return bytes(new)


def _size(delta: Iterator[int]) -> int:
    size = 0
    for shift in range(0, 70, 7):
        byte = next(delta)
        size |= (byte & 0x7F) << shift
        if byte < 0x80:
            break
    return size


def _sparse_number(delta: Iterator[int], present: int) -> int:
    return sum([next(delta) << 8 * place for place in range(4) if present >> place & 1])
