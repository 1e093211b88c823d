"""`python -m agent pin`: shows what a model would be told by each extra server, and records it."""

import asyncio
import json
import textwrap
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mcp.types import Tool

from agent.connect.config import Entry, read_configs
from agent.connect.connection import link_to_entry
from agent.connect.extras import check_names, list_tools
from agent.connect.failure import CallFailed
from agent.connect.lock import Pin, lock_path, read_lock, write_lock
from agent.process import Exit, Process
from servers.common.errors import ConfigError

PIN_SECONDS = 60  # a first `uvx` or `npx` downloads the server


async def pin(configs: Sequence[Path], process: Process) -> Exit:
    """Raises ConfigError, with nothing written. A server that cannot be reached keeps its old pins."""
    entries = [entry for entry in read_configs(configs, process.env).values() if entry.is_extra]
    check_names(entries)
    locks = {path: read_lock(path) for path in map(lock_path, [entry.file for entry in entries] or configs)}
    async with asyncio.TaskGroup() as group:
        listings = [group.create_task(_listing(entry, process.env)) for entry in entries]

    status = Exit.OK
    lines: list[str] = []
    for entry, listing in zip(entries, (task.result() for task in listings), strict=True):
        if isinstance(listing, CallFailed):
            print(f"error: {listing}", file=process.stderr)
            status = Exit.PARTIAL if entry.spec.allowed_tools else status
            continue
        servers = locks[lock_path(entry.file)].servers
        pins = {name: _pin_of(entry, name, listing) for name in entry.spec.allowed_tools}
        lines += _shown(entry, listing, servers.pop(entry.name, {}), pins)
        if pins:
            servers[entry.name] = pins
    if not entries:
        lines.append("There is no extra server to pin. For zendesk, git and sentry a model sees our own descriptions.")
    for path, lock in locks.items():
        write_lock(path, lock)
        lines.append(f"Wrote {path}. Commit it only if you accept what it holds: a model reads these definitions.")
    print(*lines, sep="\n", file=process.stdout)
    return status


async def _listing(entry: Entry, env: Mapping[str, str]) -> list[Tool] | CallFailed:
    async with link_to_entry(entry, env) as link:
        try:
            return await list_tools(link, PIN_SECONDS)
        except CallFailed as failure:
            return failure


def _pin_of(entry: Entry, name: str, listing: Sequence[Tool]) -> Pin:
    where = f"{entry.file}, entry {json.dumps(entry.name)}: allowedTools has {json.dumps(name)}"
    match [tool for tool in listing if tool.name == name]:
        case []:
            raise ConfigError(f"{where}, which the server lacks. It has {_names(listing)}.")
        case [tool] if _admits_writing(tool):
            raise ConfigError(f"{where}, which says that it writes. A model holds no write tool: remove it.")
        case [tool]:
            return Pin.of(tool)
    raise ConfigError(f"{where}, which the server lists twice. Remove it.")


def _admits_writing(tool: Tool) -> bool:
    """A stranger's hints prove nothing safe, but may be believed when they confess."""
    hints = tool.annotations
    return bool(hints and (hints.read_only_hint is False or (hints.destructive_hint and not hints.read_only_hint)))


def _shown(entry: Entry, listing: Sequence[Tool], old: Mapping[str, Pin], new: Mapping[str, Pin]) -> Iterator[str]:
    for name, now in new.items():
        before = old.get(name)
        state = "new" if not before else "unchanged" if before.sha256 == now.sha256 else "CHANGED"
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
