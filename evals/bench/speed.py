"""Start-up, batches, slow upstreams, each interface, and growth with the input, as whole processes."""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evals.bench import _generated as generated
from evals.bench._slow_upstream import TICKET, searchable_queue, slow_upstream
from evals.bench.load import serving
from servers.common.schema import ROLES
from servers.demo.cache import demo_world

IMPORT_MCP = "from mcp import Client; from mcp.server.mcpserver import MCPServer"
INTERFACES = ("in-process", "stdio", "HTTP")
Env = Mapping[str, str]


@dataclass(frozen=True)
class TimedProcess:
    seconds: float
    megabytes: float
    stdout: str
    stderr: str


class Bench:
    def __init__(self, folder: Path, options: argparse.Namespace) -> None:
        self.folder, self.options = folder, options
        ours = ("TRIAGE_", "ZENDESK_", "SENTRY_", "PYTHONDONTWRITEBYTECODE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.env["TRIAGE_CACHE_DIR"] = str(folder / "cache")
        demo = demo_world(folder / "cache")
        self.code = {"TRIAGE_REPOS": str(demo.repository)}
        self.code_and_sentry = self.code | {"TRIAGE_SENTRY_STUB": str(demo.sentry_stub)}

    def scaled(self, size: int) -> int:
        return max(1, round(size * float(self.options.scale)))

    def python(self, *arguments: object, env: Env | None = None, expect: int = 0) -> TimedProcess:
        """A run that fails is fast, so it ends the benchmark."""
        # Linux counts a parent's memory in its child's peak, so a small process starts the one that is measured.
        meter = Path(__file__).with_name("_meter.py")
        command = [sys.executable, "-S", str(meter), sys.executable, *map(str, arguments)]
        ran = subprocess.run(command, env={**self.env, **(env or {})}, capture_output=True, text=True)
        stderr, _, figures = ran.stderr.rstrip().rpartition("\n")
        if ran.returncode != expect:
            raise SystemExit(f"error: {' '.join(command[4:9])} ended with {ran.returncode}: {stderr[-500:]}")
        seconds, megabytes = map(float, figures.split())
        return TimedProcess(seconds, megabytes, ran.stdout, stderr)

    def triage(self, *arguments: object, env: Env | None = None) -> TimedProcess:
        return self.python("-m", "agent", "triage", *arguments, "--format", "json", env=env)

    def database(self, name: str, rows: Iterator[dict[str, object]]) -> tuple[dict[str, str], TimedProcess]:
        export, database = generated.write_export(self.folder / "export.json", rows), self.folder / f"{name}.db"
        return {"TRIAGE_TICKETS_DB": str(database)}, self.python("-m", "servers", "import", export, "--db", database)

    @contextmanager
    def through(self, interface: str, sources: Env) -> Iterator[Env]:
        """The variables with which the agent reaches these sources through an interface."""
        if interface == "in-process":
            yield sources
        elif interface == "stdio":
            env = {**sources, "TRIAGE_CACHE_DIR": self.env["TRIAGE_CACHE_DIR"]}
            command = {"command": sys.executable, "env": env}
            yield self._config({role: {**command, "args": ["-m", "servers", role]} for role in ROLES})
        else:
            token = secrets.token_hex(16)
            env = {**self.env, **sources, "TRIAGE_SERVER_TOKENS": f"bench:read:{token}"}
            with serving(["servers", "all", "--http", "--port", "0"], env) as port:
                entry = {"type": "http", "headers": {"Authorization": f"Bearer {token}"}}
                yield self._config({role: {**entry, "url": f"http://127.0.0.1:{port}/{role}/mcp"} for role in ROLES})

    def _config(self, servers: Mapping[str, object]) -> Env:
        (config := self.folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return {"TRIAGE_MCP_CONFIG": str(config)}


def start_up(bench: Bench) -> None:
    commands: dict[str, Callable[[], TimedProcess]] = {
        "Importing the MCP client and server": lambda: bench.python("-c", IMPORT_MCP),
        "`--help`": lambda: bench.python("-m", "agent", "--help"),
        "A usage error": lambda: bench.python("-m", "agent", "triage", expect=2),
        "`triage 1042 --demo`": lambda: bench.triage(TICKET, "--demo"),
    }
    for ticket in bench.options.ticket:
        commands[f"{ticket.name}, warm index"] = lambda file=ticket: bench.triage(file, "--repo", bench.options.repo)  # type: ignore[misc]
    # Taking turns spreads any drift in the machine over all of them. The first round fills the caches.
    rounds = [[command().seconds for command in commands.values()] for _ in range(bench.options.rounds + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    _heading("Whole process", "Seconds", "Times the import")
    for name, seconds in zip(commands, medians, strict=True):
        _row(name, f"{seconds:.2f}", f"{seconds / medians[0]:.2f}")


def upstream(bench: Bench) -> None:
    _heading("Ticket 1042 over REST", "Seconds after start-up", "Requests")
    for delay in (0, 0.1):
        with slow_upstream(delay) as (env, asked):
            runs = [bench.triage(TICKET, env=env | bench.code) for _ in range(bench.options.rounds)]
        seconds = statistics.median(json.loads(run.stdout)["usage"]["seconds"] for run in runs)
        _row(f"{delay * 1000:.0f} ms added to each request", f"{seconds:.2f}", len(asked) // len(runs))


def requests(bench: Bench) -> None:
    queues = {
        "40 similar tickets": [generated.report_of_one_fault(number, "open") for number in range(1, 41)],
        "40 unrelated tickets": [generated.ticket(number) | {"status": "open"} for number in range(1, 41)],
    }
    solved = [generated.report_of_one_fault(number, "solved") for number in range(41, 201)]
    _heading("A `--query` batch, with 160 solved tickets beside it", "Zendesk requests a ticket")
    for name, rows in queues.items():
        with searchable_queue([*solved, *rows]) as (env, asked):
            reports = bench.triage("--query", "status:open", env=env).stdout.splitlines()
        _row(name, f"{len(asked) / len(reports):.2f}")


def interfaces(bench: Bench) -> None:
    count, comments = bench.scaled(1000), bench.scaled(2000)
    rows = (generated.ticket(number, 3 if number <= count else comments) for number in range(1, count + 2))
    sources = bench.database("interfaces", rows)[0] | bench.code_and_sentry
    table = defaultdict(list)
    for interface in INTERFACES:
        with bench.through(interface, sources) as env:
            bench.triage(1, env=env)
            table["One ticket, seconds"].append(f"{bench.triage(3, env=env).seconds:.2f}")
            table[f"{comments:,} comments, seconds"].append(f"{bench.triage(count + 1, env=env).seconds:.2f}")
            batch = bench.triage(*range(1, count + 1), env=env)
            table[f"{count:,} tickets, tickets a second"].append(f"{count / batch.seconds:.0f}")
            alone = bench.triage(*range(1, count // 10 + 2), "--concurrency", 1, "--verbose", env=env)
            for tool, seconds in sorted(_tool_times(alone).items()):
                table[f"`{tool}`, median ms"].append(f"{statistics.median(seconds) * 1000:.1f}")
    _heading("With all three sources", *INTERFACES)
    for name, figures in table.items():
        _row(name, *figures)


def growth(bench: Bench) -> None:
    def thread(size: int) -> dict[str, TimedProcess]:
        env, _ = bench.database(f"thread{size}", iter([generated.ticket(1, size)]))
        return {"Triage, comments in the ticket": bench.triage(1, env=env | bench.code)}

    def bundle(size: int) -> dict[str, TimedProcess]:
        env, _ = bench.database(f"bundle{size}", iter([generated.ticket_with_bundle(size)]))
        return {"Triage, MB of logs unpacked": bench.triage(1, env=env | bench.code)}

    def database(size: int) -> dict[str, TimedProcess]:
        env, imported = bench.database(f"tickets{size}", map(generated.ticket, range(1, size + 1)))
        batch = bench.triage(*range(1, min(size, 200) + 1), env=env | bench.code_and_sentry)
        return {"Import, tickets": imported, "Triage 200, tickets in the database": batch}

    def repository(size: int) -> dict[str, TimedProcess]:
        env, _ = bench.database(f"repository{size}", iter([generated.ticket(1)]))
        env["TRIAGE_REPOS"] = str(generated.repository(bench.folder / f"code{size}.git", size / generated.FILES))
        return {f"Triage, {state} index, source files": bench.triage(1, env=env) for state in ("cold", "warm")}

    _heading("Ten times the input", "Size", "Seconds", "Peak MB", "Time grows", "Memory grows")
    for measure, size in ((thread, 200), (bundle, 100), (database, 10_000), (repository, generated.FILES)):
        size = bench.scaled(size)
        smaller, larger = measure(size), measure(10 * size)
        for name, small in smaller.items():
            large = larger[name]
            sizes, seconds = f"{size:,}; {10 * size:,}", f"{small.seconds:.1f}; {large.seconds:.1f}"
            ratios = (f"{large.seconds / small.seconds:.1f}x", f"{large.megabytes / small.megabytes:.1f}x")
            _row(name, sizes, seconds, f"{small.megabytes:.0f}; {large.megabytes:.0f}", *ratios)


PARTS = {part.__name__: part for part in (start_up, upstream, requests, interfaces, growth)}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench speed", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; repeatable")
    parser.add_argument("--repo", type=Path, help="a large real repository, to time each --ticket against")
    parser.add_argument("--ticket", type=Path, action="append", default=[], help="a ticket file; repeatable")
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 100), metavar="N")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of every generated input")
    options = parser.parse_args(argv)
    if bool(options.repo) != bool(options.ticket):
        parser.error("--repo and --ticket go together")
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options)
        for name in options.only or PARTS:
            PARTS[name](bench)
    return 0


def _tool_times(run: TimedProcess) -> dict[str, list[float]]:
    times = defaultdict(list)
    for event in map(json.loads, run.stderr.splitlines()):
        if event["event"] == "tool_call":
            times[event["tool"]].append(event["seconds"])
    return times


def _heading(*columns: str) -> None:
    print()
    _row(*columns)
    print("|---|" + "--:|" * (len(columns) - 1))


def _row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
