import ast
import asyncio
import shutil
import sqlite3
import sys
import threading
from contextlib import closing
from importlib.metadata import packages_distributions
from importlib.util import find_spec
from pathlib import Path

import pytest

import servers
from servers.common.errors import SourceError
from servers.zendesk.backends.sqlite import fingerprint, index, rebuild
from servers.zendesk.schema import AddInternalNote, GetTicket, ReadAttachment, SearchTickets

ROWS = [{"id": number, "subject": f"Export {number} fails", "description": "Invoices"} for number in range(-1, 6)]
OTHER_RULES = "UPDATE index_state SET rules = 'other';"
STALE_ROWS = "UPDATE tickets SET subject = 'stale'; UPDATE words SET body = 'stale'; DELETE FROM terms;"


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(rebuild, "BATCH_TICKETS", 2)


@pytest.fixture
def opened(db, tools_for):
    return lambda: tools_for({"TRIAGE_TICKETS_DB": str(db)})


def change(db, script):
    with closing(sqlite3.connect(db)) as connection:
        connection.executescript(script)


def stored(db):
    with closing(sqlite3.connect(db)) as connection:
        tables = ("records", "attachments", "notes", "imports")
        return [connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]


def is_current(db):
    with closing(sqlite3.connect(db)) as connection:
        return rebuild.is_current(connection)


def make_read_only(db):
    """SQLite only reads a file whose header has a newer write version. Unlike permissions, this binds root too."""
    with db.open("r+b") as file:
        file.seek(18)
        file.write(b"\3")


async def assert_searches_are_fresh(tools):
    subjects = {row["subject"] for row in ROWS}
    for search in (SearchTickets(query="invoices"), SearchTickets(query="Export fails", like="Invoices")):
        assert {hit.subject for hit in (await tools(search)).tickets} == subjects
    assert not (await tools(SearchTickets(query="stale"))).tickets


@pytest.mark.parametrize("cause", [OTHER_RULES, "DROP TABLE index_state;", "INSERT INTO imports DEFAULT VALUES;"])
async def test_a_stale_index_is_rebuilt_under_concurrent_readers(imported, db, opened, cause):
    await imported(*ROWS)(AddInternalNote(ticket_id=1, note="Findings"))
    change(db, cause + STALE_ROWS)
    before = stored(db)
    await asyncio.gather(*(assert_searches_are_fresh(tools) for tools in [opened(), opened(), opened()] * 2))
    assert is_current(db)
    assert stored(db) == before


async def test_a_current_index_is_not_written(imported, db):
    tools = imported(*ROWS)
    before = db.read_bytes()
    await assert_searches_are_fresh(tools)
    assert db.read_bytes() == before


async def test_an_import_rebuilds_the_rows_that_it_does_not_bring(imported, db):
    imported(*ROWS)
    change(db, OTHER_RULES + STALE_ROWS)
    tools = imported(ROWS[0])
    assert is_current(db)
    await assert_searches_are_fresh(tools)


async def test_a_read_only_database_gets_a_temporary_index(imported, db, opened):
    imported(*ROWS)
    change(db, OTHER_RULES + STALE_ROWS)
    make_read_only(db)
    before = db.read_bytes()
    await assert_searches_are_fresh(opened())
    assert db.read_bytes() == before


async def test_two_releases_do_not_take_turns_rebuilding(imported, db):
    tools = imported(*ROWS)
    await assert_searches_are_fresh(tools)
    change(db, OTHER_RULES + STALE_ROWS)
    await assert_searches_are_fresh(tools)
    assert not is_current(db)
    imported({"id": 9, "subject": "Login"})
    assert [hit.id for hit in (await tools(SearchTickets(query="login"))).tickets] == [9]


async def test_an_interrupted_rebuild_is_resumed(imported, db, opened, monkeypatch):
    imported(*ROWS)
    change(db, OTHER_RULES + STALE_ROWS)
    rows_for, indexed = index.rows_for, []

    def fail_once(record):
        indexed.append(record.ticket.id)
        if indexed == [-1, 0, 1]:
            raise MemoryError
        return rows_for(record)

    monkeypatch.setattr(index, "rows_for", fail_once)
    with pytest.raises(MemoryError):
        await opened()(SearchTickets(query="export"))
    await assert_searches_are_fresh(opened())
    assert indexed == [-1, 0, 1, 1, 2, 3, 4, 5]


async def test_during_a_long_rebuild_only_searches_are_refused(imported, db, opened, monkeypatch):
    imported(*ROWS)
    change(db, OTHER_RULES + STALE_ROWS)
    tools, rows_for, may_go_on = opened(), index.rows_for, threading.Event()
    with monkeypatch.context() as patch:
        patch.setattr(index, "rows_for", lambda record: may_go_on.wait(60) and rows_for(record))
        patch.setattr(rebuild, "WAIT_SECONDS", 0)
        with pytest.raises(SourceError, match="being rebuilt"):
            await tools(SearchTickets(query="export"))
        assert (await tools(GetTicket(ticket_id=1))).subject == "Export 1 fails"
        assert (await tools(AddInternalNote(ticket_id=1, note="Findings"))).posted
        may_go_on.set()
    await assert_searches_are_fresh(tools)


@pytest.mark.parametrize("read_only", [False, True])
async def test_the_released_sample_opens_whole(data, db, opened, read_only):
    shutil.copyfile(data / "version-1.db", db)
    if read_only:
        make_read_only(db)
    tools = opened()
    assert (await tools(SearchTickets(query="export", like="it fails"))).tickets[0].id == 1
    assert "disk full" in (await tools(ReadAttachment(ticket_id=1, attachment_id=7, line=1))).lines[0]
    assert stored(db) == stored(data / "version-1.db")
    assert is_current(db) != read_only


@pytest.mark.parametrize(
    ("file", "matters"),
    [
        ("common/text/library_frames.py", True),
        ("common/text/terms.py", True),
        ("common/text/redact/shapes.py", True),
        ("common/text/traces/languages/ruby.py", True),
        ("zendesk/thread/html.py", True),
        ("zendesk/backends/rest/client.py", False),
    ],
)
def test_the_fingerprint_follows_the_rules(tmp_path, monkeypatch, file, matters):
    before = fingerprint.rules_fingerprint()
    shutil.copytree(Path(servers.__file__).parent, tmp_path / "servers", ignore=shutil.ignore_patterns("__pycache__"))
    with (tmp_path / "servers" / file).open("a") as source:
        source.write("CHANGED = True\n")
    monkeypatch.setattr(fingerprint, "_ROOT", tmp_path)
    assert (fingerprint.rules_fingerprint.__wrapped__() != before) == matters


def test_the_fingerprint_covers_every_import():
    sources = fingerprint.imported_sources(fingerprint.INDEXER)
    modules = set()
    for node in (node for source in sources.values() for node in ast.walk(ast.parse(source))):
        if isinstance(node, ast.Import):
            modules.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level
            modules.add(node.module)
            if node.module.startswith("servers") and find_spec(node.module).submodule_search_locations:
                modules.update(filter(find_spec, (f"{node.module}.{alias.name}" for alias in node.names)))
    assert {module for module in modules if module.startswith("servers")} <= sources.keys()
    libraries = {module.partition(".")[0] for module in modules} - sys.stdlib_module_names - {"servers"}
    distributions = packages_distributions()
    assert {distributions[library][0].lower() for library in libraries} == set(fingerprint.LIBRARIES)
