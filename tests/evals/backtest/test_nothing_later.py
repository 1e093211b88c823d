"""Each test plants facts after a ticket's arrival, and most also show that they are seen when they come before."""

import json

import pytest

from tests.fakes.git_repo import GitRepo
from tests.fakes.loopback import serve
from tests.fakes.models import FakeModel, calls, submit
from tests.fakes.sentry import FakeSentry
from tests.fakes.zendesk import AGENT

SUBJECT = "Invoice export fails with a currency error"
TEXT = "The invoice export to CSV fails every time in 1.0.0 with KeyError: 'JPY'. It worked last month."
ANSWER = "Open Settings, choose Regional, and switch on the quokka option. Then run the export again."
CODE = "def export_invoices(invoices):\n    return [CURRENCY[each.currency] for each in invoices]\n"


def row(number, created, updated, subject=SUBJECT, text=TEXT, **fields):
    times = {"created_at": f"2024-01-{created}Z", "updated_at": f"2024-01-{updated}Z"}
    return {"id": number, "subject": subject, "description": text, "status": "solved", **times, **fields}


def add_taught(zendesk):
    for number in range(1, 13):
        zendesk.add_ticket(number, *((SUBJECT, TEXT) if number % 2 else ("Refund please", "Refund our last payment.")))


def solve_taught(zendesk):
    for number in range(1, 13):
        zendesk.add_comment(number, ANSWER, author_id=AGENT)
        zendesk.change(number, status="solved", group_id=12 if number % 2 else 11)


def test_a_report_is_the_same_whatever_happens_to_an_account_later(zendesk, backtest):
    add_taught(zendesk)
    log = zendesk.attachment("first.log", b"ERROR export failed\nValueError: wombat overflow\n")
    zendesk.add_ticket(20, SUBJECT, TEXT, priority="high", group_id=10, tags=["web_form"], attachments=[log])
    zendesk.change(20, status="solved")
    backtest(query="status>=solved tags:web_form")
    without_future = backtest.reports[20]

    solve_taught(zendesk)
    later_log = zendesk.attachment("later.log", b"ERROR export failed\nTypeError: quokka is not callable\n")
    zendesk.add_comment(20, "All our data is lost, and our lawyers will call.", attachments=[later_log])
    zendesk.change(20, subject="Quokka outage", priority="urgent", type="incident", group_id=12, assignee_id=AGENT)
    zendesk.change(20, tags=["web_form", "security"], problem_id=1, status="closed")
    zendesk.change(1, subject="Quokka again")
    for number in range(21, 29):
        zendesk.add_ticket(number, SUBJECT, TEXT, requester_id=100 + number)
    found = backtest()

    report = backtest.reports[20]
    assert report == without_future
    assert "quokka" not in json.dumps(report).lower()
    assert "wombat" in json.dumps(report["errors"])
    assert {each["status"] for each in report["similar_tickets"]} == {"open"}
    assert (report["group"], report["resolution"]) == (None, None)
    assert "the ticket is marked high" in report["priority_reasons"]
    assert found["tickets"][-1]["outcomes"]["priority"]["team"] == ["urgent"]


def test_what_was_solved_before_is_seen(zendesk, backtest):
    add_taught(zendesk)
    solve_taught(zendesk)
    zendesk.add_ticket(20, SUBJECT, TEXT)
    zendesk.change(20, status="solved", group_id=12)
    found = backtest()
    report = backtest.reports[20]
    assert (report["group"]["name"], "quokka" in report["resolution"]["excerpt"]) == ("Platform", True)
    assert found["tickets"][-1]["outcomes"]["group"]["agrees"]


@pytest.mark.parametrize(("solved", "is_seen"), [("09T23:59:59", True), ("10T00:00:00", False), ("20T00:00:00", False)])
def test_a_database_s_ticket_is_solved_only_after_its_last_update(database, backtest, solved, is_seen):
    agent = {"id": 7, "name": "Sam Ortiz", "role": "agent"}
    thread = [{"body": TEXT}, {"body": ANSWER, "author": agent, "created_at": f"2024-01-{solved}Z"}]
    database(row(1, "02T00:00:00", solved, comments=thread), row(2, "10T00:00:00", "11T00:00:00"))
    backtest()
    [similar] = backtest.reports[2]["similar_tickets"]
    assert (similar["status"] == "solved", bool(backtest.reports[2]["resolution"])) == (is_seen, is_seen)
    assert backtest.reports[1]["similar_tickets"] == []


def test_a_database_s_fields_are_left_out_and_the_page_says_so(database, backtest):
    database(row(1, "02T00:00:00", "02T00:00:00"))
    backtest()
    bare = backtest.reports[1]
    fields = {"priority": "urgent", "type": "question", "group_id": 5, "assignee_id": 7, "tags": ["security"]}
    fields |= {"problem_id": 9, "followup_ids": [8], "custom_fields": [{"id": 3, "value": "TypeError: quokka"}]}
    database(row(1, "02T00:00:00", "02T00:00:00", **fields))
    found = backtest()
    assert backtest.reports[1] == bare
    assert "a database keeps no audits" in found["notes"][0]


@pytest.mark.parametrize("how", ["refused", "imported"])
def test_fields_are_left_out_where_audits_do_not_tell_them(zendesk, backtest, how):
    zendesk.add_ticket(1, SUBJECT, TEXT, priority="urgent")
    zendesk.change(1, status="solved")
    if how == "refused":
        zendesk.fail("audits", 403)
    else:
        zendesk.tickets[1]["created_at"] = "2025-01-01T00:00:00Z"
    found = backtest()
    assert backtest.reports[1]["would_apply"]["priority"]["old"] is None
    assert "unknown for 1 ticket" in found["notes"][0]


def test_a_burst_holds_only_the_tickets_that_had_arrived(database, backtest):
    words = ("Cannot log in", "Nobody here can log in, the login page fails with an error.")
    database(*(row(n, f"02T09:0{n}:00", "03T00:00:00", *words, requester_id=n) for n in range(1, 9)))
    backtest()
    assert backtest.reports[1]["incident"] is None
    for number in (7, 8):
        assert backtest.reports[number]["incident"]["tickets"] == [str(each) for each in range(1, number + 1)]


@pytest.fixture
def repo(tmp_path):
    """Its commits are at noon on 2, 3 and 4 January 2024."""
    repo = GitRepo(tmp_path / "my shop")
    repo.commit("Export invoices", {"shop/export.py": CODE, "shop/mail.py": "def send(): ...\n"}, tag="v1.0.0")
    repo.untagged = repo.commit("Send mail twice", {"shop/mail.py": ("...", "return 2")})
    changes = {"shop/export.py": ("[each.currency]", ".get(each.currency)"), "shop/quokka_invoice_export.py": CODE}
    repo.fix = repo.commit("Fix the quokka KeyError in the invoice export\n\nFixes ZD-1", changes, tag="v1.0.1")
    repo.git("tag", "-a", "-m", "made later", "v0.9.9-quokka", repo.untagged)
    return repo


def test_git_shows_no_later_commit_or_tag(database, backtest, repo):
    database(
        row(3, "01T00:00:00", "20T00:00:00"), row(1, "04T11:00:00", "20T00:00:00"), row(2, "05T00:00:00", "20T00:00:00")
    )
    found = backtest("--repo", repo.path)
    before_any, early, late = (backtest.reports[number] for number in (3, 1, 2))
    assert (before_any["locations"], "git" in before_any["sources_off"]) == ([], True)
    assert (early["revisions"][0]["name"], early["fixed_by"]) == ("v1.0.0", None)
    assert "quokka" not in json.dumps(early)
    assert late["fixed_by"]["sha"] == repo.fix
    files = found["tickets"][1]["outcomes"]["files"]
    assert (files["team"], files["agrees"]) == (["my shop:shop/export.py"], True)


def test_a_commit_dated_before_its_parent_does_not_give_the_parent_away(database, backtest, repo):
    repo.time -= 3 * 86_400
    repo.commit("Rebased with its old date", tag="v1.0.2")
    database(row(1, "04T11:00:00", "20T00:00:00"))
    backtest("--repo", repo.path)
    assert backtest.reports[1]["revisions"][0]["head_date"] == "2024-01-03"


@pytest.mark.parametrize(("arrived", "is_seen"), [("04T11:00:00", False), ("30T00:00:00", True)])
def test_a_model_s_tools_find_nothing_later(database, backtest, repo, monkeypatch, arrived, is_seen):
    database(
        row(1, arrived, "31T00:00:00", tags=["replayed"]), row(2, "06T00:00:00", "07T00:00:00", "Quokka export fails")
    )
    model = FakeModel()
    searches = [("zendesk__search_tickets", {"query": "export"}), ("git__history", {"rev": "HEAD"})]
    model.play(
        calls(*searches, ("git__history", {"rev": "v0.9.9-quokka"}), ("git__history", {"rev": "v1.0.1"})), submit()
    )
    with serve(model) as url:
        monkeypatch.setenv("ANTHROPIC_BASE_URL", url)
        monkeypatch.setenv("ANTHROPIC_API_KEY", "made-up")
        backtest("--repo", repo.path, "--model", "anthropic", query="tags:replayed")
    tickets, history, *by_tag = map(str, model.results[-4:])
    assert ("Quokka" in tickets, "quokka" in history, "Send mail" in history) == (is_seen, is_seen, True)
    assert ["Send mail" in each for each in by_tag] == [is_seen, is_seen]


def test_sentry_is_never_asked(database, backtest, monkeypatch):
    database(row(1, "02T00:00:00", "03T00:00:00"))
    with FakeSentry([]).running() as sentry:
        for name, value in sentry.env.items():
            monkeypatch.setenv(name, value)
        found = backtest()
    assert (sentry.requests, "sentry" in backtest.reports[1]["sources_off"]) == ([], True)
    assert any(note.startswith("Sentry was off") for note in found["notes"])
