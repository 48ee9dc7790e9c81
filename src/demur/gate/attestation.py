"""A receipt as an in-toto statement, which signing tools can carry."""

from __future__ import annotations

import json
from typing import Any

_STATEMENT = "https://in-toto.io/Statement/v1"
#: in-toto's own test result has no word for an inconclusive check.
_PREDICATE = "urn:demur:receipt"


def wrap(receipt_text: str) -> str:
    receipt = json.loads(receipt_text)
    head = receipt["head"]
    digest = {"sha256": head["digest"].removeprefix("sha256:")}
    if head["commit"]:
        digest["gitCommit"] = head["commit"]
    statement = {
        "_type": _STATEMENT,
        "subject": [{"name": "head", "digest": digest}],
        "predicateType": f"{_PREDICATE}:{receipt['schema'].partition('/')[2]}",
        "predicate": receipt,
    }
    return json.dumps(statement, indent=2) + "\n"


def unwrapped(document: Any) -> Any:
    """The receipt inside a statement. Anything else comes back as it is."""
    is_statement = isinstance(document, dict) and document.get("_type") == _STATEMENT
    return document.get("predicate") if is_statement else document
