"""The queue's database: where it is, and statements on our own tables beside DBOS's."""

import asyncio
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

import platformdirs
import sqlalchemy as sa
import structlog
from sqlalchemy.exc import ArgumentError, DBAPIError, OperationalError
from tenacity import AsyncRetrying, RetryCallState, retry_if_exception_type, wait_exponential

from servers.common.errors import ConfigError

VERSION = 1
CONNECT_SECONDS = 10
LONGEST_RETRY_SECONDS = 10

_URL_FORMS = "Write sqlite:///PATH or postgresql://USER:PASSWORD@HOST/DATABASE."
_SET_UP_LOCK = 0x54524941
# Ids and times only: no ticket's text is stored. Times are seconds since 1970.
_TABLES = {
    "triage_format": "version INTEGER PRIMARY KEY",
    "triage_workers": "id TEXT PRIMARY KEY, seen_at FLOAT NOT NULL",
    "triage_watches": "name TEXT PRIMARY KEY, started_at FLOAT NOT NULL, backlog_until FLOAT NOT NULL,"
    " polled_at FLOAT NOT NULL",
    "triage_tickets": "watch TEXT NOT NULL, id BIGINT NOT NULL, updated_at FLOAT NOT NULL DEFAULT 0,"
    " read_at FLOAT NOT NULL DEFAULT 0, backlog_at FLOAT, comment_id BIGINT, job TEXT, set_aside_at FLOAT,"
    " incident_level INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (watch, id)",
}

T = TypeVar("T")
log = structlog.get_logger()


def queue_url(env: Mapping[str, str]) -> sa.URL:
    """Raises ConfigError, which never quotes the URL: it may hold a password."""
    if "TRIAGE_QUEUE_URL" not in env:
        return sqlite_url(platformdirs.user_data_path("ticket-triage-agent") / "queue.db")
    try:
        url = sa.make_url(env["TRIAGE_QUEUE_URL"].strip())
    except (ArgumentError, ValueError):
        raise ConfigError(f"TRIAGE_QUEUE_URL is not a database's URL. {_URL_FORMS}") from None
    if url.get_backend_name() in ("postgres", "postgresql") and url.database:
        return url.set(drivername="postgresql+psycopg")
    if url.drivername == "sqlite" and url.database and url.database != ":memory:" and not url.host:
        return sqlite_url(Path(url.database).expanduser())
    raise ConfigError(f"TRIAGE_QUEUE_URL names neither a SQLite file nor a PostgreSQL database. {_URL_FORMS}")


def sqlite_url(file: Path) -> sa.URL:
    return sa.URL.create("sqlite", database=str(file.absolute()))


class QueueDatabase:
    def __init__(self, url: sa.URL) -> None:
        """Makes the tables if need be. Raises ConfigError."""
        self.url = url
        is_sqlite = url.drivername == "sqlite"
        timeout = {"timeout" if is_sqlite else "connect_timeout": CONNECT_SECONDS}
        self._engine = sa.create_engine(url, connect_args=timeout, pool_pre_ping=not is_sqlite)
        try:
            if is_sqlite:
                Path(url.database or "").parent.mkdir(parents=True, exist_ok=True)
            with self._engine.begin() as connection:
                version = _set_up(connection, is_sqlite)
        except (DBAPIError, OSError) as error:
            self.close()
            raise ConfigError(
                f"The queue's database cannot be opened ({_cause(error)}). Check TRIAGE_QUEUE_URL."
            ) from None
        if version > VERSION:
            self.close()
            raise ConfigError(f"The queue has format {version}, newer than {VERSION}. Upgrade this program.")

    async def transaction(self, work: Callable[[sa.Connection], T]) -> T:
        """Waits for as long as the database is away, as DBOS does."""

        def attempt() -> T:
            with self._engine.begin() as connection:
                return work(connection)

        retrying = AsyncRetrying(
            retry=retry_if_exception_type(OperationalError),
            wait=wait_exponential(multiplier=0.25, max=LONGEST_RETRY_SECONDS),
            before_sleep=_log_retry,
        )
        result: T = await retrying(asyncio.to_thread, attempt)
        return result

    async def execute(self, statement: str, **values: object) -> list[sa.RowMapping]:
        def run(connection: sa.Connection) -> list[sa.RowMapping]:
            result = connection.execute(sa.text(statement), values)
            return list(result.mappings()) if result.returns_rows else []

        return await self.transaction(run)

    def close(self) -> None:
        self._engine.dispose()


def _set_up(connection: sa.Connection, is_sqlite: bool) -> int:
    if is_sqlite:
        connection.exec_driver_sql("PRAGMA journal_mode = WAL")  # so that reading the queue never holds up a webhook
    else:
        connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_SET_UP_LOCK})")  # workers may start together
    for name, columns in _TABLES.items():
        connection.exec_driver_sql(f"CREATE TABLE IF NOT EXISTS {name} ({columns})")
    connection.exec_driver_sql(f"INSERT INTO triage_format VALUES ({VERSION}) ON CONFLICT DO NOTHING")
    return int(connection.exec_driver_sql("SELECT max(version) FROM triage_format").scalar_one())


def _log_retry(state: RetryCallState) -> None:
    log.warning("retrying", service="the queue's database", cause=_cause(state.outcome and state.outcome.exception()))


def _cause(error: object) -> str:
    return str(getattr(error, "orig", error)).partition("\n")[0]
