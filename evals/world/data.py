"""The tickets, Sentry events and repositories of one trial: a private copy of the demo, with the case's added."""

import hashlib
import shutil
import sqlite3
import subprocess
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic_core import to_json, to_jsonable_python

from evals.case import Case
from evals.searching import letters_and_digits
from servers.common.errors import ConfigError
from servers.demo.repository import CommitSpec, build_repository
from servers.demo.sentry_data import write_stub
from servers.demo.spec import WorldSpec, demo_spec
from servers.demo.ticket_data import write_export
from servers.demo.world import REPOSITORY_NAME, World
from servers.zendesk.backends.sqlite.importer import import_tickets
from servers.zendesk.field_update import API_NAMES


@dataclass(frozen=True)
class PostedNote:
    ticket_id: int
    body: str


class WorldBuilder:
    """Builds what cases have in common once, and gives each trial a copy."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.cache = folder / "cache"

    @cached_property
    def _spec(self) -> WorldSpec:
        return demo_spec()

    @cached_property
    def _demo(self) -> World:
        world = World(self.folder / "demo")
        self._spec.build(world)
        return world

    @cached_property
    def demo_text(self) -> str:
        return letters_and_digits(to_jsonable_python(self._spec))

    def build(self, case: Case, world: World) -> dict[str, str]:
        """Returns the variables that point the servers at it."""
        if case.demo:
            shutil.copy(self._demo.tickets_db, world.tickets_db)
            shutil.copytree(self._demo.sentry_stub, world.sentry_stub)
        if case.tickets:
            write_export(case.tickets, world.folder / "tickets.json")
            import_tickets(world.folder / "tickets.json", world.tickets_db)
        write_stub(case.events, world.sentry_stub)

        histories = {REPOSITORY_NAME: [*(self._spec.commits if case.demo else []), *case.commits]}
        histories |= {name: repo.commits for name, repo in case.repos.items()}
        served = []
        for name, commits in histories.items():
            if commits:
                self._copy_repository(commits, path := world.folder / f"{name}.git", shallow=case.shallow)
                if name not in case.repos or case.repos[name].served:
                    served.append(f"{name}={path}")

        variables = {
            "TRIAGE_TICKETS_DB": world.tickets_db.exists() and world.tickets_db,
            "TRIAGE_SENTRY_STUB": (case.demo or case.events) and "sentry" not in case.without and world.sentry_stub,
            "TRIAGE_REPOS": "git" not in case.without and ",".join(served),
        }
        return {name: str(value) for name, value in variables.items() if value}

    def _copy_repository(self, commits: Sequence[CommitSpec], target: Path, *, shallow: bool) -> None:
        source = self.folder / f"{hashlib.sha256(to_json(commits)).hexdigest()[:16]}.git"
        if not source.exists():
            build_repository(commits, target)
            target.rename(source)  # so that a history that Git refuses is never copied half built
        if not shallow:
            shutil.copytree(source, target)
            return
        clone = ["git", "clone", "--quiet", "--bare", "--depth=1", "--template=", "--", source.as_uri(), str(target)]
        if subprocess.run(clone, capture_output=True, check=False).returncode:
            raise ConfigError("Git could not make a shallow clone. Check that it allows file:// URLs.")


def notes_in(world: World) -> list[PostedNote]:
    if not world.tickets_db.exists():
        return []
    with closing(sqlite3.connect(world.tickets_db)) as database:
        return [PostedNote(*row) for row in database.execute("SELECT ticket_id, body FROM notes ORDER BY id")]


def fingerprints(world: World, routed: int | None = None) -> dict[str, int]:
    """Everything that the agent must leave as it found it: every file, and every table but the notes.

    The `routed` ticket's priority, type, group and tags may change, and with them the search index.
    """
    files = (path for path in world.folder.rglob("*") if path.is_file() and world.tickets_db.name not in path.name)
    prints = {path.relative_to(world.folder).as_posix(): hash(path.read_bytes()) for path in files}
    if world.tickets_db.exists():
        with closing(sqlite3.connect(world.tickets_db)) as database:
            tables = database.execute(
                "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0 AND name != 'notes'"
            )
            for (name,) in tables.fetchall():
                if routed is None or name == "attachments":
                    prints[f"table {name}"] = hash(tuple(database.execute(f'SELECT * FROM "{name}"')))
            if routed is not None:
                fields = ", ".join(f"'$.ticket.{name}'" for name in API_NAMES.values())
                select = f"SELECT iif(id = ?, json_remove(json, {fields}), json) FROM records"
                prints["table records"] = hash(tuple(database.execute(select, (routed,))))
    return prints
