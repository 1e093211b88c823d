"""`pin`: show what each extra server would tell a model, and record it in mcp.lock.json."""

import asyncio
import json
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mcp.types import Tool

from agent.cli.setup import configs_from
from agent.connect.config import ServerEntry, read_configs
from agent.connect.connection import Connection, closing
from agent.connect.extras import check_names, list_tools
from agent.connect.failure import CallFailed
from agent.connect.lock import ToolPin, lock_path, read_lock, write_lock
from agent.connect.roles import has_our_tools
from agent.connect.transports import EntryTransport
from agent.process import Exit, Process
from servers.common.errors import ConfigError
from servers.common.schema import ROLES

PIN_SECONDS = 60  # a first `uvx` or `npx` downloads the server


async def execute(options: Namespace, process: Process) -> Exit:
    if not (configs := configs_from(options, process)):
        raise ConfigError("pin needs a config. Pass --mcp-config FILE.")
    return await pin(configs, process)


async def pin(configs: Sequence[Path], process: Process) -> Exit:
    """Raises ConfigError, with nothing written. A server that cannot be reached keeps its old pins."""
    entries = [
        entry for entry in read_configs(configs, process.env, local_roles=ROLES).values() if entry.maker != "ours"
    ]
    check_names(entries)
    files = [entry.file for entry in entries] or configs
    locks = {path: read_lock(path) for path in map(lock_path, files)}
    async with asyncio.TaskGroup() as group:
        listings = [group.create_task(_tools_or_failure(entry, process.env)) for entry in entries]

    status = Exit.OK
    lines: list[str] = []
    for entry, listing in zip(entries, (task.result() for task in listings), strict=True):
        if isinstance(listing, CallFailed):
            print(f"error: {listing}", file=process.stderr)
            if entry.spec.allowed_tools:
                status = Exit.PARTIAL
            continue
        if entry.name in ROLES and has_our_tools(entry.name, listing):
            continue
        servers = locks[lock_path(entry.file)].servers
        pins = {name: _pin_of(entry, name, listing) for name in entry.spec.allowed_tools}
        old_pins = servers.pop(entry.name, {})
        lines += _review_lines(entry, listing, old_pins, pins)
        if pins:
            servers[entry.name] = pins
    if not lines and status == Exit.OK:
        lines.append("There is no extra server to pin. For zendesk, git and sentry a model sees our own descriptions.")
    for path, lock in locks.items():
        write_lock(path, lock)
        lines.append(f"Wrote {path}. Commit it only if you accept what it holds: a model reads these definitions.")
    print(*lines, sep="\n", file=process.stdout)
    return status


async def _tools_or_failure(entry: ServerEntry, env: Mapping[str, str]) -> list[Tool] | CallFailed:
    connection = Connection(EntryTransport(entry, env))
    async with closing([connection]):
        try:
            return await list_tools(connection, PIN_SECONDS)
        except CallFailed as failure:
            return failure


def _pin_of(entry: ServerEntry, name: str, listing: Sequence[Tool]) -> ToolPin:
    where = f"{entry.file}, entry {json.dumps(entry.name)}: allowedTools has {json.dumps(name)}"
    match [tool for tool in listing if tool.name == name]:
        case []:
            raise ConfigError(f"{where}, which the server lacks. It has {_names(listing)}.")
        case [tool] if _says_it_writes(tool):
            raise ConfigError(f"{where}, which says that it writes. A model holds no write tool: remove it.")
        case [tool]:
            return ToolPin.of(tool)
    raise ConfigError(f"{where}, which the server lists twice. Remove it.")


def _says_it_writes(tool: Tool) -> bool:
    """True if the tool's annotations say that it writes. False does not prove that it only reads."""
    hints = tool.annotations
    if not hints or hints.read_only_hint:
        return False
    return hints.read_only_hint is False or bool(hints.destructive_hint)


def _review_lines(
    entry: ServerEntry, listing: Sequence[Tool], old: Mapping[str, ToolPin], new: Mapping[str, ToolPin]
) -> Iterator[str]:
    for name, now in new.items():
        before = old.get(name)
        state = "new"
        if before:
            state = "unchanged" if before.sha256 == now.sha256 else "CHANGED"
        yield f"{entry.name}: {name} ({state}) sha256:{now.sha256}"
        yield textwrap.indent("\n".join(now.lines()), "  ")
        if before and state == "CHANGED":
            yield textwrap.indent("\n".join(before.difference(now)), "  ")
        if not now.definition.get("annotations", {}).get("readOnlyHint"):
            yield "  It does not say that it only reads. Allow it only if you know so."
        yield ""
    if others := [tool for tool in listing if tool.name not in new]:
        yield f'{entry.name}: not offered, since "allowedTools" does not list them: {_names(others)}\n'


def _names(tools: Sequence[Tool]) -> str:
    return json.dumps([tool.name for tool in tools])
