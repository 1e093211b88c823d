"""Arguments in, exit status out. Everything heavy is imported by the command that needs it."""

import argparse
import sys
from importlib import import_module
from pathlib import Path

BENCHMARKS = Path(__file__).parent / "bench"


def main() -> None:
    sys.exit(run(sys.argv[1:]))


def run(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals", description="Evaluate and benchmark the triage agent.")
    commands = parser.add_subparsers(dest="command", required=True)
    benchmarks = commands.add_parser("bench", help="measure one job beside a baseline")
    names = benchmarks.add_subparsers(dest="name", metavar="NAME", required=True)
    for source in sorted(BENCHMARKS.glob("[!_]*.py")):
        names.add_parser(source.stem, help=_headline(source), add_help=False)
    arguments, rest = parser.parse_known_args(argv)
    status: int = import_module(f"evals.bench.{arguments.name}").main(rest)
    return status


def _headline(source: Path) -> str:
    """Read from the file, since importing a benchmark may need libraries that only it uses."""
    with source.open(encoding="utf-8") as lines:
        return lines.readline().strip().strip('"').replace("%", "%%")
