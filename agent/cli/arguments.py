"""The command line."""

import argparse
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import BinaryIO

from agent.ticket_ref import TicketFile, parse_tickets
from servers.common.errors import ConfigError
from servers.common.text.clean import printable
from servers.common.usage import UsageParser, positive

AddArgument = Callable[..., object]

_EXIT_STATUS = """exit status:
  0  every ticket was fully triaged
  1  a ticket could not be read, or a note was not posted
  2  wrong usage or configuration; nothing ran
  3  reports were printed, but a source or the model failed
  4  ask refused the request"""


def parse(argv: Sequence[str] | None, stdin: BinaryIO) -> argparse.Namespace:
    """Finds every mistake that the arguments alone show, before a library is imported. Raises ConfigError."""
    options = parser().parse_args(argv)
    if (query := getattr(options, "query", None)) is not None and not query.strip():
        raise ConfigError("--query is empty. Give a search such as 'status:open tags:escalated'.")
    if options.command in ("triage", "watch"):
        options.post |= options.apply
    if options.command == "watch" and not options.query and not options.demo:
        raise ConfigError("Give --query, such as --query 'status<solved'. To see it work: python -m agent watch --demo")
    if options.command == "triage":
        _check_triage(options)
    options.tickets = [ref for typed in getattr(options, "tickets", []) for ref in parse_tickets(typed, stdin)]
    if any(isinstance(ref, TicketFile) for ref in options.tickets):
        if options.command == "triage" and options.post:
            flag = "--apply" if options.apply else "--post"
            raise ConfigError(f"{flag} needs a ticket's number or URL: a file has no ticket to post to.")
        if options.command == "ask" and len(options.tickets) > 1:
            raise ConfigError("A ticket file must be the only --ticket. Import the tickets to ask about several.")
    return options


def _check_triage(options: argparse.Namespace) -> None:
    if not options.tickets and not options.query:
        raise ConfigError("Name a ticket or give --query. To see it work: python -m agent triage 1042 --demo")
    if options.tickets.count("-") > 1:
        raise ConfigError("Standard input holds one ticket. Give - once.")


def parser() -> argparse.ArgumentParser:
    top = UsageParser(
        prog="python -m agent",
        description="Triage support tickets against Zendesk, Sentry and Git.\nTry: python -m agent triage 1042 --demo",
        epilog=_EXIT_STATUS,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = top.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=purpose, description=f"{purpose.capitalize()}.", allow_abbrev=False)
        added.add_argument("-v", "--verbose", action="store_true", help="log every tool call")
        return added

    triage = command("triage", "report what broke, where, which commit caused it and what to do")
    triage.add_argument("tickets", nargs="*", metavar="TICKET", help="a number, URL, .md/.txt/.eml/.json file, or -")
    triage.add_argument("--query", metavar="SEARCH", help="also triage every ticket that this search finds")

    watch = command("watch", "triage each ticket that matches a search, when it arrives and when its customer writes")
    watch.add_argument("--query", metavar="SEARCH", help="the tickets to watch, such as 'status<solved'")
    watch.add_argument("--interval", type=_seconds, metavar="SECONDS", help="between polls (default 30)")
    purpose = "serve /webhook and /healthz; needs ZENDESK_WEBHOOK_SECRET"
    watch.add_argument("--listen", type=_address, metavar="HOST:PORT", help=purpose)

    for each in (triage, watch):
        each.add_argument("--post", action="store_true", help="add the report to the ticket as a private note")
        each.add_argument("--apply", action="store_true", help="post, and set priority, type, group and tags")
        each.add_argument("--concurrency", type=positive, default=8, metavar="N", help="tickets at once (default 8)")
        each.add_argument("--format", choices=("text", "markdown", "json", "table"), default="text")

    ask = command("ask", "answer a question across tickets, errors and code, with a model")
    ask.add_argument("prompt", metavar="PROMPT")
    ask.add_argument(
        "--ticket", dest="tickets", metavar="TICKET", action="append", default=[], help="a ticket that it may read"
    )
    ask.add_argument("--query", metavar="SEARCH", help="also give it the rules' findings on the tickets found")

    doctor = command("doctor", "check each server, credential and the team's file, and say what to fix")

    ask.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    for each in (triage, watch, doctor):
        add_team(each)
    for each in (triage, watch, ask):
        _add_sources(each, with_rev=True)
        add = add_model(each, with_budget=True)
        add("--screenshots", action="store_true", help="show the model attached images, which cannot be redacted")
        add("--transcript", type=Path, metavar="DIR", help="save each run's redacted requests and tool calls")
    _add_sources(doctor, with_rev=False)
    add_model(doctor, with_budget=False)

    pin = command("pin", "show the extra servers' tools and write mcp.lock.json beside the config")
    pin.add_argument("--mcp-config", action="append", default=[], type=Path, metavar="FILE")
    return top


def add_team(command: argparse.ArgumentParser) -> None:
    command.add_argument("--team", type=Path, metavar="FILE", help="the team's rules, signature and replies (TOML)")


def add_local_sources(command: argparse.ArgumentParser) -> AddArgument:
    """Returns what adds to the same group."""
    add = command.add_argument_group("sources").add_argument
    add("--demo", action="store_true", help="use the invented demo product, and ignore real credentials")
    add("--repo", action="append", default=[], metavar="[NAME=]PATH", help="a Git repository; repeatable")
    return add


def _add_sources(command: argparse.ArgumentParser, *, with_rev: bool) -> None:
    add = add_local_sources(command)
    if with_rev:
        purpose = "the revision that the customer runs"
        add("--rev", action="append", default=[], type=_revision, metavar="[NAME=]REV", help=purpose)
    add("--mcp-config", action="append", default=[], type=Path, metavar="FILE", help="an .mcp.json; repeatable")


def _revision(typed: str) -> str:
    """Without what a paste may bring along. No name of a revision holds a space or ends in a full stop."""
    parts = (printable(part).strip().lstrip("\"'`").rstrip("\"'`,.;") for part in typed.split("="))
    return "=".join(parts)


def _seconds(typed: str) -> float:
    if not re.fullmatch(r"[0-9]{1,6}(\.[0-9]+)?", typed.strip()) or float(typed) == 0:
        raise argparse.ArgumentTypeError(f"{typed!r} is not a number of seconds above 0")
    return float(typed)


def _address(typed: str) -> tuple[str, int]:
    """With no host, only this machine can connect."""
    host, _, port = typed.strip().rpartition(":")
    if not re.fullmatch("[0-9]{1,5}", port) or "/" in host:
        raise argparse.ArgumentTypeError(f"{typed!r} is not HOST:PORT, such as 127.0.0.1:8080")
    return host.strip("[]") or "127.0.0.1", int(port)


def add_model(command: argparse.ArgumentParser, *, with_budget: bool) -> AddArgument:
    """Returns what adds to the same group."""
    add = command.add_argument_group("model").add_argument
    add("--model", help="none (the default), anthropic[:ID] or openai[:ID]")
    if with_budget:
        for limit in ("turns", "tool-calls", "tokens", "seconds"):
            add(f"--max-{limit}", type=positive, metavar="N", help=f"the model's {limit.replace('-', ' ')} a ticket")
    return add
