"""The import direction of docs/architecture.md, and the size of the tool definitions."""

import ast
import json
import os
import re
from pathlib import Path

from servers.build import build_services
from servers.common.settings import Settings

ROOT = Path(__file__).parents[1]
OPEN_TO_THE_AGENT = re.compile(r"servers\.(common|(zendesk|git|sentry)\.schema|build)\b")


def imports_of(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.relative_to(ROOT).as_posix(), parent + name.name) for name in node.names)


def test_imports_go_from_evals_to_agent_to_servers_and_never_back():
    forbidden = {"servers": {"agent", "evals", "tests"}, "agent": {"evals", "tests"}, "evals": {"tests"}}
    for package, others in forbidden.items():
        assert [found for found in imports_of(package) if found[1].partition(".")[0] in others] == []


def test_the_agent_reaches_data_only_through_mcp():
    of_servers = [found for found in imports_of("agent") if found[1].startswith("servers.")]
    assert of_servers
    assert [found for found in of_servers if not OPEN_TO_THE_AGENT.match(found[1])] == []


async def test_all_tools_fit_the_budget():
    services = build_services(Settings(env=os.environ, demo=True, allow_writes=True)).values()
    calls = [call for service in services for call in service.tools]
    for service in services:
        await service.close()
    assert len(calls) == 13
    assert sum(len(call.tool + call.description() + json.dumps(call.input_schema())) for call in calls) <= 8000
