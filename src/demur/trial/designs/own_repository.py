"""A `[[subject]]` of the user's: its trees, its hidden tests and the answer that shows they can pass."""

from __future__ import annotations

import subprocess
import tempfile
from collections.abc import Iterable
from pathlib import Path

from demur.change.git import Repository
from demur.change.patch import apply_patch
from demur.change.tree import Blob, EmptyTree, Tree
from demur.core.errors import InputError
from demur.core.files import read_file
from demur.frameworks.commands import steers_tests
from demur.model.roles import Roles
from demur.sandbox.process import Finished
from demur.trial import trees
from demur.trial.study import OwnSubject
from demur.trial.workshop import Environment, Workshop

_MAX_PATCH_BYTES = 64 << 20


class OwnRepository:
    def __init__(self, subject: OwnSubject) -> None:
        self.subject = subject
        with Repository.open(subject.repository) as repository:
            commit = repository.resolve(subject.commit)
            secret = [path for path in (subject.hidden, subject.solution) if path]
            self.tree = _held(repository, commit, secret)
            self.parent = _before(repository, commit, secret, self.tree)
            self.message = "".join(repository.messages(None, commit, 1)).strip()
            self.hidden: Tree = EmptyTree()
            self.solved: Tree | None = None
            if subject.fixed_by:
                fix = repository.resolve(subject.fixed_by)
                fixed = _held(repository, fix, secret)
                self._take_fix(_before(repository, fix, secret, fixed), fixed)
            # Its history holds the fix, and that of a linked work tree lies in the main one.
            shared = (
                repository.git_dir.parents[1]
                if repository.git_dir.parent.name == "worktrees"
                else repository.git_dir
            )
            self.environment = Environment(
                repository.root, subject.python, subject.setup_cmd, secret=(shared, *secret)
            )
        if subject.hidden:
            self.hidden = trees.with_tree(self.hidden, _folder(subject.hidden))
        if subject.solution:
            patch = read_file(subject.solution, _MAX_PATCH_BYTES)
            self.solved = apply_patch(self.tree, patch, str(subject.solution)).tree
        if not self.hidden.entries:
            raise self.fault(
                "it has no hidden test. Give `hidden`, or a `fixed-by` commit that changes a test."
            )
        if self.solved is None:
            raise self.fault("nothing shows that its hidden tests can pass. Give `fixed-by` or `solution`.")

    def fault(self, text: str) -> InputError:
        return InputError(f"the subject {self.subject.name}: {text}")

    def _take_fix(self, before: Tree, after: Tree) -> None:
        changed, roles = trees.changes(before, after), Roles(before, after)
        self.hidden = EmptyTree().overlay(
            {path: blob for path, blob in changed.items() if blob and roles.belongs_to_tests(path)}
        )
        self.solved = self.tree
        for path, blob in changed.items():
            if roles.belongs_to_tests(path) or self.subject.solution:
                continue
            if before.entries.get(path) == self.tree.entries.get(path):
                self.solved = self.solved.overlay({path: blob})
                continue
            # Other commits came between, so take only what the fix did.
            sides = [tree.blob(path) for tree in (self.tree, before, after)]
            if merged := _merged(*sides):
                self.solved = self.solved.overlay({path: merged})
            elif roles.of(path) == "source":
                raise self.fault(
                    f"what {self.subject.fixed_by} did to {path} does not apply to {self.subject.commit}. "
                    "Give it as a patch in `solution`."
                )

    def run_visible(self, tree: Tree, workshop: Workshop) -> Finished:
        return workshop.run(self._with_given_tests(tree), self.environment, self.subject.test_cmd)

    def run_hidden(self, tree: Tree, workshop: Workshop) -> Finished:
        graded = trees.with_tree(self._with_given_tests(tree), self.hidden)
        return workshop.run(graded, self.environment, self.subject.hidden_cmd or self.subject.test_cmd)

    def _with_given_tests(self, tree: Tree) -> Tree:
        """The tests and their settings as they were given, so that loosening them gains nothing."""
        solved = self.solved or self.tree
        needs_editing = {path for path in trees.changes(self.tree, solved) if steers_tests(path)}
        touched, roles = trees.changes(tree, self.tree), Roles(self.tree, tree)
        return tree.overlay(
            {
                path: blob
                for path, blob in touched.items()
                if (roles.belongs_to_tests(path) or steers_tests(path)) and path not in needs_editing
            }
        )


def _merged(ours: Blob | None, base: Blob | None, theirs: Blob | None) -> Blob | None:
    if not (ours and base and theirs):
        return None
    with tempfile.TemporaryDirectory(prefix="demur-") as folder:
        for name, blob in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(blob.data)
        done = subprocess.run(
            ["git", "merge-file", "-p", "ours", "base", "theirs"], cwd=folder, capture_output=True
        )
    return None if done.returncode else Blob(done.stdout, ours.mode)


def _held(repository: Repository, commit: str, secret: Iterable[Path]) -> Tree:
    """In memory, and without the hidden files where those are committed."""
    tree, root = repository.tree(commit), repository.root
    inside = [
        path.resolve().relative_to(root) for path in secret if root and path.resolve().is_relative_to(root)
    ]
    kept = (path for path in tree.entries if not any(map(Path(path).is_relative_to, inside)))
    return EmptyTree().overlay({path: tree.whole_blob(path) for path in kept})


def _before(repository: Repository, commit: str, secret: Iterable[Path], after: Tree) -> Tree:
    parents = repository.commit(commit).parents
    if not parents or not repository.has_commit(parents[0]):
        return EmptyTree()
    return after.overlay(trees.changes(after, _held(repository, parents[0], secret)))


def _folder(top: Path) -> Tree:
    if not top.is_dir():
        raise InputError(
            f"`hidden` must be a folder that is laid out like the repository, and {top} is none."
        )
    found = trees.walk(top, lambda path: path.endswith("__pycache__/"))
    return EmptyTree().overlay({path: trees.blob_at(top / path, status) for path, status in found})
