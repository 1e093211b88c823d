import json
import os
import signal
import subprocess
import sys

import pytest

from servers.zendesk.backends.sqlite import indexer
from servers.zendesk.backends.sqlite.importer import import_tickets
from servers.zendesk.schema import GetTicket, SearchTickets

WRITE_AND_DIE = """
import os, signal, sqlite3, sys
db = sqlite3.connect(sys.argv[1])
db.execute("PRAGMA cache_size = 1")
db.execute("UPDATE records SET json = zeroblob(1000000)")
os.kill(os.getpid(), signal.SIGKILL)
"""


def rows(count):
    """Each has a file of 100 kB, so that the import outgrows its cache and writes to disk."""
    for number in range(1, count + 1):
        row = {
            "id": number,
            "subject": "After",
            "description": "slow " * 1000,
            "attachments": [{"content": "x" * 10**5}],
        }
        yield json.dumps(row).encode() + b"\n"


async def subjects(tools):
    return [hit.subject for hit in (await tools(SearchTickets(query="status:new"))).tickets]


@pytest.mark.parametrize("before", [[], ["Before"]])
async def test_readers_see_the_old_state_during_an_import_and_after_a_kill(tmp_path, imported, db, tools_for, before):
    for subject in before:
        imported({"id": 1, "subject": subject})
    os.mkfifo(pipe := tmp_path / "pipe.json")
    command = [sys.executable, "-m", "servers", "import", pipe, "--db", db]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process,
        pipe.open("wb") as export,
    ):
        export.writelines(rows(300))  # returns once the import has taken nearly all of them
        export.flush()
        written = (tmp_path / "tickets.db-wal").stat().st_size
        during = await subjects(tools_for({"TRIAGE_TICKETS_DB": str(db)}))
        process.kill()
        process.communicate(timeout=60)  # returns once its own processes, which share its output, have ended too
    assert (process.returncode, during, written > 10**6) == (-signal.SIGKILL, before, True)
    assert await subjects(tools_for({"TRIAGE_TICKETS_DB": str(db)})) == before
    assert await subjects(imported({"id": 2, "subject": "Next"})) == ["Next", *before]
    assert [file.name for file in tmp_path.glob("tickets.db*")] == ["tickets.db"]


async def test_a_reader_undoes_any_other_killed_write(tmp_path, imported, db, tools_for):
    imported({"id": 1, "subject": "Before"})
    assert subprocess.run([sys.executable, "-c", WRITE_AND_DIE, db]).returncode == -signal.SIGKILL
    assert (tmp_path / "tickets.db-journal").exists()
    assert (await tools_for({"TRIAGE_TICKETS_DB": str(db)})(GetTicket(ticket_id=1))).subject == "Before"


async def test_other_processes_index_in_the_exports_order(tmp_path, db, tools_for, monkeypatch):
    monkeypatch.setattr(indexer, "BATCH_CHARACTERS", 1)
    changes = [{"id": number % 3, "subject": f"State {number}"} for number in range(30)]
    (export := tmp_path / "export.json").write_text(json.dumps([*changes, {"id": 0, "status": "deleted"}]))
    import_tickets(export, db, processes=2)
    assert await subjects(tools_for({"TRIAGE_TICKETS_DB": str(db)})) == ["State 29", "State 28"]
