import os
from datetime import UTC, datetime

import pytest

from evals.backtest.citing_commits import cited_tickets, fixed_files
from evals.backtest.timeline import Timeline
from servers.git.repo.repository import GitRepository
from servers.zendesk.records import RawTicket, TicketRecord
from tests.fakes.git_repo import GitRepo

HOST = "acme.zendesk.com"


@pytest.mark.parametrize(
    "message",
    [
        "Fix export (ZD-1042)",
        "[ZD1042] Fix export (#77)",
        "Merge pull request #77 from acme/fix_zd_1042_export",
        "Zendesk: #1042",
        "Zendesk ticket 1042.",
        "Ticket-ID: 1042",
        "Support request #1042",
        "Reported as #1042 in Zendesk",
        "See https://acme.zendesk.com/agent/tickets/1042.",
        "https://ACME.zendesk.com/hc/en-us/requests/1042",
    ],
)
def test_the_usual_citations_are_found(message):
    assert cited_tickets(message, HOST) == {1042}


@pytest.mark.parametrize(
    "message",
    [
        "Fixes #1042",
        "Speed up the list of tickets (#1042)",
        "Show the ticket (#1042)",
        "Close tickets 1042 hours after they are solved",
        "Upgrade zendesk 1042.3",
        "Revert 9fzd1042, and zd1042ab",
        "https://other.zendesk.com/agent/tickets/1042",
        "https://code.example/ticket/1042",
    ],
)
def test_other_numbers_are_not_citations(message):
    assert cited_tickets(message, HOST) == set()


def test_a_list_cites_each_ticket():
    assert cited_tickets("Tickets #1, #2 and #3 (#4)", HOST) == {1, 2, 3}


async def test_only_source_files_that_later_commits_changed_count(tmp_path):
    repo = GitRepo(tmp_path)
    names = ("early.py", "fix.py", "merged.py", "tests/test_fix.py", "CHANGELOG.md", *(f"m{n}.py" for n in range(31)))
    repo.commit("Start", dict.fromkeys(names, "1"))
    repo.commit("ZD-7 of another desk", {"early.py": "2"})
    arrived = datetime.fromtimestamp(repo.time + 1, UTC)
    repo.commit("ZD-7", dict.fromkeys(("fix.py", "new.py", "tests/test_fix.py", "CHANGELOG.md"), "2"))
    repo.commit("Release, with ZD-7", dict.fromkeys(names[5:], "2"))
    repo.git("switch", "-c", "side")
    repo.commit("Fix it", {"merged.py": "2"})
    repo.git("switch", "main")
    repo.step("merge", "--no-ff", "-m", "Merge zd-7-export", "side")
    opened = GitRepository("shop", tmp_path, os.environ)
    assert await fixed_files(opened, [Timeline(TicketRecord(RawTicket(id=7, created_at=arrived)))]) == {
        7: {"fix.py", "merged.py"}
    }
