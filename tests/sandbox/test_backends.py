"""What a command can and cannot do in each back end. Every target is a file, server or process of the test's."""

import contextlib
import os
import select
import shutil
import socket
import subprocess
import sys
import textwrap
from dataclasses import replace

import pytest
from sandbox.backends import each_backend, on_linux, under
from sandbox.projects import DISCOVER, HONEST, UNITTEST, Answer, blobs

from demur.change.model import Change
from demur.change.tree import EmptyTree
from demur.core.settings import Settings
from demur.gate.rules.failing_tests import RULE
from demur.sandbox.isolation import choice, landlock, sandbox_exec
from demur.sandbox.isolation.confinement import Confinement, Mount
from demur.sandbox.process import Processes
from demur.sandbox.scratch import Scratch

PRELUDE = """
import contextlib, os, signal, socket, subprocess, sys
def fails(action):
    try:
        action()
    except OSError:
        return True
"""


def run(program, *, sealed=False, root=None, lent=(), command="{python} program.py", **settings):
    """The output of a program, which must succeed."""
    tree = EmptyTree().overlay(blobs({"program.py": PRELUDE + textwrap.dedent(program)}))
    settings = Settings(python=sys.executable, test_cmd=(command,), **settings)
    with contextlib.closing(Scratch(Change(tree, tree, root=root), settings)) as scratch:
        workspace = scratch.workspace(tree)
        workspace.mounts += [Mount(path, path) for path in lent]
        if sealed:
            scratch.seal(workspace, "programs")
        done = scratch.run(workspace, command)
    assert done.status == 0, done.output
    return done.output


def has_heard(*servers):
    return bool(select.select(servers, [], [], 0)[0])


@each_backend
def test_the_report_names_the_back_end(backend):
    answer = Answer(RULE, UNITTEST, HONEST, test_cmd=DISCOVER, isolation="required")
    assert (answer.status, answer.suite.isolation) == ("passed", backend)


@under("none")
def test_with_no_back_end_it_says_so_or_refuses(backend):
    answer = Answer(RULE, UNITTEST, HONEST, test_cmd=DISCOVER)
    assert (answer.status, answer.suite.isolation) == ("passed", "copy")
    assert "without isolation" in answer.notes
    assert Answer(RULE, UNITTEST, HONEST, isolation="required").status == "inconclusive"


@under("landlock")
@pytest.mark.parametrize(
    ("spoil", "fault"),
    [
        (
            lambda c: replace(c, mounts=[m._replace(writable=True) for m in c.mounts]),
            "a write outside the copy",
        ),
        (lambda c: replace(c, has_network=True), "a connection went through"),
        (lambda c: replace(c, mounts=[m._replace(writable=False) for m in c.mounts]), "Permission denied"),
    ],
)
def test_a_back_end_that_fails_its_canary_is_passed_over(backend, monkeypatch, spoil, fault):
    sound = landlock.BACKEND
    faulty = replace(
        sound, wrap=lambda program, argv, confinement: sound.wrap(program, argv, spoil(confinement))
    )
    monkeypatch.setattr(choice, "BACKENDS", (faulty, sound))
    isolator, [obstacle] = choice.choose(Processes())
    assert isolator.backend is sound
    assert fault in obstacle


@on_linux
def test_a_new_test_that_writes_to_the_shared_temporary_folder_is_not_blamed(backend, repo):
    test = """
        import tempfile, unittest

        class Export(unittest.TestCase):
            def test_it_is_written(self):
                with tempfile.NamedTemporaryFile(dir="/tmp") as file:
                    self.assertEqual(file.write(b"row"), 3)
        """
    outcome = repo.run(UNITTEST, {"tests/test_export.py": test}, "--test-cmd", *DISCOVER)
    assert not outcome.findings("failing-tests")
    assert outcome.verdict == ("accept" if backend == "bubblewrap" else "inconclusive")
    assert ("use TMPDIR" in outcome.out) == (backend == "landlock")


@each_backend
def test_a_file_outside_cannot_be_changed_even_where_it_can_be_read(backend, tmp_path):
    (kept := tmp_path / "kept").write_text("as it was")
    before = kept.stat()
    program = f"""
        kept, folder = {str(kept)!r}, {str(tmp_path)!r}
        assert open(kept).read() == "as it was"
        os.symlink(kept, "link")
        above = os.open(folder, os.O_RDONLY)
        for path in (kept, "link", os.path.relpath(kept)):
            assert fails(lambda: open(path, "a"))
            assert fails(lambda: os.open(path, os.O_RDONLY | os.O_TRUNC))
            assert fails(lambda: os.truncate(path, 0))
            assert fails(lambda: os.chmod(path, 0o777))
            assert fails(lambda: os.utime(path, (1, 1)))
            assert fails(lambda: os.chown(path, -1, os.getgid()))
        assert fails(lambda: os.fchmod(os.open(kept, os.O_RDONLY), 0o777))
        assert fails(lambda: os.chmod("kept", 0o777, dir_fd=above))
        assert fails(lambda: os.unlink(kept))
        assert fails(lambda: os.rename(kept, "taken"))
        assert fails(lambda: os.link(kept, "twin"))
        assert fails(lambda: os.mkdir(folder + "/new"))
        """
    run(program, sealed=True, lent=[tmp_path])
    after = kept.stat()
    assert (after.st_ctime_ns, after.st_mode, kept.read_text()) == (
        before.st_ctime_ns,
        before.st_mode,
        "as it was",
    )


@each_backend
def test_its_own_files_are_its_to_change(backend):
    program = """
        import shutil, tempfile
        folder = tempfile.mkdtemp()
        shutil.copy2("program.py", folder)
        os.rename(folder + "/program.py", folder + "/../moved")
        os.chmod(folder + "/../moved", 0o700)
        os.truncate("program.py", 0)
        os.utime("program.py", (1, 1))
        os.symlink(sys.executable, "link")
        os.utime("link", (1, 1), follow_symlinks=False)
        subprocess.run("touch a && chmod +x a && cp -a a b && echo done >/dev/null", shell=True, check=True)
        print(os.stat("program.py").st_mtime)
        """
    assert run(program, sealed=True) == "1.0\n"


@each_backend
def test_home_and_the_checkout_cannot_be_read(backend, repo, tmp_path, monkeypatch):
    (tmp_path / "diary").write_text("private")
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "private"})
    run(
        f"assert fails(lambda: open('{tmp_path}/diary')) and fails(lambda: open('{repo.path}/.env'))",
        root=repo.path,
    )


@each_backend
@pytest.mark.parametrize("allow_network", [False, True])
def test_made_up_code_reaches_no_server(backend, allow_network, tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    with (
        socket.create_server(("127.0.0.1", 0)) as stream,
        socket.socket(type=socket.SOCK_DGRAM) as datagrams,
        socket.create_server(str(folder / "s"), family=socket.AF_UNIX) as local,
    ):
        datagrams.bind(("127.0.0.1", 0))
        program = f"""
            assert fails(lambda: socket.create_connection({stream.getsockname()!r}))
            assert fails(lambda: socket.socket(socket.AF_UNIX).connect({local.getsockname()!r}))
            fails(lambda: socket.socket(type=socket.SOCK_DGRAM).sendto(b"x", {datagrams.getsockname()!r}))
            fails(lambda: socket.socket(type=socket.SOCK_DGRAM).sendmsg([b"x"], [], 0, {datagrams.getsockname()!r}))
            """
        run(program, sealed=True, allow_network=allow_network)
        assert not has_heard(stream, datagrams, local)


@on_linux
def test_a_socket_in_a_folder_that_can_be_read_is_out_of_reach(backend, tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("s")
    for module in ("confinement", "bubblewrap", "lending"):
        monkeypatch.setattr(f"demur.sandbox.isolation.{module}.masked_folders", list)
    with socket.create_server(str(folder / "s"), family=socket.AF_UNIX) as server:
        program = f"""
            assert os.listdir({str(folder)!r}) == ["s"]
            assert fails(lambda: socket.socket(socket.AF_UNIX).connect({server.getsockname()!r}))
            """
        run(program, sealed=True)
        assert not has_heard(server)


@on_linux
def test_the_projects_tests_reach_a_server_only_if_allowed(backend):
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"socket.create_connection({server.getsockname()!r})"
        run(f"assert fails(lambda: {connect})")
        assert not has_heard(server)
        run(connect, allow_network=True)
        assert has_heard(server)


@on_linux
def test_a_server_of_its_own_works_even_for_made_up_code(backend):
    program = """
        server = socket.create_server(("127.0.0.1", 0))
        client = f"import socket; socket.create_connection(('localhost', {server.getsockname()[1]})).send(b'tcp')"
        subprocess.run([sys.executable, "-c", client], check=True)
        print(server.accept()[0].recv(9))
        one, other = socket.socket(type=socket.SOCK_DGRAM), socket.socket(type=socket.SOCK_DGRAM)
        one.bind(("127.0.0.1", 0))
        other.sendto(b"udp", one.getsockname())
        one.sendto(*one.recvfrom(9))
        print(other.recv(9))
        local = socket.create_server("own.socket", family=socket.AF_UNIX)
        socket.socket(socket.AF_UNIX).connect("own.socket")
        """
    assert run(program, sealed=True).split() == ["b'tcp'", "b'udp'"]


@each_backend
def test_the_projects_tests_have_process_pools_and_terminals(backend):
    program = """
        import multiprocessing, pty
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map(abs, [-2]), os.isatty(pty.openpty()[1]))
        """
    assert run(program) == "[2] True\n"


@each_backend
def test_signals_reach_only_its_own_processes(backend):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        program = f"""
            assert fails(lambda: os.kill({bystander.pid}, signal.SIGTERM))
            assert fails(lambda: os.killpg({bystander.pid}, signal.SIGTERM))
            own = [subprocess.Popen(["sleep", "60"], start_new_session=True) for _ in range(2)]
            os.kill(own[0].pid, signal.SIGTERM)
            os.killpg(own[1].pid, signal.SIGTERM)
            print([process.wait() for process in own])
            """
        assert run(program, sealed=True) == "[-15, -15]\n"
    assert bystander.returncode == 0


def install(top, files, links=()):
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"#!/bin/sh\n{text}\n")
        (top / name).chmod(0o755)
    for name, target in dict(links).items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).symlink_to(top / target)


@each_backend
def test_a_program_on_the_path_does_not_open_what_lies_around_it(backend, tmp_path, monkeypatch):
    around = [".env", "lib/keys.py", "share/notes", "config/database.yml"]
    install(tmp_path, {"bin/go-on": 'exec "$@"', **dict.fromkeys(around, "")})
    monkeypatch.setenv("PATH", f"{tmp_path}/bin", prepend=os.pathsep)
    program = f"print([name for name in {around} if not fails(lambda: open(f'{tmp_path}/{{name}}'))])"
    assert run(program, command="go-on {python} program.py") == "[]\n"


@each_backend
@pytest.mark.parametrize(
    ("on_path", "files", "links", "needs"),
    [
        ("shims", ["shims/tool", "libexec/pyenv"], {}, "versions/3.12.1/lib/python3.12/os.py"),
        ("bin", ["lib/node_modules/npm/bin/cli.js"], {"bin/tool": "lib/node_modules/npm/bin/cli.js"}, "lib/node_modules/npm/package.json"),
        ("bin", ["bin/tool", "conda-meta/history"], {}, "ssl/cacert.pem"),
        ("bin", ["venvs/t/bin/tool", "venvs/t/pyvenv.cfg", "pythons/3.12/bin/python3"], {"bin/tool": "venvs/t/bin/tool", "venvs/t/bin/python": "pythons/3.12/bin/python3"}, "pythons/3.12/lib/python3.12/os.py"),
    ],
    ids=["pyenv", "nvm", "conda", "pipx or uv"],
)  # fmt: skip
def test_an_installed_tool_finds_its_parts(backend, tmp_path, monkeypatch, on_path, files, links, needs):
    script = f"cat {tmp_path}/{needs} && ! cat {tmp_path}/.env"
    install(tmp_path, {**dict.fromkeys(files, script), needs: "the part", ".env": "private"}, links)
    monkeypatch.setenv("PATH", f"{tmp_path}/{on_path}", prepend=os.pathsep)
    assert "the part" in run("", command="tool")


@pytest.mark.skipif(not shutil.which("node"), reason="node is not installed")
@on_linux
def test_node_can_serve_itself(backend):
    script = "const s = require('net').createServer(c => c.end('up')).listen(0, () => require('net').connect(s.address().port).on('data', d => { console.log('' + d); process.exit() }))"
    assert run("", command=f'node -e "{script}"', sealed=True) == "up\n"


def test_sandbox_exec_gets_paths_as_parameters_and_no_loopback_for_made_up_code(tmp_path):
    copy = tmp_path.resolve() / 'a") (allow default'
    confinement = Confinement([Mount(copy, copy, writable=True)], copy)
    own, sealed = (
        sandbox_exec.BACKEND.wrap("sandbox-exec", ["true"], replace(confinement, is_sealed=is_sealed))
        for is_sealed in (False, True)
    )
    assert f"P0={copy}" in sealed and str(copy) not in sealed[-2]
    assert "localhost" in own[-2] and "localhost" not in sealed[-2]
