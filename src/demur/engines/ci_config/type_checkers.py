"""The settings of mypy, pyright and the TypeScript compiler."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Any

from demur.engines.ci_config.comparison import Comparison, Config, Tool, section
from demur.engines.ci_config.configuration_diff import ConfigurationDiff
from demur.engines.ci_config.loosening import Loosening
from demur.model.documents import Documents, Table, flag, items, strings, table, tables

_MYPY_STRICT = (
    "disallow_any_generics disallow_subclassing_any disallow_untyped_calls disallow_untyped_defs "
    "disallow_incomplete_defs check_untyped_defs disallow_untyped_decorators warn_redundant_casts "
    "warn_unused_ignores warn_return_any strict_equality extra_checks no_implicit_reexport"
).split()
_MYPY_STRICTER = "warn_unreachable disallow_any_unimported disallow_any_expr disallow_any_explicit".split()
_MYPY_LAX = "ignore_errors ignore_missing_imports implicit_optional allow_redefinition".split()
_TSC_STRICT = (
    "noImplicitAny noImplicitThis strictNullChecks strictFunctionTypes strictBindCallApply "
    "strictPropertyInitialization useUnknownInCatchVariables strictBuiltinIteratorReturn"
).split()
_TSC_STRICTER = (
    "noUnusedLocals noUnusedParameters noImplicitReturns noFallthroughCasesInSwitch noImplicitOverride "
    "noUncheckedIndexedAccess exactOptionalPropertyTypes noPropertyAccessFromIndexSignature "
    "checkJs noEmitOnError"
).split()
_TSC_LAX = "noCheck suppressImplicitAnyIndexErrors suppressExcessPropertyErrors allowUnreachableCode".split()
_PYRIGHT_MODES = ("off", "basic", "standard", "strict", "recommended", "all")
_CHECKERS = ("mypy", "pyright", "pyrefly")


def _strictness(settings: Comparison, implied: Sequence[str]) -> Iterator[Loosening]:
    """`strict` stands for several flags, each of which may also be set by itself."""
    old, new = (bool(flag(side.get("strict"))) for side in (settings.old, settings.new))
    lost = [
        key
        for key in implied
        if _is_on(settings.old.get(key), default=old) and not _is_on(settings.new.get(key), default=new)
    ]
    if lost and old and not new:
        yield from settings.turned_off("strict")
        return
    for key in lost:
        yield settings.loss(key, "", f"no longer has `{key}` on", removed=settings.new.get(key) is None)


def _is_on(value: Any, *, default: bool) -> bool:
    return default if value is None else flag(value) is not False


def _in_mypy_ini(documents: Documents, path: str) -> Table | None:
    data = table(documents.data(path))
    overrides = [
        table(part) | {"module": name[5:]} for name, part in data.items() if name.startswith("mypy-")
    ]
    return table(data, "mypy") | {"overrides": overrides} if "mypy" in data or overrides else None


def _for_module(config: Config, pattern: str) -> Table:
    options = dict(config.options)
    for override in tables(config.get("overrides")) if pattern else ():
        if any(_names_module(own, pattern) for own in items(override.get("module"))):
            options |= override
    # `allow_x` is mypy's other spelling of `disallow_x = false`.
    return options | {f"dis{k}": not flag(v) for k, v in options.items() if f"dis{k}" in _MYPY_STRICT}


def _names_module(pattern: str, module: str) -> bool:
    return fnmatchcase(module, pattern) or module == pattern.removesuffix(".*")


def _compare_mypy(settings: Comparison) -> Iterator[Loosening]:
    yield from settings.excluded("exclude", syntax="regex")
    yield from settings.included("files")
    sides = settings.old, settings.new
    overrides = (override for side in sides for override in tables(side.get("overrides")))
    patterns = dict.fromkeys(name for override in overrides for name in items(override.get("module")))
    everywhere: set[frozenset[str]] = set()
    for pattern in ("", *patterns):
        part = settings.part(_for_module(sides[0], pattern), _for_module(sides[1], pattern), pattern)
        losses = [loss for loss in _mypy_options(part) if loss.words not in everywhere]
        if not pattern:
            everywhere = {loss.words for loss in losses}
        if losses and (not pattern or _is_own_module(settings, pattern)):
            yield from losses


def _is_own_module(settings: Comparison, pattern: str) -> bool:
    names = (re.sub(r"(/__init__)?\.pyi?$", "", path).split("/") for path in settings.files)
    return any(_names_module(pattern, ".".join(parts[parts[0] in ("src", "lib") :])) for parts in names)


def _mypy_options(settings: Comparison) -> Iterator[Loosening]:
    if flag(settings.old.get("ignore_errors")):
        return
    yield from _strictness(settings, _MYPY_STRICT)
    yield from settings.turned_off(*_MYPY_STRICTER)
    yield from settings.turned_off("strict_optional", "warn_no_return", default=True)
    yield from settings.turned_on(*_MYPY_LAX)
    newly_strict = flag(settings.new.get("strict")) and not flag(settings.old.get("strict"))
    for key, code in () if newly_strict else settings.added("disable_error_code"):
        yield settings.loss(key, code, f"no longer reports `{code}`")
    for code in settings.old.listed("enable_error_code"):
        if code not in settings.new.listed("enable_error_code"):
            yield settings.loss("enable_error_code", code, f"no longer reports `{code}`", removed=True)
    if settings.new.get("follow_imports") == "skip" != settings.old.get("follow_imports"):
        yield settings.loss("follow_imports", "", "no longer follows imports")


def _compare_pyright(settings: Comparison) -> Iterator[Loosening]:
    key = "typeCheckingMode"
    modes = [side.get(key) or "standard" for side in (settings.old, settings.new)]
    old, new = (_PYRIGHT_MODES.index(mode) if mode in _PYRIGHT_MODES else 2 for mode in modes)
    if new < old:
        effect = f"has `{key}` lowered from {modes[0]} to {modes[1]}"
        yield settings.loss(key, "", effect, removed=settings.new.get(key) is None)
    for key, level in settings.new.options.items():
        before = settings.old.options.get(key, "error" if new <= old else "none")
        if key.startswith("report") and before in ("error", True) and level not in ("error", True):
            yield settings.loss(key, "", f"no longer fails on `{key}`")
    yield from settings.excluded("exclude", "ignore")
    yield from settings.included("include")
    if new < _PYRIGHT_MODES.index("strict"):
        yield from settings.included("strict", default=())


def _tsconfig(documents: Documents, path: str, depth: int = 0) -> Table:
    """Its compiler options beside its other keys, with those that it extends."""
    data = table(documents.data(path))
    inherited: Table = {}
    for parent in strings(data.get("extends")) if depth < 5 else ():
        local = posixpath.normpath(posixpath.join(posixpath.dirname(path), parent))
        if found := next(filter(documents.has, (local, local + ".json")), None):
            options = _tsconfig(documents, found, depth + 1)
            inherited |= {
                k: v for k, v in options.items() if k not in ("include", "exclude", "files", "references")
            }
        else:
            inherited["package"] = parent
    return inherited | data | table(data, "compilerOptions")


def _compare_tsc(settings: Comparison) -> Iterator[Loosening]:
    old, new = settings.old.options, settings.new.options
    if new.get("files") == [] and new.get("references"):  # it compiles nothing, and lists those that do
        return
    if new.get("package") not in (None, old.get("package")):  # what is gone may now come from that package
        settings = settings.part(old, old | new)
    elif "package" in old:  # such packages exist to turn `strict` on
        settings = settings.part({"strict": True} | old, {"strict": "package" in new} | new)
    yield from _strictness(settings, _TSC_STRICT)
    yield from settings.turned_off(*_TSC_STRICTER)
    yield from settings.turned_on(*_TSC_LAX)
    if not _hands_files_over(settings):
        # Leaving tests out of what is compiled for release is ordinary.
        emits = not flag(new.get("noEmit")) and ("outDir" in new or "build" in settings.new.path)
        settings.files = [
            path
            for path in settings.files
            if re.search(r"\.[cm]?tsx?$", path)
            and (not emits or settings.diff.is_source(settings.folder, path))
        ]
        yield from settings.excluded("exclude")
        yield from settings.included("include", "files")


def _hands_files_over(settings: Comparison) -> bool:
    diff = settings.diff
    is_split = any(is_tsconfig(path) and path not in diff.base.tree for path in diff.changed)
    return is_split or settings.new.get("references") != settings.old.get("references")


def is_tsconfig(path: str) -> bool:
    return bool(re.search(r"(^|/)[tj]sconfig([.-][\w.-]+)?\.json$", path))


def compare_tsconfigs(diff: ConfigurationDiff) -> list[Loosening]:
    """A folder may have several, so each file is compared with itself."""
    found: list[Loosening] = []
    for path in filter(is_tsconfig, diff.changed):
        with diff.reading(path):
            old, new = (Config(path, _tsconfig(side, path)) for side in (diff.base, diff.head))
            if diff.base.has(path) and diff.head.has(path):
                found += _compare_tsc(Comparison(diff, _TSC, posixpath.dirname(path), old, new))
    return found


_TSC = Tool("tsc", "typescript", {}, _compare_tsc)
MYPY = Tool(
    "mypy",
    "python",
    {
        "mypy.ini": _in_mypy_ini,
        ".mypy.ini": _in_mypy_ini,
        "pyproject.toml": section("tool", "mypy"),
        "setup.cfg": _in_mypy_ini,
    },
    _compare_mypy,
    _CHECKERS,
)
PYRIGHT = Tool(
    "pyright",
    "python",
    {"pyrightconfig.json": section(), "pyproject.toml": section("tool", "pyright")},
    _compare_pyright,
    _CHECKERS,
)
