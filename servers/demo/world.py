"""The demo on disk: built on first use, checked on every use, and rebuilt when it is damaged."""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

from servers.common.errors import ConfigError
from servers.common.settings import Settings

DATA = Path(__file__).with_name("data")
REPOSITORY_NAME = "tallywick"
LOCK_SECONDS = 60  # a build takes under a second

_REAL_SOURCES = ("ZENDESK_", "SENTRY_", "TRIAGE_REPOS", "TRIAGE_TICKETS_DB", "TRIAGE_SENTRY_STUB")


@dataclass(frozen=True)
class World:
    """A folder that holds a ticket database, a Sentry stub and a repository."""

    folder: Path

    @property
    def tickets_db(self) -> Path:
        return self.folder / "tickets.db"

    @property
    def sentry_stub(self) -> Path:
        return self.folder / "sentry"

    @property
    def repository(self) -> Path:
        return self.folder / f"{REPOSITORY_NAME}.git"

    def settings(self, settings: Settings) -> Settings:
        """These settings, with this world in place of every source that a variable names."""
        env = {name: value for name, value in settings.env.items() if not name.startswith(_REAL_SOURCES)}
        env |= {"TRIAGE_TICKETS_DB": str(self.tickets_db), "TRIAGE_SENTRY_STUB": str(self.sentry_stub)}
        return replace(settings, env=env, repos=(f"{REPOSITORY_NAME}={self.repository}", *settings.repos), demo=False)


def demo_settings(settings: Settings) -> Settings:
    return demo_world(settings.cache_dir).settings(settings)


def demo_world(cache_dir: Path) -> World:
    world = World(cache_dir.absolute() / "demo" / _edition())
    if not _intact(world):
        try:
            _build(world)
        except OSError as error:
            advice = "Set TRIAGE_CACHE_DIR to a folder that you can write to."
            raise ConfigError(
                f"The demo cannot be built in {cache_dir} ({error.strerror or error}). {advice}"
            ) from None
    return world


def _edition() -> str:
    """Changes with the demo's data, and with the code that turns it into a database and a stub."""
    servers = DATA.parents[1]
    code = (file for package in ("demo", "common", "zendesk") for file in (servers / package).rglob("*.py"))
    return f"{_checksum(sorted([*DATA.rglob('*.*'), *code])):08x}"


def _checksum(files: Iterable[Path]) -> int:
    checksum = 0
    for file in files:
        checksum = zlib.crc32(file.read_bytes(), checksum)
    return checksum


def _intact(world: World) -> bool:
    try:
        manifest = json.loads((world.folder / "manifest.json").read_bytes())
        # The database gains notes, so it has no fixed checksum.
        with closing(sqlite3.connect(f"{world.tickets_db.as_uri()}?mode=ro", uri=True)) as database:
            has_tables = database.execute("SELECT 1 FROM sqlite_master").fetchone()
            sound = has_tables and database.execute("PRAGMA quick_check").fetchone() == ("ok",)
        return bool(sound and _checksum(world.folder / name for name in manifest["files"]) == manifest["checksum"])
    except (OSError, ValueError, LookupError, TypeError, sqlite3.Error):
        return False


def _build(world: World) -> None:
    from filelock import FileLock

    from servers.demo.story import demo_story

    world.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(world.folder.with_suffix(".lock"), timeout=LOCK_SECONDS):
        if _intact(world):  # another process built it meanwhile
            return
        if world.folder.exists():
            shutil.rmtree(world.folder)
        demo_story().build(world)
        files = [
            file for folder in (world.repository, world.sentry_stub) for file in folder.rglob("*") if file.is_file()
        ]
        # Written last: a build that was interrupted has none, and is done again.
        manifest = {"files": [str(file.relative_to(world.folder)) for file in files], "checksum": _checksum(files)}
        (world.folder / "manifest.json").write_text(json.dumps(manifest))
