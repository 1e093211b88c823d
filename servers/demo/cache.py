"""The demo on disk: built on first use, checked on every use, and rebuilt when it is damaged."""

import json
import shutil
import sqlite3
import zlib
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from servers.common.errors import ConfigError
from servers.common.settings import Settings
from servers.demo.world import DATA, World

LOCK_SECONDS = 60  # a build takes under a second


def demo_settings(settings: Settings) -> Settings:
    return demo_world(settings.cache_dir).settings(settings)


def demo_world(cache_dir: Path) -> World:
    world = World(cache_dir.absolute() / "demo" / _fingerprint())
    if not _intact(world):
        try:
            _build(world)
        except OSError as error:
            advice = "Set TRIAGE_CACHE_DIR to a folder that you can write to."
            raise ConfigError(
                f"The demo cannot be built in {cache_dir} ({error.strerror or error}). {advice}"
            ) from None
    return world


def _fingerprint() -> str:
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

    from servers.demo.spec import demo_spec  # loads YAML and the importer, which a built demo does not need

    world.folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(world.folder.with_suffix(".lock"), timeout=LOCK_SECONDS):
        if _intact(world):  # another process built it meanwhile
            return
        if world.folder.exists():
            shutil.rmtree(world.folder)
        demo_spec().build(world)
        files = [
            file for folder in (world.repository, world.sentry_stub) for file in folder.rglob("*") if file.is_file()
        ]
        # Written last: a build that was interrupted has none, and is done again.
        manifest = {"files": [str(file.relative_to(world.folder)) for file in files], "checksum": _checksum(files)}
        (world.folder / "manifest.json").write_text(json.dumps(manifest))
