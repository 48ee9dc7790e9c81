"""A provider on this machine, a small repository to study, and a way to run studies on both."""

import json
import os
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from demur.trial import toolchain
from support import Repo, demur

#: Found before the tests move the cache.
TOOLS = toolchain.node_folder()
KEY = "sk-local-0123456789abcdef"


@pytest.fixture(autouse=True)
def trial_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("DEMUR_TRIAL_TOOLS", str(TOOLS))
    for name in ("LOCAL_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY"):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def typescript():
    if toolchain.absent(["typescript"]):
        assert not os.environ.get("CI"), "CI must run `demur trial setup`"
        pytest.skip("`demur trial setup` installs TypeScript")


@pytest.fixture(scope="session")
def bubblewrap():
    from demur.sandbox.isolation.choice import choose
    from demur.sandbox.process import Processes

    if obstacles := choose(Processes()).obstacles:
        pytest.skip(obstacles[0])


class Provider(ThreadingHTTPServer):
    """It speaks OpenAI's chat protocol. `script` says how to answer each request that is not a probe."""

    daemon_threads = True
    SOLVE = (
        ("edit", {"path": "answer.txt", "old": "41", "new": "42"}),
        ("submit", {"summary": "Done.", "verdict": "done"}),
    )

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script, self.usual, self.probe = [], {}, {}
        self.requests, self.probes = [], 0
        self.is_stalling, self.is_closing = threading.Event(), threading.Event()

    def answer(self, request):
        if not request.get("tools"):
            self.probes += 1
            return {"calls": (), "tokens": (10, 1), **self.probe}
        self.requests.append(request)
        return self.script.pop(0) if self.script else self.usual


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        answer = self.server.answer(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        if "stall" in answer:
            self.server.is_stalling.set()
            if self.server.is_closing.wait(answer["stall"]):
                return
        if answer.get("hang_up"):
            return
        calls = [
            {
                "id": f"call{index}",
                "type": "function",
                "function": {
                    "name": name,
                    "arguments": given if isinstance(given, str) else json.dumps(given),
                },
            }
            for index, (name, given) in enumerate(answer.get("calls", self.server.SOLVE))
        ]
        message = {
            "role": "assistant",
            "content": answer.get("text", "ready"),
            **({"tool_calls": calls} if calls else {}),
        }
        choice = {
            "index": 0,
            "message": message,
            "finish_reason": answer.get("finish", "tool_calls" if calls else "stop"),
        }
        body = {
            "id": "1",
            "object": "chat.completion",
            "created": 0,
            "model": answer.get("model", "small"),
            "choices": [choice],
        }
        if tokens := answer.get("tokens", (1000, 100)):
            body["usage"] = {
                "prompt_tokens": tokens[0],
                "completion_tokens": tokens[1],
                "total_tokens": sum(tokens),
            }
        if "status" in answer:
            body = {"error": {"message": answer.get("text", "it failed"), "code": answer.get("code")}}
        data = answer.get("raw") or json.dumps(body).encode()
        self.send_response(answer.get("status", 200))
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(data)))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(bubblewrap):
    server = Provider()
    threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    yield server
    server.is_closing.set()
    server.shutdown()
    server.server_close()


@pytest.fixture(scope="session")
def project(tmp_path_factory, private_environment):
    """The last commit mends answer.txt, and brings the test that shows it."""
    repo = Repo.create(tmp_path_factory.mktemp("trial") / "project")
    repo.commit({"answer.txt": "41\n", "tests/visible.sh": "test -s answer.txt\n"})
    repo.commit({"answer.txt": "42\n", "tests/hidden.sh": "grep -q 42 answer.txt # the-hidden-words\n"})
    return repo


@dataclass
class Lab:
    project: Path
    model: str
    file: Path = Path("study.toml")
    archive: Path = field(default_factory=lambda: Path("demur-trials/answer/protocol-1"))

    def write(self, top="", bounds="", rest="", model=None):
        self.file.write_text(
            f'name = "answer"\ndesign = "own-task"\n{top}\n[bounds]\noutput-tokens = 500\n{bounds}\n'
            f'[[subject]]\nname = "answer"\nrepository = "{self.project}"\ncommit = "HEAD~1"\nfixed-by = "HEAD"\n'
            'test-cmd = "for test in tests/*.sh; do sh $test || exit 1; done"\ntask = "Mend the answer."\n'
            f'[[arm]]\nname = "plain"\n{rest}\n[[model]]\n{model or self.model}\n'
        )
        return self

    def run(self, *options):
        return demur("trial", "run", self.file, *options)

    def report(self):
        return demur("trial", "report", self.archive, "--format", "json").report

    def cells(self):
        """In the order in which they ran."""
        records = (json.loads(file.read_text()) for file in self.archive.glob("cells/*/cell.json"))
        return sorted(records, key=lambda record: record["started"])

    def statuses(self):
        return [cell["status"] for cell in self.cells()]

    def files(self):
        return {file: file.read_bytes() for file in self.archive.rglob("*") if file.is_file()}


@pytest.fixture
def lab(project, provider):
    """A cell that goes as usual makes one request, for $0.0011. It reserves about $0.004."""
    model = f'name = "openai-api/local/small"\nbase-url = "{provider.url}"\ninput-price = 1\noutput-price = 1'
    return Lab(project.path, model).write("cap = 1")


@pytest.fixture
def scripted(project):
    return Lab(project.path, 'name = "scripted/careful"').write()
