import json
import os
import subprocess
import sys

import httpx2
import pytest
from mcp import Client, StdioServerParameters

from servers.cli import run

TOKEN = "a-token-of-a-decent-length"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "required: COMMAND"),
        (["jira"], "invalid choice"),
        (["git", "--port", "1"], "Add --http"),
        (["git"], "Set TRIAGE_REPOS, or give --repo or --demo"),
        (["all"], "no source to serve"),
        (["sentry", "--demo", "--http", "--port", "0"], "needs authentication"),
        (["import", "export.json"], "required: --db"),
    ],
)
def test_wrong_usage_is_one_line_and_status_2(capsys, shared_cache, arguments, said):
    assert run(arguments, {"TRIAGE_CACHE_DIR": str(shared_cache)}) == 2
    out, err = capsys.readouterr()
    assert (out, err.count("\n")) == ("", 1)
    assert said in err


def test_help_imports_nothing_heavy():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "servers", "all", "-h"], capture_output=True, text=True
    )
    assert "--screenshots" in shown.stdout
    assert "pydantic" not in shown.stderr


def test_import_fills_a_database_and_names_a_missing_file(tmp_path, capsys):
    export, db = tmp_path / "export.json", str(tmp_path / "tickets.db")
    assert run(["import", str(export), "--db", db], {}) == 2
    export.write_text(json.dumps({"tickets": [{"id": 1, "subject": "Export fails"}]}))
    assert run(["import", str(export), "--db", db], {}) == 0
    out, err = capsys.readouterr()
    assert out == f"Imported 1 ticket into {db}.\n"
    assert "export.json" in err


async def test_all_over_stdio_is_one_server_within_the_tool_budget(shared_cache):
    arguments = ["-m", "servers", "all", "--demo", "--allow-writes"]
    child = StdioServerParameters(command=sys.executable, args=arguments, env={"TRIAGE_CACHE_DIR": str(shared_cache)})
    async with Client(child) as client:
        tools = (await client.list_tools()).tools
        reply = await client.call_tool("get_ticket", {"ticket_id": 1042})
    assert {"get_ticket", "add_internal_note", "locate_fault", "search_issues"} <= {tool.name for tool in tools}
    assert len(tools) <= 15
    assert sum(len(tool.name + tool.description + json.dumps(tool.input_schema)) for tool in tools) <= 8000
    assert json.loads(reply.content[0].text)["id"] == 1042


def test_all_over_http_serves_each_role_on_loopback():
    command = [sys.executable, "-m", "servers", "all", "--demo", "--http", "--port", "0"]
    env = os.environ | {"TRIAGE_SERVER_TOKENS": f"ci:read:{TOKEN}"}
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE) as server:
        try:
            said = json.loads(next(line for line in server.stderr if b"listening" in line))
            listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            base = f"http://127.0.0.1:{said['port']}"
            for role, tool in {"zendesk": "get_ticket", "git": "locate_fault", "sentry": "get_issue"}.items():
                response = httpx2.post(f"{base}/{role}/mcp", json=listing, headers={"authorization": f"Bearer {TOKEN}"})
                assert tool in response.text
                assert "add_internal_note" not in response.text
            assert (said["host"], httpx2.get(f"{base}/healthz").status_code) == ("127.0.0.1", 200)
        finally:
            server.terminate()
