"""The demo's commits, Sentry issues and tickets, read from data/ and built into a folder."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from servers.demo.repository import CommitSpec, build_repository
from servers.demo.sentry_data import IssueSpec, write_stub
from servers.demo.ticket_data import TicketSpec, write_export
from servers.demo.world import DATA, World
from servers.zendesk.backends.sqlite.importer import import_tickets

_TRACE = re.compile(r"\{trace:([\w-]+)\}")


@dataclass
class WorldSpec:
    """The contents of a World. Tests and evals add to its lists before building."""

    commits: list[CommitSpec]
    issues: list[IssueSpec]
    tickets: list[TicketSpec]

    def build(self, world: World) -> dict[str, str]:
        """Returns the SHA of each named commit."""
        write_stub(self.issues, world.sentry_stub)
        with tempfile.TemporaryDirectory() as scratch:
            export = Path(scratch, "tickets.json")
            write_export(self.tickets, export)
            import_tickets(export, world.tickets_db)
        return build_repository(self.commits, world.repository)


def demo_spec() -> WorldSpec:
    return WorldSpec(
        commits=[CommitSpec(**commit) for commit in _read("history.yaml")],
        issues=[IssueSpec(**issue) for issue in _read("issues.yaml")],
        tickets=[TicketSpec(**ticket) for ticket in _read("tickets.yaml")["tickets"]],
    )


def recorded_trace(name: str) -> str:
    return (DATA / "traces" / f"{name}.txt").read_text(encoding="utf-8").rstrip("\n")


class _Loader(yaml.CBaseLoader):
    """Leaves every value as text, for the specs to convert, with {trace:NAME} filled in."""

    def construct_scalar(self, node: Any) -> str:
        return _TRACE.sub(lambda found: recorded_trace(found[1]), node.value)


def _read(name: str) -> Any:
    return yaml.load((DATA / name).read_bytes(), _Loader)
