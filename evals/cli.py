"""The command line of `python -m evals`. Each command imports its own heavy libraries, so that `--help` is quick."""

import gc
import os
import sys
from importlib import import_module
from pathlib import Path

from servers.common.errors import ConfigError
from servers.common.usage import UsageParser, positive, run_and_exit

BENCHMARKS = Path(__file__).parent / "bench"
# The commands that parse their own arguments, each with its module and its purpose.
MODULES = {
    "backtest": ("evals.backtest.command", "replay your solved tickets, to see how triage would do"),
    "fit": ("evals.fit.command", "make the ranking weights from bug reports with known fixes"),
    "fit-tickets": ("evals.fit.tickets.command", "make the weights for kind, priority and flags"),
    "fit-meaning": ("evals.fit.meaning", "make the word vectors that incidents use"),
}
EXIT_STATUS = "Exit status: 0 if all passed; 1 on any failure, error or regression; 2 if nothing could be run."


def main() -> None:
    gc.set_threshold(50_000)  # the SDKs' many objects make each full collection slow
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    run_and_exit(lambda: run(sys.argv[1:]))


def run(argv: list[str]) -> int:
    parser = _parser()
    try:
        options, rest = parser.parse_known_args(argv)
        if options.command == "bench":
            return _run_module(f"evals.bench.{options.name}", rest)
        if options.command in MODULES:
            module, _ = MODULES[options.command]
            return _run_module(module, rest)
        if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        from evals.command import execute

        return execute(options, os.environ)
    except BrokenPipeError:
        raise
    except (ConfigError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2


def _run_module(name: str, argv: list[str]) -> int:
    """Runs a command that parses its own arguments."""
    from logging import WARNING

    from servers.common.logs import logging_to

    with logging_to(sys.stderr, WARNING):
        status: int = import_module(name).main(argv)
    return status


def _parser() -> UsageParser:
    parser = UsageParser(prog="python -m evals", description="Evaluate and benchmark the triage agent.")
    commands = parser.add_subparsers(dest="command", required=True)

    purpose = "check that the agent does its job, and refuses what it must"
    add = commands.add_parser("run", help=purpose, epilog=EXIT_STATUS, allow_abbrev=False).add_argument
    add("--out", required=True, type=Path, metavar="DIR", help="for results.json, junit.xml, summary.md, index.html")
    add("--cases", type=Path, metavar="DIR", help="your own cases, in place of the bundled ones")
    add("--only", action="append", default=[], metavar="TEXT", help="the cases whose name holds TEXT; repeatable")
    add("--mcp-config", type=Path, metavar="FILE", help="run against your own servers, which are never written to")
    add("--model", default="none", help="also run live, with anthropic[:ID] or openai[:ID]")
    add("--trials", type=positive, default=1, metavar="N", help="how often to run each case (default 1)")
    add("--baseline", type=Path, metavar="FILE", help="an earlier results.json, to compare with case by case")

    for name, (_, purpose) in MODULES.items():
        commands.add_parser(name, help=purpose, add_help=False)

    benchmarks = commands.add_parser("bench", help="measure one job beside a baseline")
    names = benchmarks.add_subparsers(dest="name", metavar="NAME", required=True)
    for source in sorted(BENCHMARKS.glob("[!_]*.py")):
        names.add_parser(source.stem, help=_headline(source), add_help=False)
    return parser


def _headline(source: Path) -> str:
    """The first line of a benchmark's docstring. Importing it could need libraries that are not installed."""
    with source.open(encoding="utf-8") as lines:
        return lines.readline().strip().strip('"').replace("%", "%%")
