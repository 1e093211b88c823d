"""The time of each Git tool that mcp-server-git also has, side by side over stdio."""

import asyncio
import os
import shlex
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mcp import Client, StdioServerParameters

from servers.common.usage import UsageParser, positive
from servers.git.ranking.index.roles import FileRole, role_of
from servers.git.repo.repository import GitRepository, decode

ToolRequest = tuple[str, dict[str, Any]]
Job = tuple[str, ToolRequest, ToolRequest]  # its name, our call, and the peer's


def main(argv: list[str]) -> int:
    parser = UsageParser(prog="python -m evals bench git_tools", description=__doc__)
    parser.add_argument("repo", type=Path, help="a clone")
    parser.add_argument("peer", help="the command that starts mcp-server-git")
    parser.add_argument("--calls", type=positive, default=40, help="how many calls of each tool")
    arguments = parser.parse_args(argv)
    asyncio.run(_compare(arguments.repo.resolve(), shlex.split(arguments.peer), arguments.calls))
    return 0


async def _compare(path: Path, peer_command: list[str], calls: int) -> None:
    repo = GitRepository("repo", path, os.environ)
    commits = decode(await repo.run("rev-list", "--no-merges", f"--max-count={calls}", "HEAD", "--")).split()
    files = [file.path for file in await repo.tree(commits[0]) if role_of(file.path) is FileRole.CODE and file.size]
    await repo.close()
    our_arguments = ["-m", "servers", "git", "--repo", str(path)]
    quiet = {"TRIAGE_AUDIT_LOG": os.devnull}
    times: dict[str, tuple[list[float], list[float]]] = {}
    async with (
        Client(StdioServerParameters(command=sys.executable, args=our_arguments, env=quiet)) as ours,
        Client(StdioServerParameters(command=peer_command[0], args=peer_command[1:])) as peer,
    ):
        for name, our_call, peer_call in _jobs(path, commits, files[:: max(1, len(files) // calls)][:calls]):
            mine, theirs = times.setdefault(name, ([], []))
            mine.append(await _seconds(ours, our_call))
            theirs.append(await _seconds(peer, peer_call))
    print(f"{'median of a call, in ms':34}{'calls':>6}{'ours':>8}{'peer':>8}{'times as fast':>15}")
    for name, (mine, theirs) in times.items():
        own, other = 1000 * statistics.median(mine), 1000 * statistics.median(theirs)
        print(f"{name:34}{len(mine):6}{own:8.1f}{other:8.1f}{other / own:15.1f}")


def _jobs(path: Path, commits: list[str], files: list[str]) -> Iterator[Job]:
    """No question is asked twice, so that none is answered from memory."""
    in_repo = {"repo_path": str(path)}
    for count in range(1, len(commits) + 1):
        yield "history, git_log", ("history", {"limit": count}), ("git_log", in_repo | {"max_count": count})
    for sha in commits:
        yield "show_commit, git_show", ("show_commit", {"rev": sha}), ("git_show", in_repo | {"revision": sha})
    for file in files:
        yield (
            "read_file, git_show of a file",
            ("read_file", {"path": file}),
            ("git_show", in_repo | {"revision": f"HEAD:{file}"}),
        )


async def _seconds(client: Client, request: ToolRequest) -> float:
    began = time.perf_counter()
    reply = await client.call_tool(*request)
    if reply.is_error:
        raise SystemExit(f"{request[0]} failed: {reply.content}")
    return time.perf_counter() - began
