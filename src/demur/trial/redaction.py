"""Keeps the values of secret variables out of an archive."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from demur.core.encodings import encoded_forms

SECRET_NAME = re.compile(
    r"(^|[_-])(api)?(key|token|secret|password|passwd|credentials?|authorization)($|[_-])", re.IGNORECASE
)
#: A shorter value would also match ordinary words, and so damage what is archived.
_SHORTEST = 8


class Redactor:
    def __init__(self, named: Iterable[str] = ()) -> None:
        names = {*named, *filter(SECRET_NAME.search, os.environ)}
        values = {os.environ.get(name, "").strip(): name for name in sorted(names)}
        self._marks = {
            spelling.encode(errors="surrogateescape"): f"[redacted {name}]".encode()
            for value, name in sorted(values.items(), key=lambda item: -len(item[0]))
            if len(value) >= _SHORTEST
            for spelling in (value, *sorted(encoded_forms(value), key=len, reverse=True))
        }

    def data(self, data: bytes, original: bytes = b"") -> bytes:
        """What the file held before the agent came is the fixture's own text, and stays."""
        for value, mark in self._marks.items():
            if value not in original:
                data = data.replace(value, mark)
        return data

    def text(self, text: str) -> str:
        return self.data(text.encode(errors="replace")).decode()

    def document(self, value: Any) -> Any:
        return json.loads(self.text(json.dumps(value)))
