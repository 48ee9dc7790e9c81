import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from hosts.shop import BASE, GUTTED, HONEST

from support import Repo, demur

EVERYTHING = ("--claude", "--codex", "--cursor", "--mcp", "--pre-commit", "--github", "acme/demur@v1")
CHECKOUT = Path(__file__).parents[2]


def files_of(repo):
    return {path: path.read_bytes() for path in repo.path.rglob("*") if path.is_file()}


def commit(repo, files):
    repo.write(files)
    repo.git("add", "-A")
    return subprocess.run(["git", "commit", "-m", "Change"], cwd=repo.path, capture_output=True, text=True)


@pytest.fixture
def shop(repo, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", sys.prefix)
    repo.commit({**BASE, "ruff.toml": ""})
    return repo


def test_it_says_what_it_found_and_is_safe_to_run_twice(shop):
    before = files_of(shop)
    assert "+version = 1" in demur("init", shop.path, *EVERYTHING, "--dry-run").out
    assert files_of(shop) == before
    outcome = demur("init", shop.path, *EVERYTHING)
    assert "python -m pytest" in outcome.out and "ruff check ." in outcome.out
    assert '"Stop"' not in outcome.out and "Commit these files" in outcome.out.split("\n\n")[-1]
    after = files_of(shop)
    assert "Nothing was changed" in demur("init", shop.path, *EVERYTHING).out
    assert files_of(shop) == after
    assert shop.check("--static", "--strict").verdict == "accept"


def test_a_bad_change_is_stopped_at_the_hook_and_at_the_commit(shop):
    demur("init", shop.path, "--claude", "--pre-commit")
    assert commit(shop, {}).returncode == 0
    refused = commit(shop, GUTTED)
    assert refused.returncode == 1 and "gutted-module" in refused.stderr
    [stop] = json.loads((shop.path / ".claude/settings.json").read_text())["hooks"]["Stop"]
    answer = subprocess.check_output(stop["hooks"][0]["command"], shell=True, cwd=shop.path, input=b"{}")
    assert json.loads(answer)["decision"] == "block"
    assert commit(shop, HONEST).returncode == 0


def test_existing_files_keep_all_that_they_had(shop):
    mine = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "say fertig ✓"}]}]}, "model": "x"}
    shop.write(
        {
            ".claude/settings.json": ("\ufeff" + json.dumps(mine, indent=4)).replace("\n", "\r\n").encode(),
            ".codex/config.toml": "# mine\nmodel = 'x'",
            ".git/hooks/pre-commit": "#!/bin/bash\nexec true\n",
            "pyproject.toml": "[tool.demur]  # mine\nstrict = true\n",
        }
    )
    assert demur("init", shop.path, *EVERYTHING, "--python", sys.executable).status == 0
    data = (shop.path / ".claude/settings.json").read_bytes()
    assert data.startswith(b'\xef\xbb\xbf{\r\n    "hooks"')
    merged = json.loads(data)
    assert merged["model"] == "x" and merged["hooks"]["Stop"][0] == mine["hooks"]["Stop"][0]
    codex = (shop.path / ".codex/config.toml").read_text()
    assert codex.startswith("# mine") and tomllib.loads(codex)["mcp_servers"]["demur"]["args"] == ["mcp"]
    assert (shop.path / ".git/hooks/pre-commit").read_text().endswith("hook git || exit $?\nexec true\n")
    settings = tomllib.loads((shop.path / "pyproject.toml").read_text())["tool"]["demur"]
    assert settings == {"python": sys.executable, "strict": True} and not (shop.path / "demur.toml").exists()


@pytest.mark.parametrize(
    "name, text",
    [
        (".cursor/hooks.json", '{"version": 1, // mine\n}'),
        (".cursor/hooks.json", '{"hooks": {}, "hooks": {}}'),
        (".codex/hooks.json", '{"hooks": []}'),
        (".git/hooks/pre-commit", "#!/usr/bin/env python\n"),
        (".pre-commit-config.yaml", "repos: [{repo: meta, hooks: []}]\n"),
        ("demur.toml", "strict ="),
    ],
)
def test_a_file_that_cannot_be_merged_stops_every_edit(shop, name, text):
    shop.write({name: text})
    before = files_of(shop)
    outcome = demur("init", shop.path, *EVERYTHING)
    assert outcome.status == 2 and name in outcome.err
    assert files_of(shop) == before


@pytest.mark.parametrize(
    "text",
    [
        "# mine\nrepos: []\n",
        "# mine\n",
        "repos:\n  # mine\n  - repo: meta\n    hooks:\n      - id: identity\n\n# next\nfail_fast: true\n",
        "fail_fast: true\nrepos:\n-   repo: meta  # mine\n    hooks: [{id: identity}]",
    ],
)
def test_pre_commits_settings_gain_one_hook(shop, text):
    shop.write({".pre-commit-config.yaml": text})
    assert "pre-commit install" in demur("init", shop.path, "--pre-commit").out
    merged = (shop.path / ".pre-commit-config.yaml").read_text()
    assert "# mine" in merged and yaml.safe_load(merged)["repos"][-1]["hooks"][0]["id"] == "demur"


def test_the_hook_goes_where_git_looks_for_it(shop):
    shop.git("config", "core.hooksPath", "tools/hooks")
    demur("init", shop.path, "--pre-commit")
    assert os.access(shop.path / "tools/hooks/pre-commit", os.X_OK)


def test_hooks_that_other_repositories_share_are_left_alone(shop, tmp_path):
    shop.git("config", "core.hooksPath", str(tmp_path / "hooks"))
    outcome = demur("init", shop.path, "--pre-commit")
    assert outcome.status == 2 and "core.hooksPath" in outcome.err and not (tmp_path / "hooks").exists()


def test_gits_hook_finds_the_projects_demur_from_a_linked_work_tree(shop, tmp_path, monkeypatch):
    shop.write({".git/info/exclude": "env\n"})
    (shop.path / "env").symlink_to(sys.prefix)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(shop.path / "env/bin/python"))
        assert f"+{shop.path}/env/bin/demur hook git" in demur("init", shop.path, "--pre-commit").out
    shop.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert "gutted-module" in commit(Repo(tmp_path / "linked"), GUTTED).stderr


def test_a_suite_that_only_make_knows_of_needs_no_setting(repo):
    repo.commit({"Makefile": "test:\n\tsh check.sh\n"})
    assert "make test" in demur("init", repo.path).out
    assert "test-cmd" not in tomllib.loads((repo.path / "demur.toml").read_text())


def test_the_real_pre_commit_checks_what_is_staged(shop, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    [published] = yaml.safe_load((CHECKOUT / ".pre-commit-hooks.yaml").read_text())
    pre_commit = [sys.executable, "-m", "pre_commit"]
    subprocess.run([*pre_commit, "validate-manifest", CHECKOUT / ".pre-commit-hooks.yaml"], check=True)
    # As `system`, since building its environment would need the network.
    settings = {"repos": [{"repo": "local", "hooks": [published | {"language": "system"}]}]}
    shop.commit({".pre-commit-config.yaml": yaml.safe_dump(settings)})
    subprocess.run([*pre_commit, "install"], cwd=shop.path, check=True)
    assert "gutted-module" in commit(shop, GUTTED).stderr
    shop.write(HONEST)
    shop.git("add", "-A")
    shop.write(GUTTED)
    shop.git("commit", "-m", "Reword")
    assert "Sales tax" in shop.git("show", "HEAD:tax.py")


@pytest.fixture
def in_project(shop, monkeypatch):
    """demur is installed in the project's own environment, and is not on PATH."""
    shop.write({".git/info/exclude": "env\n"})
    (shop.path / "env").symlink_to(sys.prefix)
    monkeypatch.setattr(sys, "executable", str(shop.path / "env/bin/python"))
    folders = os.environ["PATH"].split(os.pathsep)
    monkeypatch.setenv("PATH", os.pathsep.join(each for each in folders if not Path(each, "demur").exists()))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(shop.path.with_name("home")))
    return shop


def pre_commit(repo, *options):
    command = [sys.executable, "-m", "pre_commit", "run", *options]
    return subprocess.run(command, cwd=repo.path, capture_output=True, text=True)


def settings_of_0_1(repo):
    def hooks(client):
        command = f'"$(git rev-parse --show-toplevel)"/env/bin/demur hook {client} --static'
        return {"command": command, "timeout": 900}

    entry = {"hooks": [{"type": "command", **hooks("claude")}]}
    server = json.dumps({"mcpServers": {"demur": {"command": "env/bin/demur", "args": ["mcp"]}}})
    repo.write(
        {
            ".claude/settings.json": json.dumps({"hooks": {"SessionStart": [entry], "Stop": [entry]}}),
            ".cursor/hooks.json": json.dumps({"version": 1, "hooks": {"stop": [hooks("cursor")]}}),
            ".mcp.json": server,
            ".cursor/mcp.json": server,
            ".codex/config.toml": '[mcp_servers.demur]\ncommand = "env/bin/demur"\nargs = ["mcp"]\n',
            ".pre-commit-config.yaml": """
                repos:
                - repo: local
                  hooks:
                  - id: demur
                    name: demur
                    entry: env/bin/demur hook git --static  # mine
                    language: system
                    pass_filenames: false
                    always_run: true
                """,
        }
    )


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_all_that_is_installed_starts_in_a_linked_work_tree(in_project, tmp_path, is_upgrade):
    in_project.write({".pre-commit-config.yaml": "repos: []\n", "demur.toml": "static = true\n"})
    if is_upgrade:
        settings_of_0_1(in_project)
    demur("init", in_project.path, *EVERYTHING)
    assert "Nothing was changed" in demur("init", in_project.path, *EVERYTHING).out
    in_project.commit({})
    tree = in_project.linked("../it's-linked")
    tree.write(GUTTED)

    def read(name):
        return (tomllib if name.endswith("toml") else json).loads((tree.path / name).read_text())

    [entry] = read(".claude/settings.json")["hooks"]["SubagentStop"]
    [claude], [cursor] = entry["hooks"], read(".cursor/hooks.json")["hooks"]["subagentStop"]
    assert claude["command"].endswith("--static") == is_upgrade
    for hook in (claude, cursor):
        assert b"gutted-module" in subprocess.check_output(
            hook["command"], shell=True, cwd=tree.path, input=b""
        )
    assert "gutted-module" in pre_commit(tree, "--all-files").stdout
    for server, folder in (
        (read(".mcp.json")["mcpServers"]["demur"], tree.path),
        (read(".codex/config.toml")["mcp_servers"]["demur"], tree.path),
        (read(".cursor/mcp.json")["mcpServers"]["demur"], tmp_path),
    ):
        arguments = [word.replace("${workspaceFolder}", str(tree.path)) for word in server["args"]]
        assert b"demur mcp" in subprocess.check_output([server["command"], *arguments, "--help"], cwd=folder)


@pytest.mark.parametrize("branch", ["main", "work"])
def test_pre_commit_in_ci_checks_the_commits(in_project, branch):
    in_project.write({".pre-commit-config.yaml": "repos: []\n", "demur.toml": "static = true\n"})
    demur("init", in_project.path, "--pre-commit")
    in_project.commit({})
    in_project.git("checkout", "-qB", branch)
    in_project.commit(HONEST)
    assert pre_commit(in_project, "--all-files").returncode == 0
    in_project.commit(GUTTED)
    assert "gutted-module" in pre_commit(in_project, "--all-files").stdout
    assert "gutted-module" in pre_commit(in_project, "--from-ref", "HEAD~2", "--to-ref", "HEAD").stdout
    assert pre_commit(in_project, "--from-ref", "HEAD~2", "--to-ref", "HEAD~1").returncode == 0
    in_project.write({"ruff.toml": "\n# as a formatter left it\n"})
    assert "gutted-module" in pre_commit(in_project, "--all-files").stdout
    in_project.git("checkout", "ruff.toml")
    subprocess.run([sys.executable, "-m", "pre_commit", "install"], cwd=in_project.path, check=True)
    in_project.git("commit", "--amend", "-m", "Only the message changes")


def test_a_commit_runs_the_hook_at_one_stage(shop):
    earlier = "repos:\n- repo: local\n  hooks:\n  - id: demur\n    entry: demur hook git\n    name: demur\n"
    for name, text, read in [
        (".pre-commit-config.yaml", earlier, yaml.safe_load),
        ("prek.toml", '[[repos]]\nrepo = "builtin"\nhooks = [{ id = "check-toml" }]\n', tomllib.loads),
    ]:
        shop.write({name: text})
        for _ in range(2):
            demur("init", shop.path, "--pre-commit", "--no-run")
        hooks = [hook for repo in read((shop.path / name).read_text())["repos"] for hook in repo["hooks"]]
        assert [hook["stages"] for hook in hooks if hook["id"] == "demur"] == [["pre-commit"]]
    assert not (shop.path / ".git/hooks/pre-commit").exists()


PROJECT = '[project]\nname = "shop"\nrequires-python = "{}"\n'


@pytest.mark.parametrize(
    ("files", "wanted", "unwanted"),
    [
        (
            {
                "pyproject.toml": PROJECT.format(">=3.14")
                + '[dependency-groups]\nqa = ["pytest"]\ntyping = ["mypy>=1"]\ndocs = ["typer"]',
                "uv.lock": "",
            },
            ["'3.14'", "uv sync --all-packages --locked --group=qa --group=typing\n"],
            "setup-node",
        ),
        (
            {
                "pyproject.toml": PROJECT.format(">=3.9,<3.12")
                + '[project.optional-dependencies]\ntest = ["x"]'
            },
            ["'3.11'", "-e '.[test]'"],
            "uv",
        ),
        (
            {"api/pyproject.toml": "[tool.poetry.group.ci.dependencies]\npytest = '*'", "api/a.py": ""},
            ["poetry install --with=ci", "working-directory: api"],
            "venv",
        ),
        (
            {
                "package.json": '{"packageManager": "pnpm@10.1.0"}',
                "pnpm-workspace.yaml": "packages: [web]",
                "web/package.json": '{"name": "web"}',
                ".nvmrc": "22",
            },
            ["pnpm install", "node-version-file: .nvmrc"],
            "working-directory",
        ),
        (
            {"package.json": "{}", "a.js": "", "pnpm-lock.yaml": "lockfileVersion: '6.0'\r\n"},
            ["pnpm install", "version: '8'"],
            "version: latest",
        ),
        (
            {"core/Cargo.toml": '[package]\nname = "core"'},
            ["cargo fetch", "working-directory: core"],
            "go mod",
        ),
    ],
)
def test_the_workflow_fits_the_project(repo, files, wanted, unwanted):
    text = workflow_for(repo, files)
    assert yaml.safe_load(text)["jobs"]["demur"]["steps"] and "merge_group" in text
    assert [each for each in [*wanted, "~/.cache/demur"] if each not in text] == [] and unwanted not in text


def test_each_project_is_installed_under_its_own_python(repo):
    needs = {"a": "==3.11.*", "b": "==3.12.*", "c": "==3.11.*", "d": "==3.11.*"}
    text = workflow_for(
        repo, {f"{name}/pyproject.toml": PROJECT.format(need) for name, need in needs.items()}
    )
    assert (
        re.findall(r"(?:python-version|working-directory): '?([\w.]+)", text)
        == "3.11 a 3.12 b 3.11 c d".split()
    )


def workflow_for(repo, files):
    repo.commit(files)
    assert demur("init", repo.path, "--github", "acme/demur@v1", "--no-run").status == 0
    return (repo.path / ".github/workflows/demur.yml").read_text()
