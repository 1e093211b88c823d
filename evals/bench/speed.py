"""Start-up, Zendesk requests, each interface, each feature at two sizes, and another release, as whole processes."""

import argparse
import json
import statistics
import tempfile
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evals.bench import _generated as generated
from evals.bench import _workloads as workloads
from evals.bench._processes import IMPORT_MCP, INTERFACES, Installation, TimedProcess
from evals.bench._slow_upstream import TICKET, searchable_queue, slow_upstream

LARGE_SIZES: dict[workloads.Workload, int] = {
    workloads.thread: 2000,
    workloads.mail: 200,
    workloads.bundle: 500,
    workloads.repository: 10 * generated.FILES,
    workloads.database: 100_000,
    workloads.batch: 1000,
    workloads.incident: 500,
    workloads.watch: 1000,
    workloads.backtest: 500,
}
IN_EVERY_RELEASE = (workloads.thread, workloads.repository, workloads.database, workloads.batch)


def start_up(product: Installation, options: Namespace) -> None:
    commands: dict[str, Callable[[], TimedProcess]] = {
        "Importing the MCP client and server": partial(product.python, "-c", IMPORT_MCP),
        "`--help`": partial(product.python, "-m", "agent", "--help"),
        "A usage error": partial(product.python, "-m", "agent", "triage", expect=2),
        "`triage 1042 --demo`": partial(product.triage, TICKET, "--demo"),
    }
    for ticket in options.ticket:
        commands[f"{ticket.name}, warm index"] = partial(product.triage, ticket, "--repo", options.repo)
    # Taking turns spreads any drift in the machine over all of them. The first round fills the caches.
    rounds = [[command().seconds for command in commands.values()] for _ in range(options.rounds + 1)][1:]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    _heading("Whole process", "Seconds", "Times the import")
    for name, seconds in zip(commands, medians, strict=True):
        _row(name, f"{seconds:.2f}", f"{seconds / medians[0]:.2f}")


def upstream(product: Installation, options: Namespace) -> None:
    _heading("Ticket 1042 over REST", "Seconds after start-up", "Requests")
    for delay in (0, 0.1):
        with slow_upstream(delay) as (env, asked):
            runs = [product.triage(TICKET, env=env | product.code) for _ in range(options.rounds)]
        seconds = statistics.median(json.loads(run.stdout)["usage"]["seconds"] for run in runs)
        _row(f"{delay * 1000:.0f} ms added to each request", f"{seconds:.2f}", len(asked) // len(runs))


def requests(product: Installation, _: Namespace) -> None:
    queues = {
        "40 similar tickets": [generated.report_of_one_fault(number) for number in range(161, 201)],
        "40 unrelated tickets": [generated.ticket(number) for number in range(161, 201)],
    }
    solved = [generated.report_of_one_fault(number, solved=True) for number in range(1, 161)]
    _heading("A `--query` batch, with 160 solved tickets beside it", "Zendesk requests a ticket")
    for name, rows in queues.items():
        with searchable_queue([*solved, *rows]) as (env, asked):
            reports = product.triage("--query", "status:open", env=env).stdout.splitlines()
        _row(name, f"{len(asked) / len(reports):.2f}")


def interfaces(product: Installation, options: Namespace) -> None:
    count, comments = _scaled(1000, options), _scaled(2000, options)
    rows = (generated.ticket(number, 3 if number <= count else comments) for number in range(1, count + 2))
    sources = product.database("interfaces", rows)[0] | product.code_and_sentry
    table = defaultdict(list)
    for interface in INTERFACES:
        with product.through(interface, sources) as env:
            product.triage(1, env=env)
            table["One ticket, seconds"].append(f"{product.triage(3, env=env).seconds:.2f}")
            table[f"{comments:,} comments, seconds"].append(f"{product.triage(count + 1, env=env).seconds:.2f}")
            batch = product.triage(*range(1, count + 1), env=env)
            table[f"{count:,} tickets, tickets a second"].append(f"{count / batch.seconds:.0f}")
            alone = product.triage(*range(1, count // 10 + 2), "--concurrency", 1, "--verbose", env=env)
            for tool, seconds in sorted(_tool_times(alone).items()):
                table[f"`{tool}`, median ms"].append(f"{statistics.median(seconds) * 1000:.1f}")
    _heading("With all three sources", *INTERFACES)
    for name, figures in table.items():
        _row(name, *figures)


def features(product: Installation, options: Namespace) -> None:
    product.triage(TICKET, "--demo")  # compiles the modules
    importing = statistics.median(product.python("-c", IMPORT_MCP).seconds for _ in range(options.rounds))
    _heading("Whole process", "Size", "Seconds", "Times the import", "Peak MB", "Seconds at a tenth of the size")
    for workload, large_size in LARGE_SIZES.items():
        size = _scaled(large_size, options)
        smaller, larger = workload(product, size // 10), workload(product, size)
        for name, large in larger.items():
            figures = (f"{large.seconds:.1f}", f"{large.seconds / importing:.1f}", f"{large.megabytes:.0f}")
            _row(name, f"{size:,}", *figures, f"{smaller[name].seconds:.1f}")


def release(product: Installation, options: Namespace) -> None:
    if not options.against:
        return
    other = Installation(product.folder / "other", options.against)
    for each in (product, other):
        each.triage(TICKET, "--demo")  # compiles the modules
    _heading("Against the other release", "Size", "Seconds", "Its seconds", "Times as fast", "Peak MB", "Its peak MB")
    for workload in IN_EVERY_RELEASE:
        size = _scaled(LARGE_SIZES[workload], options)
        timings, other_timings = workload(product, size), workload(other, size)
        for name, ours in timings.items():
            theirs = other_timings[name]
            seconds = (f"{ours.seconds:.1f}", f"{theirs.seconds:.1f}", f"{theirs.seconds / ours.seconds:.1f}")
            _row(name, f"{size:,}", *seconds, f"{ours.megabytes:.0f}", f"{theirs.megabytes:.0f}")


PARTS = {part.__name__: part for part in (start_up, upstream, requests, interfaces, features, release)}


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench speed", description=__doc__)
    parser.add_argument("--only", action="append", choices=PARTS, help="run this part; repeatable")
    parser.add_argument("--repo", type=Path, help="a large real repository, to time each --ticket against")
    parser.add_argument("--ticket", type=Path, action="append", default=[], help="a ticket file; repeatable")
    parser.add_argument("--against", type=Path, metavar="PYTHON", help="a Python that has another release installed")
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 100), metavar="N")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of every generated input")
    options = parser.parse_args(argv)
    if bool(options.repo) != bool(options.ticket):
        parser.error("--repo and --ticket go together")
    if "release" in (options.only or ()) and not options.against:
        parser.error("--only release needs --against")
    for name in options.only or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Installation(Path(folder)), options)
    return 0


def _scaled(size: int, options: Namespace) -> int:
    return max(10, round(size * float(options.scale)))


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
