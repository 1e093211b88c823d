"""The index on disk: a key-value cache in SQLite, limited in size, which several processes can share."""

import sqlite3
import threading
import time
import zlib
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import structlog

FORMAT = 5  # raise it when records or search terms change: the index is then built afresh
MAX_BYTES = 1 << 30
BUSY_SECONDS = 2  # past this, rebuilding a value is quicker than waiting for another process
_KEYS_PER_QUERY = 500
_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
_SCHEMA = """
PRAGMA page_size = 16384;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS entries (key TEXT UNIQUE, day INTEGER, crc INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS by_day ON entries (day);
"""


class IndexStore:
    """Never raises: a value that cannot be read is a miss, and one that cannot be written is built again later."""

    def __init__(self, directory: Path, max_bytes: int = MAX_BYTES) -> None:
        self.path = directory / f"index-{FORMAT}.sqlite"
        self._max_bytes = max_bytes
        self._lock = threading.Lock()
        self._db: sqlite3.Connection | None = None
        self._warned = False

    def get(self, keys: Sequence[str]) -> dict[str, bytes]:
        found: dict[str, bytes] = {}

        def read(db: sqlite3.Connection) -> None:
            today, stale = _today(), []
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                batch = keys[start : start + _KEYS_PER_QUERY]
                marks = ",".join("?" * len(batch))
                for key, day, crc, value in db.execute(f"SELECT * FROM entries WHERE key IN ({marks})", batch):
                    if isinstance(value, bytes) and zlib.crc32(value) == crc:
                        found[key] = value
                        if day != today:
                            stale.append((today, key))
            db.executemany("UPDATE entries SET day = ? WHERE key = ?", stale)

        if keys:
            self._attempt(read)
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        def write(db: sqlite3.Connection) -> None:
            rows = [(key, _today(), zlib.crc32(value), value) for key, value in values.items()]
            db.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
            while _bytes_used(db) > self._max_bytes:
                oldest = "SELECT rowid FROM entries ORDER BY day, rowid LIMIT 1 + (SELECT count(*) FROM entries) / 10"
                if not db.execute(f"DELETE FROM entries WHERE rowid IN ({oldest})").rowcount:
                    break

        self._attempt(write)

    def close(self) -> None:
        with self._lock:
            self._disconnect()

    def _attempt(self, work: Callable[[sqlite3.Connection], None]) -> None:
        """Runs `work` in a transaction. A damaged database is deleted, and any other failure is logged once."""
        with self._lock:
            try:
                with self._connect() as db:
                    work(db)
            except (OSError, sqlite3.Error) as error:
                self._disconnect()
                code = getattr(error, "sqlite_errorcode", 0) & 0xFF  # the low byte is the primary result code
                if code in _DAMAGE:
                    for suffix in ("", "-wal", "-shm"):
                        with suppress(OSError):
                            Path(f"{self.path}{suffix}").unlink()
                elif not self._warned and code != sqlite3.SQLITE_BUSY:
                    self._warned = True
                    structlog.get_logger().warning(
                        "The code index cannot be saved. Set TRIAGE_CACHE_DIR to a writable folder.", cause=str(error)
                    )

    def _connect(self) -> sqlite3.Connection:
        if self._db is None:
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._db = sqlite3.connect(self.path, timeout=BUSY_SECONDS, check_same_thread=False)
            self._db.executescript(_SCHEMA)
        return self._db

    def _disconnect(self) -> None:
        if self._db:
            self._db.close()
        self._db = None


def _today() -> int:
    return int(time.time() // 86400)


def _bytes_used(db: sqlite3.Connection) -> int:
    pages, free, size = (
        db.execute(f"PRAGMA {name}").fetchone()[0] for name in ("page_count", "freelist_count", "page_size")
    )
    return int((pages - free) * size)
