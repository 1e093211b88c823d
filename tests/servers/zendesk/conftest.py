import json
from pathlib import Path

import pytest

from servers.common.settings import Settings
from servers.zendesk.backends.sqlite.importer import import_tickets
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket
from servers.zendesk.server import file_service, service
from tests.fakes.zendesk import FakeZendesk


class Tools:
    """Calls a service's tools directly, without the last redaction that hosting adds, so that no leak is masked."""

    def __init__(self, service):
        self.service = service

    async def __call__(self, call):
        return await self.service.tools[type(call)](call)


@pytest.fixture
def data():
    return Path(__file__).parent / "data"


@pytest.fixture
def zendesk(waits):
    with FakeZendesk().serving() as fake:
        yield fake


@pytest.fixture
async def tools_for():
    made = []

    def make(env):
        made.append(service(Settings(env=env, allow_writes=True)))
        return Tools(made[-1])

    yield make
    for each in made:
        await each.close()


@pytest.fixture
def api(zendesk, tools_for):
    return tools_for(zendesk.env)


@pytest.fixture
def db(tmp_path):
    return tmp_path / "tickets.db"


@pytest.fixture
def imported(tmp_path, db, tools_for):
    def load(*rows):
        export = tmp_path / "export.json"
        export.write_text("\n".join(map(json.dumps, rows)))
        import_tickets(export, db)
        return tools_for({"TRIAGE_TICKETS_DB": str(db)})

    return load


@pytest.fixture
def file_tools():
    return lambda name, content: Tools(file_service(name, content, Settings(env={})))


@pytest.fixture
def from_file(file_tools):
    return lambda name, content, page=1: file_tools(name, content)(GetTicket(ticket_id=FILE_TICKET_ID, page=page))


@pytest.fixture
def from_row(from_file):
    return lambda page=1, **row: from_file("t.json", json.dumps({"subject": "Export fails", **row}).encode(), page)
