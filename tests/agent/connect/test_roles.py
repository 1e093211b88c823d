import json
from pathlib import Path

import pytest

from servers.build import build_services
from servers.common.settings import Settings
from servers.hosting.address import Address
from servers.hosting.http import listening
from tests.fakes.command import command
from tests.fakes.models import call, submit

EXAMPLE = Path(__file__).parents[3] / "examples" / ".mcp.json"
THEIR_TOOL = {"name": "search_issues", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}


def triage(env, file):
    return command(env, "triage", 1, "--mcp-config", file, "--format", "json")


@pytest.mark.parametrize("role", ["zendesk", "git", "sentry"])
async def test_our_role_runs_in_process_beside_a_vendors_server_of_that_name(shop, peer, config, role):
    peer.script(tools=[THEIR_TOOL])
    outcome = await triage(shop.env, config(**{role: peer.stdio()}))
    assert (outcome.status, outcome.json["verdict"], peer.records("calls")) == (0, "regression", [])
    assert f"Our {role} server runs in this process" in outcome.stderr


async def test_with_no_source_of_ours_the_role_is_off(shop, peer, config):
    del shop.env["TRIAGE_SENTRY_STUB"]
    peer.script(tools=[THEIR_TOOL])
    outcome = await triage(shop.env, config(sentry=peer.stdio()))
    assert (outcome.status, outcome.json["sources_off"]) == (0, ["sentry"])


async def test_a_well_known_server_is_not_started_to_find_out(shop, peer, config):
    entry = peer.stdio()
    entry["args"].append("mcp-server-git")
    outcome = await triage(shop.env, config(git=entry))
    assert (outcome.status, peer.records("starts")) == (0, [])


async def test_a_vendors_tools_can_be_pinned_and_do_not_clash_with_ours(shop, peer, config):
    peer.script("Their answer.", tools=[THEIR_TOOL])
    file = config(sentry=peer.stdio(allowedTools=["search_issues"]))
    assert (await command(shop.env, "pin", "--mcp-config", file)).status == 0
    outcome = await shop.triage(call("sentry_extra__search_issues"), submit(), flags=["--mcp-config", file])
    assert (outcome.status, outcome.json["sentry_issues"][0]["short_id"]) == (0, "SHOP-1A")
    assert "Their answer." in shop.model.results[0]


@pytest.mark.parametrize(
    "entries",
    [
        {"memory": {"command": "true", "args": ["${workspaceFolder}/m.json"]}},
        {"memory": {"command": "true", "envFile": ".env", "env": {"KEY": "${input:key}"}}},
        {"wiki": {"command": "${UNSET}", "allowedTools": ["find"]}},
        {"git": {"command": "${UNSET}"}},
        {"git": {"command": "triage-servers", "args": ["${UNSET}"], "disabled": True}},
    ],
)
async def test_an_entry_that_is_never_started_does_not_stop_the_run(shop, config, entries):
    outcome = await triage(shop.env, config(**entries))
    assert (outcome.status, outcome.json["verdict"]) == (0, "regression")


async def test_an_extra_server_that_a_model_needs_must_have_its_variables(shop, config):
    file = config(wiki={"command": "${UNSET}", "allowedTools": ["find"]})
    outcome = await shop.triage(submit(), flags=["--mcp-config", file])
    assert (outcome.status, "UNSET is not set" in outcome.stderr) == (2, True)


async def test_the_example_config_works_when_sentry_is_not_hosted(shop, config):
    stub = shop.env.pop("TRIAGE_SENTRY_STUB")
    token = "0123456789abcdef" * 2
    settings = Settings(env=shop.env | {"TRIAGE_SERVER_TOKENS": f"reader:read:{token}"})
    async with listening(build_services(settings), settings, Address("127.0.0.1", 0, by_role=True)) as url:
        env = {"TRIAGE_URL": url, "TRIAGE_TOKEN": token}
        without, local = await triage(env, EXAMPLE), await triage(env | {"TRIAGE_SENTRY_STUB": stub}, EXAMPLE)
        # Ours, though nothing in the entry's text says so.
        entry = json.loads(EXAMPLE.read_text())["mcpServers"]["git"] | {"url": "${GIT_URL}"}
        twice = await triage(shop.env | env | {"GIT_URL": f"{url}/git/mcp"}, config(git=entry))
    assert (without.status, without.json["sources_off"]) == (0, ["sentry"])
    assert (local.status, local.json["sentry_issues"][0]["short_id"]) == (0, "SHOP-1A")
    assert (twice.status, "configured twice" in twice.stderr) == (2, True)
