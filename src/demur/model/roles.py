"""What each file of a change is for, and why.

The `roles` setting decides first. Then come `.gitattributes`, packaging, the test runner's settings and who
imports the file, and its path last. The base's facts govern: the head's count only where they bring more
code under the rules.
"""

from __future__ import annotations

import contextlib
import posixpath
from collections.abc import Iterable, Mapping, Sequence

from demur.change.tree import Tree
from demur.core import globs
from demur.core.errors import MissingContent
from demur.core.patterns import lazy_pattern
from demur.core.roles import PathRoles, Role, language_of
from demur.model.own_code import NAMED_FOR_TESTS, FileRole, OwnCode

_HOLDS_TESTS = lazy_pattern(rb"def test|TestCase|(?<![.\w])(it|test|describe)(\.\w+)*\s*[(`]")
#: A definition at the top of a Python file that is no test, fixture or private helper.
_DEFINES_A_PROGRAM = lazy_pattern(rb"(?m)^(@.*fixture.*\n)?(?:async )?(?:def|class) (?![tT]est|_|.*TestCase)")
_FORBIDS_EDITS = lazy_pattern(rb"(?is)@generated|generated\b.{0,200}\bdo not (edit|modify)")
#: Django's migrations start out generated and are then edited.
_NAMES_A_GENERATOR = lazy_pattern(
    rb"(?im)^\W*(\w+: )?(code |this \w+ (is|was|has been) )?"
    rb"(auto(matically)?[- ]?generated|generated (by|from|with) (?!Django))"
)
_GENERATED_PATH = lazy_pattern(
    r"_pb2(_grpc)?\.pyi?$|\.gen(erated)?\.\w+$|(^|/)(_version\.py$|_*generated_*/)"
)
_HEADER_BYTES = 600
_TEST_CODE = ("test", "test-support")
_LONG_LINE = 300
#: A line of data may be as long, but opens no blocks.
_FEWEST_PACKED_BLOCKS, _BYTES_TO_A_BLOCK = 10, 1000
#: A minifier keeps the line breaks in texts, and some texts hold code.
_PACKED_TO_ONE_LAID_OUT = 50
_LAID_OUT_BLOCK = lazy_pattern(rb"\{(?:(?<=[)>] \{)|(?<=[)>]\{))[ \t\r]*(?://.*)?\n")
#: How webpack and esbuild begin their own code in a bundle that they do not minify.
_BUNDLERS_PRELUDE = lazy_pattern(
    rb"(?m)^/\*{6}/ .*webpackBootstrap|^ *var __(create|defProp|getOwnPropNames) = Object\.\w+;"
)
#: A small one that the change leaves alone costs less to take for source than to look into.
_SMALL_BUNDLE, _LARGEST_BUNDLE = 50_000, 50_000_000


def says_generated(header: bytes) -> bool:
    """Whether the start of a file says that a program wrote it. Anyone can write so."""
    return bool(_FORBIDS_EDITS.search(header) or _NAMES_A_GENERATOR.search(header))


def is_minified(script: bytes, fewest_blocks: int = _FEWEST_PACKED_BLOCKS) -> bool:
    """Whether its code is packed into long lines. One such line among ordinary code is not enough."""
    packed = b"".join(line for line in script.split(b"\n") if len(line) > _LONG_LINE)
    blocks = sum(map(packed.count, (b"){", b"=>{")))
    return (
        blocks >= max(fewest_blocks, len(packed) // _BYTES_TO_A_BLOCK)
        and 4 * len(packed) > len(script)
        and blocks >= _PACKED_TO_ONE_LAID_OUT * len(_LAID_OUT_BLOCK.findall(script))
    )


def _is_built(script: bytes) -> bool:
    return bool(_BUNDLERS_PRELUDE.search(script[:_HEADER_BYTES])) or is_minified(script)


def _script(side: OwnCode, path: str, least: int = 0) -> bytes:
    """Empty for what is no JavaScript, or not of a bundle's size."""
    tree = side.tree
    with contextlib.suppress(MissingContent):
        if path.endswith("js") and tree.entries[path].is_file and least < tree.size(path) < _LARGEST_BUNDLE:
            return tree.read(path)
    return b""


class Roles(PathRoles):
    """One role for each path, which holds on both sides of a change."""

    def __init__(
        self, base: Tree, head: Tree | None = None, chosen: Mapping[Role, Sequence[str]] | None = None
    ) -> None:
        """`chosen` is the `roles` setting."""
        self._base = OwnCode(base)
        self._head = OwnCode(head) if head else self._base
        self._chosen = [(p, role) for role, patterns in (chosen or {}).items() for p in patterns]
        self._known: dict[str, FileRole] = {}

    def are_docs(self, paths: Iterable[str]) -> bool:
        return all(self.of(path) == "docs" for path in paths)

    def of(self, path: str) -> Role:
        return self.explain(path).role

    def explain(self, path: str) -> FileRole:
        if path not in self._known:
            self._known[path] = self._by_setting(path) or self._by_facts(path)
        return self._known[path]

    def is_collected(self, path: str) -> bool:
        runners = (side.layout.runner(path) for side in (self._base, self._head))
        return any(runner and runner.collects(path) for runner in runners)

    def seems_generated(self, path: str) -> bool:
        """Whether a file is generated, or its name or header hints so. A change cannot add the hint."""
        if (role := self.of(path)) == "generated" or self._by_setting(path):
            return role == "generated"
        headers = self._headers(path)
        mark, old = _GENERATED_PATH.search(path), self._base.tree.entries
        is_named_so = mark and (path in old or any(mark[0] in other for other in old))
        is_hinted = bool(is_named_so or (headers and all(map(says_generated, headers))))
        return is_hinted and self._attribute(path, "linguist-generated") is not False

    def _by_setting(self, path: str) -> FileRole | None:
        matches = (entry for entry in self._chosen if globs.matches(path, entry[:1]))
        pattern, role = max(matches, key=lambda entry: len(entry[0]), default=("", None))
        if role and not language_of(path) and role not in ("vendored", "fixture"):
            role = "fixture" if role in _TEST_CODE else super().of(posixpath.basename(path))
        return role and FileRole(role, f"`{pattern}` in the roles setting")

    def _by_facts(self, path: str) -> FileRole:
        found = self._base.by_folder(path)
        # Old test code stays so, or importing it would free it from the rules for tests.
        is_old_test = path in self._base.tree and found.role in (*_TEST_CODE, "fixture")
        if found.role != "source" and not is_old_test and self._is_changed(path):
            later = self._head.by_folder(path)
            found = later if later.role == "source" else found
        if found.role == "other" and self._attribute(path, "linguist-vendored"):
            return FileRole("vendored", ".gitattributes")
        if not language_of(path) or found.role == "fixture":
            return found
        if found.role != "vendored":
            found = self._by_tests_in_it(path, found)
        return found if found.role in _TEST_CODE else self._by_authorship(path, found)

    def _by_tests_in_it(self, path: str, found: FileRole) -> FileRole:
        first = self._base if path in self._base.tree else self._head
        if found.role == "test":
            is_sure = NAMED_FOR_TESTS.search(posixpath.dirname(path)) or _HOLDS_TESTS.search(first.text(path))
            return found if is_sure else first.as_part_of_the_program(path) or found
        if (runner := self._base.layout.runner(path)) is None:
            return found
        if runner.collects(path) and _HOLDS_TESTS.search(text := first.text(path)):
            is_mixed = runner.collects_every_file and b"" in _DEFINES_A_PROGRAM.findall(text)
            if found.role != "source" or not (is_mixed or first.as_part_of_the_program(path)):
                return FileRole("test", runner.file)
        elif found == ("source", "") and self._base.only_serves_tests(path, runner):
            is_imported = first.as_part_of_the_program(path)
            return found if is_imported else FileRole("test-support", f"`testpaths` in {runner.file}")
        return found

    def _by_authorship(self, path: str, found: FileRole) -> FileRole:
        is_vendored = self._attribute(path, "linguist-vendored")
        if is_vendored:
            return FileRole("vendored", ".gitattributes")
        if found.role == "vendored":
            return found if is_vendored is None else FileRole("source", ".gitattributes")
        if (is_generated := self._attribute(path, "linguist-generated")) is not None:
            return FileRole("generated", ".gitattributes") if is_generated else found
        if self._is_a_bundle(path):
            return FileRole("vendored", "its minified or bundled code")
        headers = self._headers(path)
        has_header = headers and all(map(_FORBIDS_EDITS.search, headers))
        return FileRole("generated", "its header") if has_header else found

    def _is_a_bundle(self, path: str) -> bool:
        """Whether a script is a build's output on the base, and still is unless it is deleted."""
        if not path.endswith("js"):
            return False
        if path not in self._base.tree:
            return path in self._head.tree and self._is_a_further_bundle(path)
        least = 0 if self._is_changed(path) else _SMALL_BUNDLE
        sides = (self._base, self._head) if self._is_changed(path) else (self._base,)
        return all(_is_built(_script(side, path, least)) for side in sides if path in side.tree)

    def _is_a_further_bundle(self, path: str) -> bool:
        """Whether a new script is minified throughout, beside an old bundle, and no source imports it."""
        script, folder = _script(self._head, path), posixpath.dirname(path)
        if not is_minified(script) or _LAID_OUT_BLOCK.search(script):
            return False
        beside = (old for old in self._base.tree.entries if posixpath.dirname(old) == folder)
        is_for_bundles = any(_is_built(_script(self._base, old)) for old in beside)
        return is_for_bundles and not self._head.is_imported(path)

    def _attribute(self, path: str, name: str) -> bool | None:
        """True if both sides set a git attribute, False if one unsets it, and else None."""
        before, after = (side.layout.attribute(path, name) for side in (self._base, self._head))
        return False if False in (before, after) else before and after

    def _is_changed(self, path: str) -> bool:
        return self._base.tree.entries.get(path) != self._head.tree.entries.get(path)

    def _headers(self, path: str) -> list[bytes]:
        """The start of a changed file on each side, if the base has it. Other files are not read."""
        sides = (self._base, self._head) if self._is_changed(path) and self._base.text(path).strip() else ()
        return [text[:_HEADER_BYTES] for side in sides if (text := side.text(path).strip())]
