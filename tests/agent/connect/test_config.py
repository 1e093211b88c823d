import json
from pathlib import Path

import pytest

from agent.connect.config import read_configs
from agent.connect.servers import connect
from servers.common.errors import ConfigError
from servers.common.settings import Settings

HTTP = {"type": "http", "url": "https://triage.example.com/mcp"}


def test_variables_expand_in_every_field(config):
    local = {"command": "${BIN}/run", "args": ["${A:-x}", "${EMPTY:-y}", "$BIN", 8000], "env": {"K": "${env:BIN}"}}
    remote = {"type": "sse", "url": "${URL:-https://a.example}/sse", "headers": {"Authorization": "Bearer ${T}"}}
    entries = read_configs([config(git=local, sentry=remote)], {"BIN": "/opt", "EMPTY": "", "T": "${BIN}\n"})
    git, sentry = entries["git"].spec, entries["sentry"].spec
    assert (git.command, git.args, git.env) == ("/opt/run", ["x", "y", "$BIN", "8000"], {"K": "/opt"})
    assert (sentry.url, sentry.headers) == ("https://a.example/sse", {"authorization": "Bearer ${BIN}"})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("key", ["mcpServers", "servers"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding, key):
    file = tmp_path / "mcp.json"
    text = json.dumps({key: {"git": {"command": "C:\\Caf\xe9\\run.exe"}}}, indent=2, ensure_ascii=False)
    file.write_text(text, encoding=encoding, newline="\r\n")
    assert read_configs([file], {})["git"].spec.command == "C:\\Caf\xe9\\run.exe"


def test_a_later_file_replaces_an_entry_whole(config, tmp_path):
    first = config(git=HTTP | {"headers": {"A": "${UNSET}"}}, sentry=HTTP).rename(tmp_path / "first.json")
    entries = read_configs([first, config(git={"command": "run"})], {})
    assert (entries["git"].spec.headers, entries["git"].spec.type, entries["sentry"].file) == ({}, "stdio", first)


def test_what_is_there_for_other_clients_is_left_alone(config):
    file = config(git=HTTP | {"oauth": {"clientId": "x"}}, chat={"type": "ws", "url": "wss://chat.example"})
    assert list(read_configs([file], {})) == ["git"]


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        (HTTP | {"headers": {"Authorization": "Bearer ${UNSET}"}}, "UNSET is not set"),
        (HTTP | {"headers": {"Authorization": "Bearer ${EMPTY}"}}, "EMPTY is empty"),
        (HTTP | {"headers": {"Authorization": "Bearer ${input:token}"}}, "only ${VAR}"),
        (HTTP | {"headers": {"Authorization": "Bearer \u201chunter2\u201d"}}, "outside ASCII"),
        (HTTP | {"headers": {"Authorization": "hunter2\r\nX: y"}}, "line break"),
        (HTTP | {"headers": {"Authorization: Bearer hunter2": ""}}, "name that HTTP does not allow"),
        (HTTP | {"headers": "hunter2"}, "headers: Input should be"),
        (HTTP | {"timeout": 0}, "timeout: Input should be greater than 0"),
        ({"url": HTTP["url"]}, 'Add the line "type": "http"'),
        ({"type": "http", "url": "example.com/hunter2"}, "url is missing or malformed"),
        ({"type": "ws", "url": "wss://example.com"}, "not supported"),
        ({"type": "grpc"}, "type: Input should be"),
        ({"args": ["hunter2"]}, "no command"),
        ({"command": "run", "envFile": ".env"}, "envFile is not read"),
        ("hunter2", "not an object"),
    ],
)
def test_a_wrong_entry_is_named_with_its_line_and_no_value(config, entry, said):
    file = config(git={"command": "run"}, zendesk=entry)
    with pytest.raises(ConfigError) as raised:
        read_configs([file], {"EMPTY": ""})
    assert str(raised.value).startswith(f'{file}, line 6, entry "zendesk": ')
    assert said in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b'{\n"mcpServers": {\n"a": {"command": "x",}}}', "line 3"),
        (b'{"mcpServers":\r\n{"a": {"command": "C:\\Users"}}}', "line 2.*Double each backslash"),
        (b'{"mcpServers":\n{"caf\xe9": {}}}', "line 2: this is not UTF-8"),
        (b"", "line 1"),
        (b"[]", "lists no servers"),
        (b"[" * 100_000, "lists no servers"),
        (None, "No such file"),
    ],
    ids=range(7),
)
def test_a_broken_file_is_named(tmp_path, content, said):
    file = tmp_path / ".mcp.json"
    if content is not None:
        file.write_bytes(content)
    with pytest.raises(ConfigError, match=said):
        read_configs([file], {})


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        (Settings(env={}, repos=["."]), "--repo"),
        (Settings(env={"TRIAGE_REPOS": "."}), "TRIAGE_REPOS"),
        (Settings(env={}, demo=True), "--demo"),
    ],
)
async def test_a_role_configured_both_ways_is_refused(config, settings, said):
    with pytest.raises(ConfigError, match=f"git source is configured twice.*{said}"):
        async with connect(settings, [config(git={"command": "triage-servers"})]):
            pass


async def test_a_variable_that_the_config_passes_on_is_no_second_source(peer, connected):
    zendesk = peer.stdio(env={"ZENDESK_SUBDOMAIN": "${ZENDESK_SUBDOMAIN}"})
    async with connected({"ZENDESK_SUBDOMAIN": "acme"}, zendesk=zendesk) as servers:
        assert list(servers.connections) == ["zendesk"]


async def test_the_demo_runs_beside_extra_servers(config, shared_cache):
    settings = Settings(env={"TRIAGE_CACHE_DIR": str(shared_cache)}, demo=True)
    async with connect(settings, [config(wiki={"command": "run"})]) as servers:
        assert list(servers.connections) == ["zendesk", "git", "sentry"]


def test_the_example_config_takes_the_three_roles():
    example = Path(__file__).parents[3] / "examples" / ".mcp.json"
    entries = read_configs([example], {"TRIAGE_URL": "https://triage.example.com", "TRIAGE_TOKEN": "t"})
    assert {name: entry.spec.url for name, entry in entries.items()} == {
        role: f"https://triage.example.com/{role}/mcp" for role in ("zendesk", "git", "sentry")
    }
