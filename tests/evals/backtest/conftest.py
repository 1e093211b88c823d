import json
import tempfile

import pytest

from agent.triage import Triage
from evals.cli import run
from servers.zendesk.backends.sqlite.importer import import_tickets
from tests.fakes.zendesk import FakeZendesk


@pytest.fixture
def backtest(tmp_path, monkeypatch):
    """Runs the command, and returns backtest.json. `backtest.reports` holds each ticket's whole report."""
    triage = Triage.__call__

    async def recording(self, ref):
        report = await triage(self, ref)
        command.reports[ref.id] = report.model_dump(mode="json", exclude={"usage"})
        return report

    def command(*arguments, query="status>=solved", status=0):
        command.reports = {}
        assert run(["backtest", "--query", query, "--out", str(command.out), *map(str, arguments)]) == status
        assert list(command.scratch.iterdir()) == []
        return json.loads((command.out / "backtest.json").read_bytes()) if status == 0 else None

    command.out, command.scratch = tmp_path / "out", tmp_path / "scratch"
    command.scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(command.scratch))
    monkeypatch.setattr(Triage, "__call__", recording)
    return command


@pytest.fixture
def zendesk(monkeypatch):
    with FakeZendesk().serving() as fake:
        fake.groups = {10: "Support", 11: "Billing", 12: "Platform"}
        for name, value in fake.env.items():
            monkeypatch.setenv(name, value)
        yield fake


@pytest.fixture
def database(tmp_path, monkeypatch):
    """Makes a ticket database of these export rows, and names it as the source."""

    def make(*rows):
        export, path = tmp_path / "export.json", tmp_path / "tickets.db"
        export.write_text("".join(json.dumps(row) + "\n" for row in rows))
        path.unlink(missing_ok=True)
        import_tickets(export, path)
        monkeypatch.setenv("TRIAGE_TICKETS_DB", str(path))
        return path

    return make
