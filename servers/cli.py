"""`python -m servers`. Nothing heavy is imported until the arguments are known to be right."""

import argparse
import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NoReturn

from servers.common.errors import ConfigError, SourceError
from servers.common.usage import UsageParser, run_and_exit

DEFAULT_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
IMPORT_PROCESSES = 2  # a third would take an import past 250 MB
SERVERS = {
    "zendesk": "serve tickets, from Zendesk or a ticket database",
    "git": "serve Git repositories, read-only",
    "sentry": "serve Sentry issues",
    "all": "serve every source that is configured",
}


def parser() -> argparse.ArgumentParser:
    root = UsageParser(prog="python -m servers", description="The MCP servers behind ticket triage.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in SERVERS.items():
        serve = commands.add_parser(name, help=summary, description=_sentence(summary))
        add = serve.add_argument
        add("--demo", action="store_true", help="serve the built-in demo, ignoring real credentials")
        add("--repo", action="append", default=[], metavar="[NAME=]PATH", help="a repository; may repeat")
        add("--http", action="store_true", help="serve Streamable HTTP instead of stdio; needs TRIAGE_SERVER_TOKENS")
        add("--host", metavar="H", help=f"the address to listen on (default {DEFAULT_HOST})")
        add("--port", type=int, metavar="P", help=f"the port (default {DEFAULT_PORT}; 0 picks a free one)")
        add("--public-url", metavar="URL", help="the address that callers use behind a proxy; the OAuth audience")
        add("--allow-writes", action="store_true", help="offer add_internal_note to callers with the write scope")
        add("--allow-routing", action="store_true", help="offer route_ticket to callers with the route scope")
        add("--screenshots", action="store_true", help="return attached images, which cannot be redacted")
    summary = "add or update tickets from a Zendesk JSON export"
    importer = commands.add_parser("import", help=summary, description=_sentence(summary))
    importer.add_argument("file", type=Path, metavar="FILE", help="JSON, or a .zip or .gz of it")
    importer.add_argument("--db", type=Path, required=True, metavar="PATH", help="the ticket database; made if absent")
    return root


def run(argv: Sequence[str], env: Mapping[str, str]) -> int:
    try:
        options = parser().parse_args(argv)
        if options.command != "import" and not options.http:
            for flag in ("host", "port", "public_url"):
                if getattr(options, flag) is not None:
                    raise ConfigError(f"--{flag.replace('_', '-')} applies only to HTTP. Add --http.")

        from servers.common.logs import logging_to

        with logging_to(sys.stderr):
            if options.command == "import":
                _import(options.file, options.db)
            else:
                _serve(options, env)
    except (ConfigError, SourceError) as error:
        print(f"error: {_printable(str(error))}", file=sys.stderr)
        return 2
    return 0


def main() -> NoReturn:
    run_and_exit(lambda: run(sys.argv[1:], os.environ))


def _sentence(summary: str) -> str:
    return f"{summary[0].upper()}{summary[1:]}."


def _printable(message: str) -> str:
    from servers.common.text.clean import visible

    return " ".join(visible(message).splitlines())


def _import(export: Path, db: Path) -> None:
    from servers.zendesk.backends.sqlite.importer import import_tickets

    def tickets(count: int) -> str:
        return f"{count:,} ticket{'' if count == 1 else 's'}"

    processes = IMPORT_PROCESSES if (os.cpu_count() or 1) > 1 else 0
    summary = import_tickets(export.expanduser(), db.expanduser(), processes=processes)
    print(f"Imported {tickets(summary.imported)} into {db}.")
    if summary.outdated:
        print(f"Kept the database's newer state of {tickets(summary.outdated)}.")
    if summary.deleted:
        print(f"Removed {tickets(summary.deleted)} that Zendesk lists as deleted.")
    if summary.lacking_comments:
        print(f"Zendesk left comments out of {tickets(summary.lacking_comments)}. Fetch those threads from its API.")
    if summary.skipped:
        print(f"Skipped what is not a ticket: {_printable(', '.join(summary.skipped[:10]))}.")


def _serve(options: argparse.Namespace, env: Mapping[str, str]) -> None:
    import asyncio

    import structlog

    from servers.build import SOURCE_VARIABLES, build_services
    from servers.common.schema import ROLES
    from servers.common.settings import Settings
    from servers.hosting.address import Address
    from servers.hosting.serve import serve_http, serve_stdio

    settings = Settings(
        env=env,
        repos=options.repo,
        demo=options.demo,
        allow_writes=options.allow_writes,
        allow_routing=options.allow_routing,
        screenshots=options.screenshots,
    )
    roles = [role for role in ROLES if options.command in (role, "all")]

    async def serve() -> None:
        services = build_services(settings, roles)
        if not services:
            variables = " or ".join(name for role in roles for name in SOURCE_VARIABLES[role])
            flags = "--repo or --demo" if "git" in roles else "--demo"
            raise ConfigError(f"There is no source to serve. Set {variables}, or give {flags}.")
        if unconfigured := [role for role in roles if role not in services]:
            structlog.get_logger().warning("not_configured", servers=unconfigured)
        if options.http:
            port = DEFAULT_PORT if options.port is None else options.port
            address = Address(options.host or DEFAULT_HOST, port, options.public_url, by_role=options.command == "all")
            await serve_http(services, settings, address)
        else:
            await serve_stdio(services, settings)

    asyncio.run(serve())
