"""Patches that git did not write, and patches to refuse."""

import base64
import difflib
import quopri
import subprocess
import zlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from demur.change.model import MAX_PATCH_BYTES
from demur.change.patch import apply_patch
from demur.change.tree import SYMLINK, Blob, tree_of
from demur.core.errors import InputError
from support import Repo

CART = "def add():\n    return 0\n\n\ndef remove():\n    return 0\n"
FILES = {"shop/cart.py": CART, "dos.py": "a\r\nb\r\n", "old.py": "old\n"}
BASE = tree_of(FILES).overlay({"link": Blob(b"shop", SYMLINK)})
FIXED = {"shop/cart.py": CART[:-2] + "1\n"}
HEADER = "--- a/shop/cart.py\n+++ b/shop/cart.py\n"
EDIT = "-    return 0\n+    return 1\n"
CLEAN = f"{HEADER}@@ -5,2 +5,2 @@\n def remove():\n{EDIT}"
BLOCK = "<<<<<<< SEARCH\ndef remove():\n    return 0\n=======\ndef remove():\n    return 1\n>>>>>>> REPLACE\n"
MAIL = "From: A <a@example.invalid>\nSubject: [PATCH] Fix\nContent-Transfer-Encoding: "


def changes(patch, tree=BASE, **options):
    new = apply_patch(tree, patch.encode() if isinstance(patch, str) else patch, "x.diff", **options).tree
    return {
        path: new.read(path).decode() if path in new else None
        for path in {*tree.entries, *new.entries}
        if tree.entries.get(path) != new.entries.get(path)
    }


def creating(path):
    return f"--- /dev/null\n+++ {path}\n@@ -0,0 +1 @@\n+new\n"


def envelope(body):
    return f"*** Begin Patch\n{body}*** End Patch\n"


FIXES = {
    "clean": CLEAN,
    "offset": CLEAN.replace("-5,2 +5,2", "-50,2 +50,2"),
    "bare @@": f"{HEADER}@@\n def remove():\n{EDIT}",
    "@@ with dots": f"{HEADER}@@ ... @@\n def remove():\n{EDIT}",
    "@@ with a heading": f"{HEADER}@@ def remove():\n{EDIT}",
    "context without its space": CLEAN.replace(" def remove", "def remove"),
    "trailing space": CLEAN.replace("remove():", "remove():  "),
    "no prefix": CLEAN.replace("a/", "").replace("b/", ""),
    "backup copy": CLEAN.replace("a/shop/cart.py", "shop/cart.py.orig").replace("b/", ""),
    "two checkouts": CLEAN.replace("a/", "old/project/").replace("b/", "new/project/"),
    "invented ids": f"diff --git a/shop/cart.py b/shop/cart.py\nindex 1234567..89abcde 100644\n{CLEAN}",
    "other fences": f"Run:\n```sh\n-x\n```\n~~~\n{CLEAN}~~~\n+1 from me\n",
    "too large a count before prose": CLEAN.replace("-5,2 +5,2", "-5,4 +5,4") + "\nDone.\n",
    "a line of spaces at the end": CLEAN.replace("-5,2", "-4,2") + "   \n",
    "CR": CLEAN.replace("\n", "\r"),
    "envelope": envelope(f"*** Update File: shop/cart.py\n@@ def remove():\n{EDIT}"),
    "envelope at the end": envelope(f"*** Update File: shop/cart.py\n{EDIT}*** End of File\n"),
    "envelope in a shell command": "apply_patch <<'EOF'\n"
    + envelope(f"*** Update File: shop/cart.py\n@@\n def remove():\n{EDIT}")
    + "EOF\n",
    "block": f"shop/cart.py\n{BLOCK}",
    "block named before its fence": f"Fix it.\n\n**shop/cart.py**\n```python\n{BLOCK}```\n",
    "block named in its fence": f"```python\nshop/cart.py\n{BLOCK}```\n",
    "block named in prose": f"In `shop/cart.py`, change this:\n\n{BLOCK}",
    "block with CRLF": f"shop/cart.py\n{BLOCK}".replace("\n", "\r\n"),
    "quoted-printable mail": f"{MAIL}quoted-printable\n\n"
    + quopri.encodestring(f"---\n{CLEAN}".encode(), quotetabs=True).decode(),
    "base64 mail": f"{MAIL}base64\n\n" + base64.encodebytes(f"---\n{CLEAN}".encode()).decode(),
}


@pytest.mark.parametrize("form", FIXES)
def test_each_form_gives_the_same_tree_and_tells_its_repairs(form):
    assert changes(FIXES[form]) == FIXED
    assert bool(apply_patch(BASE, FIXES[form].encode(), "x").repairs) == (
        form not in ("clean", "backup copy", "invented ids")
    )


@pytest.mark.parametrize("form", ["clean", "offset", "bare @@", "block"])
def test_each_form_is_known_when_it_is_already_applied(form):
    tree = tree_of(FIXED)
    applied = apply_patch(tree, FIXES[form].encode(), "x")
    assert (applied.already_applied, applied.tree) == (True, tree)


@pytest.mark.parametrize(
    ("before", "hunk", "after"),
    [
        ("a\nb\n", "@@ -1,2 +1,3 @@\n a\n b\n+c\n", "a\nb\nc\n"),
        ("a\nb\n", "@@ -1,2 +1,3 @@\n+c\n a\n b\n", "c\na\nb\n"),
        ("a\nb\nc\n", "@@ -1,3 +1,2 @@\n a\n b\n-c\n", "a\nb\n"),
        ("a\nb\nc\n", "@@ -1,3 +1,2 @@\n-a\n b\n c\n", "b\nc\n"),
        ("a\nb\n", "@@ -1,0 +2 @@\n+c\n", "a\nc\nb\n"),
        ("a\nb\n", "@@\n b\n+c\n", "a\nb\nc\n"),
        ("a", "@@ -1 +1 @@\n-a\n\\ No newline at end of file\n+a\n", "a\n"),
    ],
)
def test_a_hunk_whose_context_outlives_it_is_not_applied_twice(before, hunk, after):
    patch = f"--- a/f\n+++ b/f\n{hunk}"
    assert changes(patch, tree_of({"f": before})) == {"f": after}
    assert apply_patch(tree_of({"f": after}), patch.encode(), "x").already_applied


@pytest.mark.parametrize(
    ("patch", "expected"),
    [
        ("", {}),
        ("\ufeff \r\n\n", {}),
        ("--- a/dos.py\n+++ b/dos.py\n@@ -1,2 +1,2 @@\n a\n-b\n+c\n", {"dos.py": "a\r\nc\r\n"}),
        ("--- a/dos.py\r\n+++ b/dos.py\r\n@@ -1,0 +2 @@\r\n+c\r\n", {"dos.py": "a\r\nc\r\nb\r\n"}),
        ("--- a/old.py\n+++ b/old.py\n@@ -1 +1 @@\n-old\r\n+new\r\n", {"old.py": "new\n"}),
        (creating("b/new.py"), {"new.py": "new\n"}),
        (creating("pkg/new.py") + "\n+more\n", {"pkg/new.py": "new\n\nmore\n"}),
        (creating("b/new.py") + "+\x1b[31m\n", {"new.py": "new\n\x1b[31m\n"}),
        (
            f"{HEADER}@@ -5,2 +5,2 @@\n def remove():\n{EDIT}@@ -1 +1 @@\n-def add():\n+def put():\n",
            {"shop/cart.py": FIXED["shop/cart.py"].replace("add", "put")},
        ),
        (
            envelope(
                "*** Add File: n.py\n+new\n*** Delete File: old.py\n*** Update File: dos.py\n*** Move to: d.py\n@@\n-a\n+c\n"
            ),
            {"n.py": "new\n", "old.py": None, "dos.py": None, "d.py": "c\r\nb\r\n"},
        ),
        (
            "new.py\n<<<<<<< SEARCH\n=======\none\n>>>>>>> REPLACE\n\n<<<<<<< SEARCH\none\n=======\ntwo\n>>>>>>> REPLACE\n",
            {"new.py": "two\n"},
        ),
        (
            "".join(
                f"diff --git a/{a} b/{b}\nrename from {a}\nrename to {b}\n"
                for a, b in [("dos.py", "old.py"), ("old.py", "dos.py")]
            ),
            {"dos.py": "old\n", "old.py": "a\r\nb\r\n"},
        ),
    ],
)
def test_edits(patch, expected):
    assert changes(patch) == expected


def test_paths_from_a_subdirectory():
    relative = CLEAN.replace("shop/", "")
    assert changes(CLEAN + creating("b/top.py"), prefix="shop/") == FIXED | {"top.py": "new\n"}
    assert changes(relative + creating("b/new.py"), prefix="shop/") == FIXED | {"shop/new.py": "new\n"}
    with pytest.raises(InputError, match="run demur in shop/"):
        changes(relative)
    with pytest.raises(InputError, match=r"ambiguous whether this edits cart\.py or shop/cart\.py"):
        changes(relative, tree_of({"cart.py": CART, "shop/cart.py": CART}), prefix="shop/")


@pytest.mark.parametrize("command", [["diff", "-ruN"], ["diff", "-ru"], ["git", "diff", "--no-index"]])
def test_two_folders(tmp_path, command):
    def compare():
        return subprocess.run([*command, "v1", "v2"], cwd=tmp_path, capture_output=True).stdout

    Repo(tmp_path / "v1").write({name: text.encode() for name, text in FILES.items()})
    Repo(tmp_path / "v2").write(FIXED | {"dos.py": b"a\r\nb\r\n"})
    assert changes(compare()) == FIXED | {"old.py": None}
    Repo(tmp_path / "v2").write({"pkg/new file.py": "new\n"})
    if command[-1] == "-ru":
        with pytest.raises(InputError, match=r"v2/pkg is not in the patch.*diff -ruN"):
            changes(compare())
    else:
        assert changes(compare()) == FIXED | {"old.py": None, "pkg/new file.py": "new\n"}


def binary(size, data):
    packed = zlib.compress(data)
    line = chr(ord("A") + len(packed) - 1) + base64.b85encode(packed, pad=True).decode()
    return f"diff --git a/n b/n\nnew file mode 100644\nindex 0000000..1234567\nGIT binary patch\nliteral {size}\n{line}\n"


@pytest.mark.parametrize(
    ("patch", "line", "reason"),
    [
        ("I fixed it.\n", 1, "holds no diff"),
        (
            CLEAN.replace("return 0", "return 7"),
            3,
            "does not apply to shop/cart.py, which has no line '    return 7'",
        ),
        (CLEAN.replace("cart", "absent"), 1, "shop/absent.py, as the base has no such file"),
        (f"{HEADER}@@\n{EDIT}", 3, "ambiguous: it fits shop/cart.py at lines 2, 6"),
        (f"{HEADER}@@ -4 +4 @@\n{EDIT}", 3, "ambiguous"),
        (f"{HEADER}@@\n+x\n", 3, "ambiguous"),
        (f"{HEADER}@@ -1,2 +1 @@\n def add():\n-    return 9\n", 3, "does not apply"),
        (f"{CLEAN}@@ -6 +6 @@\n-    return 0\n+    return 2\n", 7, "overlaps"),
        (f"{CLEAN}@@ -1 +1 @@\n-def put():\n+def add():\n", 7, "partly applied"),
        (CLEAN + "--- /dev/null\n+++ b/old.py\n@@ -0,0 +1 @@\n+old\n", 7, "partly applied"),
        (f"{CLEAN}...\n+lost\n", 8, "in no hunk"),
        (f"```diff\n{CLEAN}```\n```diff\n+lost\n```\n", 10, "in no hunk"),
        (f"@@ -1 +1 @@\n{EDIT}", 1, "no file header"),
        (HEADER, 1, "no hunk follows"),
        ("diff --git a/old.py b/old.py\nindex 1234567..89abcde 100644\n", 1, "no hunk follows"),
        (
            "diff --git a/old.py b/old.py\nindex 3367afd..89abcde\n--- a/old.py\n+++ b/old.py\n@@ -1 +1,3 @@\n-old\n+new\n",
            5,
            "cut short",
        ),
        (
            "diff --git a/n b/n\nnew file mode 100644\nindex 0000000..5f0c2be\n@@ -0,0 +1,3 @@\n+new\n",
            4,
            "cut short",
        ),
        (f"diff --git a/old.py b/old.py\n{CLEAN}", 2, "another file"),
        (f"{HEADER}@@ -1 +1 @@\n [-a-]{{+b+}}\n", 3, "no line that starts with"),
        (creating("b/old.py"), 1, "already exists"),
        ("--- a/dos.py\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", 1, "lines that the patch does not show"),
        ("diff --cc old.py\n", 1, "combined diff"),
        ("1c1\n< a\n---\n> b\n", 1, "not a unified diff"),
        (f"{CLEAN}Binary files a/x and b/x differ\n", 7, "not in the patch"),
        (f"*** Begin Patch\n*** Update File: shop/cart.py\n{EDIT}", 4, "cut short"),
        (BLOCK, 1, "names no file"),
        ("old.py\n<<<<<<< SEARCH\nold\n=======\nnew\n", 2, "no `>>>>>>> REPLACE`"),
        ("old.py\n<<<<<<< SEARCH\nold\n=======\na\n=======\nb\n>>>>>>> REPLACE\n", 2, "exactly one"),
        (binary(1, b"x"), 1, "damaged"),
        (binary(10**12, b"x"), 5, "unpack to over"),
        (creating("/srv/new.py"), 1, "is absolute"),
        (creating("C:/new.py"), 1, "is absolute"),
        (creating("b/../new.py"), 1, "holds `..`"),
        (creating('"b/\\056\\056/new.py"'), 1, "holds `..`"),
        (creating("b/.git/config"), 1, "inside .git"),
        (creating("b/sub/.GIT/config"), 1, "inside .git"),
        (creating("b/" + "x" * 300), 1, "too long"),
        (envelope("*** Update File: old.py\n*** Move to: ../new.py\n"), 2, "holds `..`"),
        (creating("b/link/new.py"), 1, "passes through the symlink link"),
        (CLEAN.replace("shop", "link"), 1, "passes through the symlink link"),
        (
            "diff --git a/l b/l\nnew file mode 120000\n" + creating("b/l") + creating("b/l/x"),
            7,
            "passes through the symlink l",
        ),
        (creating("b/old.py/x"), 1, "passes through the file old.py"),
        (creating("b/shop"), 1, "is a folder"),
    ],
)
def test_refusals_name_the_line(patch, line, reason):
    with pytest.raises(InputError) as raised:
        changes(patch)
    assert str(raised.value).startswith(f"x.diff:{line}: ")
    assert reason in str(raised.value)


def test_size_limits():
    for patch in (bytes(MAX_PATCH_BYTES + 1), b"\n" * 1_000_001):
        with pytest.raises(InputError, match="too large"):
            changes(patch)


@settings(max_examples=400)
@given(st.sampled_from([*FIXES.values(), binary(1, b"x")]), st.data())
def test_a_damaged_patch_is_read_or_refused_and_never_crashes(patch, data):
    start = data.draw(st.integers(0, len(patch)))
    end = start + data.draw(st.integers(0, 40))
    filler = data.draw(
        st.sampled_from(["", "\n", "\n\\", '"', " ", "\n@@\n", "\n```\n", "\0", "/", *FIXES.values()])
    )
    try:
        outcome = set(changes(patch[:start] + filler + patch[end:]))
    except InputError as error:
        assert str(error).startswith("x.diff:")
    else:
        assert all(part not in ("", ".", "..") for path in outcome for part in path.split("/"))


@pytest.mark.parametrize("ending", ["\n", ""])
def test_a_patch_without_ids_is_refused_wherever_its_hunk_is_cut_off(ending):
    old = [f"line {number}\n" for number in range(30)]
    new = [*old[:10], "one\n", "two\n", *old[11:16], "three\n", *old[16:]]
    lines = list(difflib.unified_diff(old, new, "a/rows.txt", "b/rows.txt"))
    tree = tree_of({"rows.txt": "".join(old)})
    assert changes("".join(lines), tree) == {"rows.txt": "".join(new)}
    for kept in range(lines.index("-line 10\n") + 1, len(lines)):
        with pytest.raises(InputError, match="cut short"):
            changes("".join(lines[:kept])[:-1] + ending, tree)


def test_a_new_file_is_cut_off_where_the_other_hunks_count_right():
    short = creating("b/new.py").replace("+1 @@", "+1,3 @@")
    assert changes(short) == {"new.py": "new\n"}
    for patch in (CLEAN + short, short[:-2]):
        with pytest.raises(InputError, match="cut short"):
            changes(patch)
