"""The forms in which programs commonly write a value out."""

from __future__ import annotations

import base64
import json
from urllib.parse import quote, quote_plus


def encoded_forms(value: str) -> set[str]:
    """Return the value escaped, in hex and in base64. For base64, what shows inside any longer text."""
    data = value.encode(errors="replace")
    forms = {quote(data), quote(data, safe=""), quote_plus(data), data.hex(), data.hex().upper()}
    forms |= {json.dumps(value)[1:-1], repr(value)[1:-1], repr(data)[2:-1]}
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        forms.add(encode(data).decode().rstrip("="))
        for before in range(3):  # a letter holds six bits, so those at the edges depend on the neighbours
            forms.add(
                encode(bytes(before) + data).decode()[(before * 8 + 5) // 6 : (before + len(data)) * 8 // 6]
            )
    return forms - {value}
