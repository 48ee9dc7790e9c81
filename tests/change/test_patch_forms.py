"""However git's diff is saved, it gives the tree that git made it from."""

import random
import re
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur.change.git import Repository
from demur.change.patch import apply_patch
from demur.core.errors import InputError
from support import Repo


def output(repo, *arguments):
    return subprocess.check_output(["git", *arguments], cwd=repo.path)


def miscounted(patch, by):
    def header(match):
        old, new = (max(int(count or 1) + by, 0) for count in (match[2], match[4]))
        return b"@@ -%b,%d +%b,%d @@" % (match[1], old, match[3], new)

    return re.sub(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", header, patch)


def fenced(patch):
    """One fence a file, every other one indented."""
    text = b"Here is the change:\n\n"
    for number, part in enumerate(re.split(rb"(?m)^(?=diff --git )", patch)[1:]):
        margin = b"   " * (number % 2)
        text += b"- Step %d:\n\n" % number
        text += b"".join(margin + line + b"\n" for line in (b"```diff\n" + part + b"```").split(b"\n"))
    return text + b"\n- That is all.\n"


def without_ids(patch):
    return re.sub(rb"(?m)^index .*\n(?!GIT)", b"", patch)


#: How it was saved, and what the repair says.
SAVINGS = {
    "counts too small": (lambda patch: miscounted(patch, -1), "recounted"),
    "counts far too small": (lambda patch: miscounted(patch, -4), "recounted"),
    "counts too large": (lambda patch: miscounted(patch, 1), "recounted"),
    "counts far too large": (lambda patch: miscounted(patch, 30), "recounted"),
    "byte order mark": (lambda patch: b"\xef\xbb\xbf" + patch, "byte order mark"),
    "UTF-16": (lambda patch: patch.decode().encode("utf-16"), "UTF-16"),
    "UTF-16 without a mark": (lambda patch: patch.decode().encode("utf-16-be"), "UTF-16"),
    "PowerShell": (lambda patch: patch.decode().replace("\n", "\r\n").encode("utf-16"), "CRLF"),
    "CRLF": (lambda patch: patch.replace(b"\n", b"\r\n"), "CRLF"),
    "no final newline": (lambda patch: patch.rstrip(b"\n"), "final newline"),
    "stripped blank context": (lambda patch: re.sub(rb"(?m)^ $", b"", patch), "blank context"),
    "stripped and miscounted": (lambda patch: miscounted(re.sub(rb"(?m)^ $", b"", patch), -2), "recounted"),
    "fences": (fenced, "Markdown fence"),
    "quoted": (lambda patch: b"".join(b"> " + line + b"\n" for line in patch.split(b"\n")), "indentation"),
    "prose around": (lambda patch: b"Try this.\n\n" + patch + b"\nNotes:\n- it works\n", "passed over"),
}
GIT_OPTIONS = [
    ["diff"],
    ["diff", "-U0"],
    ["diff", "-U1", "--no-renames"],
    ["diff", "--no-prefix"],
    ["diff", "--color=always"],
    ["diff", "-C", "-C", "-B"],
    ["diff", "--src-prefix=i/", "--dst-prefix=w/"],
    ["diff", "--stat", "--summary", "-p"],
]
NUMBERS = "".join(f"line {number}\n" + "\n" * (number % 4 == 0) for number in range(40)).encode()


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """One commit with every kind of edit."""
    repo = Repo.create(tmp_path_factory.mktemp("sample") / "repo")
    noise = random.Random(0).randbytes(3000)
    (repo.path / "link").symlink_to("old")
    repo.commit(
        {
            "0 first.py": b"moved\nas it is\n",
            "a/edit.py": NUMBERS,
            "b/rename.py": NUMBERS.upper(),
            "blob.bin": b"\0" + noise,
            "dos.txt": b"one\r\ntwo\r\n",
            "gone.py": b"gone\n",
            "gone empty": b"",
            "mode.sh": b"true\n",
            "notes.md": b"```\ncode\n```\n-- \n-- a\n",
            "to_link": b"file\n",
            "unterminated": b"a\nb",
        }
    )
    repo.write(
        {
            "0 first.py": None,
            "b/rename.py": None,
            "gone.py": None,
            "gone empty": None,
            "link": None,
            "to_link": None,
        }
    )
    (repo.path / "link").symlink_to("new")
    (repo.path / "to_link").symlink_to("a")
    (repo.path / "mode.sh").chmod(0o755)
    repo.commit(
        {
            "0 moved.py": b"moved\nas it is\n",
            "a/copy.py": NUMBERS + b"copied\n",
            "a/edit.py": NUMBERS.replace(b"line 2\n", b"").replace(b"line 30\n", b"line 30\nadded\n"),
            "b/new.py": b"one\n\nthree\nfour\nfive\n",
            'b/é "q".py': NUMBERS.upper() + b"MORE\n",
            "blob.bin": b"\0" + noise[:1000] + b"edit" + noise[1000:],
            "dos.txt": b"one\r\nTWO\r\n",
            "new.bin": b"\0\1\2",
            "notes.md": b"```\nCODE\n```\n++ b\n",
            "unterminated": b"a\nc",
            "z.py": b"last\n",
        },
        "fix: café\n\n- one\n-two\n\n    diff --git a/quoted b/quoted\n",
    )
    with Repository.open(repo.path) as repository:
        yield repo, repository.tree("HEAD^"), repository.tree("HEAD")


def assert_applies(old, patch, new):
    applied = apply_patch(old, patch, "x.diff")
    assert {path: applied.tree.blob(path) for path in applied.tree.entries} == {
        path: new.blob(path) for path in new.entries
    }
    assert applied.tree.digest() == new.digest()
    assert not applied.already_applied
    return applied


@pytest.mark.parametrize("options", GIT_OPTIONS, ids=" ".join)
def test_gits_own_options(sample, options):
    repo, old, new = sample
    patch = output(repo, *options, "--binary", "HEAD^", "HEAD")
    assert_applies(old, patch, new)
    assert apply_patch(new, patch, "x.diff").already_applied


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("saving", SAVINGS)
def test_each_manner_of_saving_is_mended_and_reported(sample, saving, has_ids):
    repo, old, new = sample
    save, repair = SAVINGS[saving]
    patch = output(repo, "diff", "--binary", "HEAD^", "HEAD")
    assert assert_applies(old, patch, new).repairs == []
    assert repair in "\n".join(
        assert_applies(old, save(patch if has_ids else without_ids(patch)), new).repairs
    )


@pytest.mark.parametrize(
    "command",
    [
        ["format-patch", "-1", "--stdout"],
        ["format-patch", "-1", "--stdout", "--attach"],
        ["show", "--binary"],
    ],
)
def test_a_commit_brings_its_message(sample, command):
    repo, old, new = sample
    (message,) = assert_applies(old, output(repo, *command), new).messages
    assert message.startswith("fix: café\n")


def test_a_binary_file_needs_its_content(sample):
    repo, old, _ = sample
    with pytest.raises(InputError, match=r"blob\.bin is not in the patch.*--binary"):
        apply_patch(old, output(repo, "diff", "HEAD^", "HEAD"), "x.diff")


def test_a_series(repo):
    repo.commit({"a.py": "one\n"})
    repo.commit({"a.py": "two\n", "b.py": "new\n"}, "Second")
    repo.commit({"a.py": "three\n", "b.py": None, "c.py": "new\n"}, "Third")
    series = output(repo, "format-patch", "-2", "--stdout")
    with Repository.open(repo.path) as repository:
        assert assert_applies(repository.tree("HEAD~2"), series, repository.tree("HEAD")).messages == [
            "Second",
            "Third",
        ]
        assert apply_patch(repository.tree("HEAD"), series, "x").already_applied
        with pytest.raises(InputError, match="partly applied"):
            apply_patch(repository.tree("HEAD^"), series, "x")


def test_a_submodule_moves_to_another_commit(repo):
    for digit in "12":
        repo.git("update-index", "--add", "--cacheinfo", f"160000,{digit * 40},lib")
        repo.git("commit", "-qm", "Move")
    with Repository.open(repo.path) as repository:
        assert_applies(
            repository.tree("HEAD^"), output(repo, "diff", "HEAD^", "HEAD"), repository.tree("HEAD")
        )


LINES = st.sampled_from(
    [
        "",
        "",
        "a",
        "b",
        "c",
        "    d",
        " - e",
        "- f",
        "-- g",
        "++ h",
        "-",
        "@@ i",
        "```",
        "é",
        "j ",
        "\\ k",
        "diff l",
    ]
)
TEXTS = st.tuples(st.lists(LINES, max_size=25), st.sampled_from(["\n", "\n", "\r\n"]), st.booleans())
NAMES = st.sampled_from(["x.py", "a/x.py", "b/x.py", "with space.py", "ü.py", "deep/er/y.py"])


@st.composite
def tree_pairs(draw):
    old, new = {}, {}
    for name, (lines, end, is_terminated) in draw(
        st.dictionaries(NAMES, TEXTS, min_size=1, max_size=4)
    ).items():
        edited = list(lines)
        for at, removed, added in draw(
            st.lists(
                st.tuples(st.integers(0, 25), st.integers(0, 2), st.lists(LINES, max_size=2)), max_size=3
            )
        ):
            edited[at : at + removed] = added
        fate = draw(st.sampled_from(["edit", "edit", "edit", "add", "delete", "move"]))
        if fate != "add":
            old[name] = (end.join(lines) + end * is_terminated).encode()
        if fate != "delete":
            new[name + ".moved" * (fate == "move")] = (end.join(edited) + end * draw(st.booleans())).encode()
    return old, new


@settings(max_examples=50)
@given(tree_pairs(), st.sampled_from(GIT_OPTIONS))
def test_random_changes(tmp_path_factory, trees, options):
    before, after = trees
    repo = Repo.create(tmp_path_factory.mktemp("random") / "repo")
    repo.commit(before)
    repo.commit({**dict.fromkeys(before), **after})
    patch = output(repo, "diff", "HEAD^", "HEAD")
    with Repository.open(repo.path) as repository:
        old, new = repository.tree("HEAD^"), repository.tree("HEAD")
        assert_applies(old, output(repo, *options, "HEAD^", "HEAD"), new)
        if patch:
            assert apply_patch(new, patch, "x").already_applied
            for save, _ in SAVINGS.values():
                assert_applies(old, save(patch), new)
                assert_applies(old, save(without_ids(patch)), new)
