"""Bytes become the text that was saved."""

import random

import pytest

from demur.core.text import decode, decode_exactly, decode_text

ALPHABET = "ab =#\n\t\x1b+-~{}<>é€ü“”–日本Ж😀"
DECLARATIONS = ["# coding: latin-1\né", "<meta charset='windows-1252'>é", "+/v8 é", "GIF89a é"]


def texts(alphabet):
    chance = random.Random(0)
    return ["".join(chance.choices(alphabet, k=size)) for size in [*range(12), 4000] for _ in range(20)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_unicode_is_never_misread(encoding):
    for text in [*texts(ALPHABET), *DECLARATIONS]:
        assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "cp1252"])
def test_what_windows_saves_with_no_mark_is_read(encoding):
    for text in texts("ab =#\n€“”–"):
        assert decode(f"a: é {text}".encode(encoding)) == f"a: é {text}"


def test_any_bytes_are_read_and_none_is_dropped():
    assert decode(b"ab" + bytes(range(256))) == "ab" + "".join(map(chr, range(256)))
    assert "\0" in decode("cut short".encode("utf-16")[:-1])


def test_line_ends_are_kept_or_made_line_feeds():
    assert (decode(b"a\r\nb\rc"), decode_text(b"a\r\nb\rc")) == ("a\r\nb\rc", "a\nb\nc")


def test_exact_text_encodes_back_to_its_bytes():
    data = b"\xef\xbb\xbfcaf\xe9 caf\xc3\xa9\r\n\x81"
    assert decode_exactly(data).encode(errors="surrogateescape") == data
