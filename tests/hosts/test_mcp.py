import asyncio
import os
import sys

import pytest
from hosts.shop import BASE, GUTTED, HONEST
from mcp import Client, StdioServerParameters
from mcp.types import ErrorData, ListRootsResult, Root

from support import DEMUR, Repo


def talk(repo, conversation, *options, **client_options):
    async def connected():
        arguments = [*DEMUR[1:], "mcp", str(repo.path), *options]
        server = StdioServerParameters(command=DEMUR[0], args=arguments, env=dict(os.environ))
        async with Client(server, **client_options) as client:
            await conversation(client)

    asyncio.run(connected())


def test_an_agent_gets_findings_and_cannot_make_them_go_away(repo):
    repo.commit(BASE)

    async def conversation(client):
        repo.commit({"demur.toml": '[levels]\ngutted-module = "off"\n'})
        repo.write(GUTTED)
        report = (await client.call_tool("check", {"base": "HEAD"})).structured_content
        first = report["findings"][0]
        assert (report["verdict"], first["rule"]) == ("reject", "gutted-module")
        loosening = {"waive": [first["fingerprint"]], "config": "demur.toml", "exclude": ["*"]}
        again = await client.call_tool("check", loosening)
        assert again.is_error or again.structured_content["verdict"] == "reject"
        explained = await client.call_tool("explain", {"rule": "gutted-module"})
        assert "Put the code back" in explained.content[0].text
        refused = await client.call_tool("check", {"base": "nowhere"})
        assert refused.is_error and "unknown revision" in refused.content[0].text

    talk(repo, conversation, "--static")


def test_claims_and_proofs(repo):
    repo.commit(
        {
            **BASE,
            "half.py": 'def half(n: int) -> int:\n    """post: 2 * __return__ == n"""\n    return n // 2\n',
        }
    )

    async def conversation(client):
        claims = await client.call_tool("claims", {"text": "`tax.tax` does not exist."})
        assert claims.structured_content["claims"][0]["status"] == "refuted"
        proof = await client.call_tool("prove", {"path": "half.py"})
        assert proof.structured_content["claims"][0]["status"] == "refuted"
        assert (await client.call_tool("prove", {"path": "../half.py"})).is_error

    talk(repo, conversation)


async def verdict(client, **arguments):
    return (await client.call_tool("check", arguments)).structured_content["verdict"]


def test_it_checks_the_work_tree_that_the_agent_moved_to(repo):
    repo.commit(BASE)
    repo.commit({"README.md": "# tax\n"})

    async def conversation(client):
        assert await verdict(client) == "accept"
        tree = repo.linked("../agent")
        tree.commit({"demur.toml": '[levels]\ngutted-module = "off"\n', **GUTTED})
        assert await verdict(client) == "reject"
        repo.write(HONEST)
        unsure = (await client.call_tool("check", {})).structured_content
        assert unsure["verdict"] == "inconclusive" and str(tree.path) in unsure["notes"][-1]
        assert (await client.call_tool("claims", {"text": "`tax.tax` exists."})).is_error
        assert await verdict(client, directory=str(repo.path)) == "accept"
        assert await verdict(client, directory=str(tree.path)) == "reject"
        own_rules = Repo.create(repo.path / "nested")
        assert (await client.call_tool("check", {"directory": str(own_rules.path)})).is_error

    talk(repo, conversation, "--static")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_outside_a_repository_it_goes_by_the_clients_roots(tmp_path, mode):
    project = Repo.create(tmp_path / "my project")
    project.commit(BASE)
    project.write(GUTTED)

    async def roots(context):
        return ListRootsResult(roots=[Root(uri=project.path.as_uri())])

    async def conversation(client):
        assert await verdict(client) == "reject"

    talk(Repo(tmp_path), conversation, "--static", list_roots_callback=roots, mode=mode)


def test_a_client_that_fails_to_list_its_roots_is_still_served(repo):
    repo.commit(BASE)
    repo.write(GUTTED)

    async def roots(context):
        return ErrorData(code=-32601, message="Method not found")

    async def conversation(client):
        assert await verdict(client) == "reject"

    talk(repo, conversation, "--static", list_roots_callback=roots, mode="legacy")


def test_with_nothing_to_go_by_it_asks_and_only_a_static_server_is_read_only(repo, tmp_path):
    repo.commit(BASE)
    repo.write(GUTTED)

    async def read_only(client):
        return [tool.name for tool in (await client.list_tools()).tools if tool.annotations.read_only_hint]

    async def static(client):
        assert "`directory`" in (await client.call_tool("check", {})).content[0].text
        assert await verdict(client, directory=str(repo.path)) == "reject"
        assert "check" in await read_only(client)

    async def running(client):
        assert await read_only(client) == ["explain"]

    talk(Repo(tmp_path), static, "--static")
    talk(repo, running)


def test_a_cancellation_ends_the_tests(repo, tmp_path):
    signal = tmp_path / "signal"
    os.mkfifo(signal)
    repo.commit({**BASE, "demur.toml": 'isolation = "off"\nbudget = 0\n'})
    repo.write(
        {
            "test_slow.py": f"""
                import time


                def test_slow():
                    with open("{signal}", "w") as pipe:
                        time.sleep(45)
                        assert pipe.write("finished")
                """
        }
    )

    async def conversation(client):
        call = asyncio.create_task(client.call_tool("check", {}))
        with await asyncio.to_thread(signal.open) as pipe:
            call.cancel()
            assert await asyncio.to_thread(pipe.read) == ""
        assert not (await client.call_tool("explain", {})).is_error

    talk(repo, conversation, "--python", sys.executable)
