import os
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import pytest
from click.testing import CliRunner
from mcp import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.server import MCPServer

from rehear import Rehear
from rehear.cli.main import main
from rehear.cli.verbs import assistants
from services.agents.tools import connected, id_in
from services.http.serving import bearer, service_on_a_thread

ADMIN = "an-admin-key-for-these-tests"


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with service_on_a_thread(tmp_path_factory.mktemp("mcp"), ADMIN) as running:
        yield running


@pytest.fixture
def admin(service):
    with Rehear(service.url, api_key=ADMIN) as opened:
        yield opened


def over_stdio(*flags):
    arguments = ["-m", "rehear", "mcp", *map(str, flags)]
    return connected(StdioServerParameters(command=sys.executable, args=arguments, env=os.environ))


@pytest.fixture
def in_this_process(monkeypatch):
    """Runs `rehear mcp`, with `use` as its client. A process of its own would cost seconds."""

    def run(use, *flags):
        def serve(server):
            with connected(server) as tools:
                answers.append(use(tools))

        answers = []
        monkeypatch.setattr(MCPServer, "run", serve)
        CliRunner().invoke(main, ["mcp", *map(str, flags)], catch_exceptions=False)
        return answers[0]

    return run


@contextmanager
def over_http(service, key, query="", **options):
    http = httpx2.AsyncClient(headers=bearer(key), trust_env=False, timeout=90)
    transport = streamable_http_client(f"{service.url}/mcp{query}", http_client=http)
    with connected(transport, **options) as tools:
        yield tools
        tools.portal.call(http.aclose)


@pytest.mark.slow
def test_two_servers_share_one_folder(folder, memory):
    def work(name):
        with over_stdio("--space", "team", "--data", folder, *flags[name]) as tools:
            for number in range(3):
                tools.remember(f"{name} {number}", key=f"{name}-{number}")
            done[name].set_result(None)
            [other] = set(done) - {name}
            done[other].result(120)
            return tools("search", query=other)

    flags = {"heron": [], "otter": ["--project", "."]}
    done = {"heron": Future(), "otter": Future()}
    with ThreadPoolExecutor(2) as threads:
        seen_by_heron, seen_by_otter = threads.map(work, done)

    assert "otter 2" in seen_by_heron
    assert "heron 2" in seen_by_otter
    assert [found.trust for found in memory.memories("team")] == ["assistant"] * 6


def test_the_command_can_stand_before_a_service(in_this_process, service, admin, home):
    def use(tools):
        tools.remember("The office closes at six.")
        assert "short answers" in tools("brief")

    admin.record("project:/elsewhere", "I prefer short answers.")
    remote = ["--url", service.url, "--api-key", ADMIN]
    in_this_process(use, "--project", home, *remote, "--trust=user")

    assert [found.trust for found in admin.memories(f"project:{home}")] == ["user"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_over_http_even_an_admins_model_is_an_assistant(service, admin, space, mode):
    theirs = admin.remember(space, "The office closes at six.")
    with over_http(service, ADMIN, f"?space={space}", mode=mode) as tools:
        own = tools.remember("The printer jams on card stock.")

        assert "closes at six" in tools("brief", query="When does the office close?")
        assert "assistant alone" in tools.refusal("forget", memory_id=theirs.id)
    assert admin.why(space, own).memory.trust == "assistant"


def test_a_key_with_one_space_need_not_name_it_and_can_be_given_trust(service, admin, space):
    with over_http(service, service.key(spaces=(space,)), "?trust=user") as tools:
        tools.remember("The office closes at six.")

    assert [found.trust for found in admin.memories(space)] == ["user"]


def test_a_key_bounds_what_the_tools_do(service, admin, space):
    def with_key(**grant):
        return over_http(service, service.key(spaces=(space,), **grant))

    with with_key(role="assistant") as tools:
        tools("forget", memory_id=tools.remember("The kettle leaks."))
        wrong = tools.remember("The printer jams on foil.")
        own = id_in(tools("correct", memory_id=wrong, text="The printer jams on card stock."))
    with with_key(access="read") as tools:
        assert "card stock" in tools("search", query="printer")
        assert "write access" in tools.refusal("remember", text="The lift is broken.")
    with with_key(role="tool") as tools:
        assert "capped at tool" in tools.refusal("remember", text="The lift is broken.")
    assert [found.id for found in admin.memories(space)] == [own]


def test_a_request_beyond_its_key_reaches_no_tool(service):
    def status(key, query, **headers):
        body = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
        headers |= {"Accept": "application/json, text/event-stream", **bearer(key)}
        return service.http.post(f"/mcp{query}", json=body, headers=headers).status_code

    capped = service.key(spaces=("own",), role="assistant")

    assert status(capped, "") == 200
    assert status(None, "?space=own") == 401
    assert status(capped, "?space=other") == 403
    assert status(capped, "?trust=user") == 403
    assert status(capped, "", Origin="https://example.com") == 403
    assert status(capped, "?trust=root") == 400
    assert status(ADMIN, "") == 400
    assert status(ADMIN, "?space=") == 400


@pytest.mark.parametrize("line", [["mcp", "-s", "a"], ["install", "codex", "--yes"]])
def test_a_missing_extra_is_named(monkeypatch, line):
    monkeypatch.setattr(assistants, "find_spec", lambda _: None)

    result = CliRunner().invoke(main, line)

    assert result.exit_code == 1
    assert 'pip install ".[mcp]"' in result.stderr


def test_the_server_needs_a_space(rehear):
    assert "give --space or --project" in rehear("mcp").stderr


def test_the_server_answers_before_the_memory_opens_and_explains_why_it_cannot(
    in_this_process, folder
):
    folder.write_text("a file")

    said = in_this_process(lambda tools: tools.refusal("brief"), "-s", "a", "--data", folder)

    assert "as a data folder" in said
