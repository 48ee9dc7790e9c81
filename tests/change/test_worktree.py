"""The work tree is what `git add -A` would stage, or a note says why not."""

import hashlib
import os
import shutil
import tracemalloc
from pathlib import Path

import pytest

from demur.change.git import Repository
from demur.change.intake import read_change
from support import Repo


def read(repo):
    with Repository.open(repo.path) as repository:
        change = read_change(repository, base="HEAD")
        files = {f.path: change.head.read(f.new_path) if f.new_path else None for f in change.files}
        return files, "\n".join(change.notes)


def assert_same_as_git(repo):
    with Repository.open(repo.path) as repository:
        ours = read_change(repository, base="HEAD").head
        contents = {path: ours.read(path) for path in ours.entries}
        repo.commit({})
        theirs = repository.tree("HEAD")
        assert contents == {path: theirs.read(path) for path in theirs.entries}
        assert ours.digest() == theirs.digest()


def test_every_kind_of_edit(repo):
    repo.commit(
        dict.fromkeys(
            ["edit", "gone", "mode", "to_dir", "to_link", "dir/a", "linked/a", "real/a", "cached"], "x\n"
        )
    )
    repo.write({"edit": "y\n", "gone": None, "to_dir": None, "to_link": None, "dir/a": None})
    (repo.path / "dir").rmdir()
    shutil.rmtree(repo.path / "linked")
    repo.write(
        {"to_dir/b": "b\n", "dir": "file\n", "empty.py": b"", '-a b\n"*.py': "odd\n", "intended": "i\n"}
    )
    repo.git("add", "--intent-to-add", "intended")
    repo.git("rm", "-q", "--cached", "cached")
    (repo.path / "mode").chmod(0o755)
    for name, target in {"to_link": "./edit/", "linked": "real", "dangling": "nowhere"}.items():
        (repo.path / name).symlink_to(target)
    assert_same_as_git(repo)


def test_a_name_that_is_not_utf8(repo):
    repo.commit({})
    try:
        repo.write({os.fsdecode(b"caf\xe9.py"): "x\n"})
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    assert_same_as_git(repo)


@pytest.mark.parametrize("autocrlf", ["false", "true", "input"])
@pytest.mark.parametrize(
    "attributes", ["", "text", "text=auto", "eol=crlf", "text=auto eol=lf", "-text", "ident"]
)
def test_line_ends(repo, autocrlf, attributes):
    repo.commit({"unix.txt": b"a\nb\n", "dos.txt": b"a\r\nb\r\n"})
    repo.git("config", "core.autocrlf", autocrlf)
    repo.git("config", "core.safecrlf", "false")
    repo.write(
        {".gitattributes": f"*.txt {attributes}\n", "unix.txt": b"a\r\nb\r\n", "dos.txt": b"a\r\nc\r\n"}
    )
    repo.write({"new.txt": b"$Id: 1 $\r\n", "binary.txt": b"\0\r\n", "lone.txt": b"a\rb\r\n"})
    assert_same_as_git(repo)


def test_working_tree_encoding(repo):
    repo.commit({".gitattributes": "*.ps1 working-tree-encoding=UTF-16\n"})
    repo.write({"a.ps1": "é\n".encode("utf-16")})
    assert_same_as_git(repo)


def test_a_file_system_without_modes_or_symlinks(repo):
    (repo.path / "link").symlink_to("a")
    repo.commit({"a": "a\n"})
    repo.git("config", "core.fileMode", "false")
    repo.git("config", "core.symlinks", "false")
    (repo.path / "link").unlink()
    repo.write({"link": b"a"})
    (repo.path / "a").chmod(0o755)
    assert read(repo) == ({}, "")


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_index_flags_hide_no_edit(repo, flag):
    repo.commit({"a.py": "a\n"})
    repo.git("update-index", flag, "a.py")
    repo.write({"a.py": "b\n"})
    files, notes = read(repo)
    assert files == {"a.py": b"b\n"}
    assert "a.py" in notes


def test_an_edit_that_keeps_size_and_time(repo):
    repo.commit({"a.py": "a\n"})
    repo.git("config", "core.trustctime", "false")
    before = (repo.path / "a.py").stat()
    repo.write({"a.py": "b\n"})
    os.utime(repo.path / "a.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read(repo)[0] == {"a.py": b"b\n"}


def test_untouched_files_are_not_opened(repo, monkeypatch):
    repo.write({"a.py": "a\n"})
    os.utime(repo.path / "a.py", (1, 1))
    repo.commit({})
    opened = []
    original = Path.read_bytes
    monkeypatch.setattr(Path, "read_bytes", lambda path: opened.append(path.name) or original(path))
    repo.write({"b.py": "b\n"})
    assert read(repo)[0] == {"b.py": b"b\n"}
    assert "b.py" in opened
    assert "a.py" not in opened


@pytest.mark.parametrize("index", ["--sparse-index", "--no-sparse-index"])
def test_files_outside_a_sparse_checkout_are_not_deleted(repo, index):
    repo.commit({"in/a.py": "a\n", "out/b.py": "b\n"})
    repo.git("sparse-checkout", "set", "--cone", index, "in")
    repo.write({"in/a.py": "A\n"})
    assert read(repo) == ({"in/a.py": b"A\n"}, "")


def test_submodules_and_nested_repositories_are_their_commit(repo):
    inner = Repo.create(repo.path / "inner")
    inner.commit({"a.py": "a\n"})
    repo.commit({})
    inner.commit({"a.py": "b\n"})
    Repo.create(repo.path / "nested").commit({"b.py": "b\n"})
    assert read(repo)[0].keys() == {"inner", "nested"}
    assert_same_as_git(repo)
    shutil.rmtree(inner.path)
    inner.path.mkdir()
    Repo.create(repo.path / "unborn")
    files, notes = read(repo)
    assert files == {}
    assert "no commit were left out: unborn" in notes


def test_a_pipe_is_never_opened(repo):
    repo.commit({"a.py": "a\n"})
    repo.write({"a.py": None})
    os.mkfifo(repo.path / "a.py")
    os.mkfifo(repo.path / "untracked")
    assert read(repo) == ({"a.py": None}, "pipes, sockets and devices were taken as deleted: a.py")


def test_unreadable_files_are_named(repo, monkeypatch):
    repo.commit({"a.py": "a\n"})
    repo.write({"a.py": "edited\n", "b.py": "b\n"})

    def refuse(path):  # permissions would not stop root
        raise PermissionError(path)

    monkeypatch.setattr(Path, "read_bytes", refuse)
    files, notes = read(repo)
    assert files == {}
    assert "staged: a.py" in notes
    assert "left out: b.py" in notes


def test_lfs_files_are_their_pointer_and_other_filters_are_named(repo):
    pointer = f"version https://git-lfs.github.com/spec/v1\noid sha256:{hashlib.sha256(b'big').hexdigest()}\nsize 3\n"
    repo.commit(
        {".gitattributes": "*.bin filter=lfs\n*.ipynb filter=strip\n", "a.bin": pointer, "b.bin": pointer}
    )
    repo.git("config", "filter.lfs.clean", "false")
    repo.git("config", "filter.strip.clean", "false")
    repo.write({"a.bin": b"big", "c.bin": b"big", "n.ipynb": b"{}"})
    files, notes = read(repo)
    assert files == {"c.bin": pointer.encode(), "n.ipynb": b"{}"}
    assert "'strip' was not run" in notes


def test_environments_that_nothing_ignores_are_left_out_unless_tracked(repo):
    repo.commit({"vendor/node_modules/a.js": "a\n"})
    repo.write(
        dict.fromkeys(["env/pyvenv.cfg", "env/lib/x.py", "node_modules/y/i.js", "p/__pycache__/a.pyc"], "x\n")
    )
    repo.write({"vendor/node_modules/b.js": "b\n"})
    files, notes = read(repo)
    assert list(files) == ["vendor/node_modules/b.js"]
    assert notes.endswith("left out: env/, node_modules/, p/__pycache__/")


def test_a_huge_file_is_hashed_and_searched_in_pieces(repo):
    repo.commit({})
    size = 40 * 2**20
    with (repo.path / "huge").open("wb") as file:
        file.seek(size - 3)
        file.write(b"needle")
    tracemalloc.start()
    try:
        with Repository.open(repo.path) as repository:
            head = read_change(repository).head
            assert (head.size("huge"), head.search(["needle"])) == (size + 3, ["huge"])
        assert tracemalloc.get_traced_memory()[1] < size / 4
    finally:
        tracemalloc.stop()
    assert head.entries["huge"].oid == repo.git("hash-object", "huge")
