import shutil
import sqlite3
from contextlib import closing

from servers.zendesk.schema import GetTicket, SearchTickets

SECRET = "Xk29vLq8Rt4mZp7w"


def index_of(db):
    with closing(sqlite3.connect(db)) as connection:
        tables = ("tickets", "gists", "words", "terms")
        return repr([connection.execute(f"SELECT * FROM {table}").fetchall() for table in tables]).lower()


async def test_a_database_imported_by_the_released_code_stops_leaking(data, db, tools_for):
    shutil.copyfile(data / "version-1-leaking.db", db)
    assert SECRET.lower() in index_of(db)
    tools = tools_for({"TRIAGE_TICKETS_DB": str(db)})

    for search in (SearchTickets(query="sync"), SearchTickets(query="Sync crashes", like="It crashes")):
        assert [hit.subject for hit in (await tools(search)).tickets] == ["Sync crashes, login: dana / [secret-1]"]
    assert not (await tools(SearchTickets(query=SECRET))).tickets
    assert SECRET.lower() not in index_of(db)
    ticket = (await tools(GetTicket(ticket_id=7))).model_dump_json()
    assert SECRET not in ticket
    assert "It broke in 4.18.0, commit 9f2c4e7a1b3d." in ticket
