"""`python -m evals backtest`. Its arguments are checked before any heavy library is imported."""

import asyncio
import os
import signal
import sys
from argparse import Namespace
from pathlib import Path

from agent.cli.arguments import add_local_sources, add_model, add_team
from agent.process import Process
from servers.common.errors import ConfigError
from servers.common.usage import UsageParser, positive

USUAL_TICKETS = 500
MOST_TICKETS = 1000  # as many as Zendesk's search gives
EXIT_STATUS = "Exit status: 0 if the page was written; 1 if no ticket could be replayed; 2 for wrong usage."


def main(argv: list[str]) -> int:
    options = parse(argv)
    from evals.backtest.run import run_backtest

    # Ends as Ctrl-C does, so that the copy of the tickets is deleted.
    stops = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    handlers = {each: signal.getsignal(each) for each in stops if signal.getsignal(each) != signal.SIG_IGN}
    for number in handlers:
        signal.signal(number, lambda *_: signal.raise_signal(signal.SIGINT))
    try:
        return asyncio.run(run_backtest(options, Process(os.environ, sys.stdin.buffer, sys.stdout, sys.stderr)))
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def parse(argv: list[str]) -> Namespace:
    """Raises ConfigError."""
    purpose = "Replay solved tickets as they arrived, and compare with what the team did. No ticket is changed."
    parser = UsageParser(prog="python -m evals backtest", description=purpose, epilog=EXIT_STATUS, allow_abbrev=False)
    add = parser.add_argument
    add("--query", metavar="SEARCH", help="the solved tickets to replay, such as 'created>2026-09-01'")
    add("--out", type=Path, default=Path("backtest"), metavar="DIR", help="for index.html and backtest.json")
    purpose = f"how many tickets to replay (default {USUAL_TICKETS}, at most {MOST_TICKETS:,})"
    add("--limit", type=positive, default=USUAL_TICKETS, metavar="N", help=purpose)
    add_team(parser)
    add_local_sources(parser)
    add_model(parser, with_budget=True)
    options = parser.parse_args(argv)
    if options.demo and options.query is None:
        options.query = "status>=solved"
    if not (options.query or "").strip():
        raise ConfigError("Give --query, such as 'created>2026-09-01'. To see it work: python -m evals backtest --demo")
    if options.limit > MOST_TICKETS:
        raise ConfigError(f"--limit is at most {MOST_TICKETS:,}. For more, run one backtest for each period.")
    return options
