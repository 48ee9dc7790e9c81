"""Names that a module of the standard library has in no version of Python."""

import importlib

#: Modules that are the same on every platform, each with its submodules and with the names that some
#: version from 3.11 to 3.15 has and another lacks.
_VARYING = {
    "base64": "z85decode z85encode",
    "bisect": "",
    "collections": "abc",
    "contextlib": "",
    "copy": "replace",
    "csv": "QUOTE_NOTNULL QUOTE_STRINGS",
    "dataclasses": "",
    "datetime": "",
    "decimal": "IEEEContext IEEE_CONTEXT_MAX_BITS SPEC_VERSION",
    "fractions": "",
    "functools": "Placeholder",
    "heapq": "heapify_max heappop_max heappush_max heappushpop_max heapreplace_max",
    "itertools": "batched",
    "json": "tool",
    "math": "fma fmax fmin integer isnormal issubnormal signbit sumprod",
    "operator": "is_none is_not_none",
    "pathlib": "UnsupportedOperation types",
    "random": "binomialvariate",
    "re": "PatternError T TEMPLATE prefixmatch template",
    "statistics": "kde kde_random",
    "string": "templatelib",
    "textwrap": "",
    "uuid": "MAX NIL main uuid6 uuid7 uuid8",
}


def lacks(module: str, name: str) -> bool:
    if module not in _VARYING or name.startswith("_") or name in _VARYING[module].split():
        return False
    return not hasattr(importlib.import_module(module), name)
