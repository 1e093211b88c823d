import signal
import sqlite3
import stat
from contextlib import closing
from html.parser import HTMLParser

import pytest

from evals.backtest.replay import TicketReplay
from evals.cli import run
from tests.fakes.quota import FixedWindow


def solved(zendesk, number, subject="Export fails", text="The export fails with KeyError: 'JPY'", **ending):
    zendesk.add_ticket(number, subject, text)
    zendesk.change(number, **{"status": "solved", **ending})


def row(number, **fields):
    times = {"created_at": f"2026-01-{number:02}T09:00:00Z", "updated_at": f"2026-01-{number:02}T10:00:00Z"}
    return {"id": number, "subject": "Export fails", "description": "It crashes.", "status": "solved"} | times | fields


def test_the_demo_alone_compares_everything(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("ZENDESK_SUBDOMAIN", "")
    assert run(["backtest", "--demo"]) == 0
    printed = capsys.readouterr()
    titles = ("Priority", "Type", "Group", "Linked problem", "Files of the fix")
    lines = [line for line in printed.out.splitlines() if line.startswith(titles)]
    assert [" of " in line[17:] for line in lines] == [True] * 5
    assert ["too few tickets to tell" in line for line in lines] == [False, False, False, True, True]
    assert "Replaying: " in printed.err
    assert "The worst misses" in (tmp_path / "backtest/index.html").read_text(encoding="utf-8")


def test_an_account_is_only_read_and_within_its_rate_limit(zendesk, backtest, clock, capsys):
    zendesk.quota = FixedWindow(40, 60, clock)
    for number in range(1, 31):
        solved(zendesk, number)
    assert len(backtest()["tickets"]) == 30
    assert {f"{each.method} {each.path}" for each in zendesk.requests if each.method != "GET"} == {"POST /oauth/tokens"}
    assert zendesk.quota.refused == 0
    assert len(zendesk.requests) <= 3 * 30 + 6
    assert "for Zendesk's rate limit" in capsys.readouterr().err


@pytest.mark.parametrize("index", ["current", "outdated"])
def test_a_database_is_left_as_it_was(database, backtest, index):
    path = database(row(1), row(2), row(3, subject="Refund"))
    if index == "outdated":
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("UPDATE index_state SET rules = 'of an older release'")
    before = path.read_bytes()
    assert [each["id"] for each in backtest(query="export")["tickets"]] == [1, 2]
    assert (path.read_bytes(), list(path.parent.glob("tickets.db?*"))) == (before, [])


def test_the_copy_is_private_and_deleted_on_sigterm(database, backtest, monkeypatch):
    database(row(1), row(2))
    modes = []

    async def stopped(self, *_):
        [copy] = backtest.scratch.glob("*/tickets.db")
        modes.append((stat.S_IMODE(copy.parent.stat().st_mode), stat.S_IMODE(copy.stat().st_mode)))
        signal.raise_signal(signal.SIGTERM)
        await self.desk.status()

    monkeypatch.setattr(TicketReplay, "_replay", stopped)
    with pytest.raises(KeyboardInterrupt):
        backtest()
    assert (modes, list(backtest.scratch.iterdir())) == ([(0o700, 0o600)], [])


def test_bad_tickets_are_named_and_the_rest_replayed(zendesk, backtest, waits):
    for number in range(1, 6):
        solved(zendesk, number)
    zendesk.fail("tickets/2/comments", 500, times=99)
    zendesk.audits[3][0]["events"].append({"type": "Create", "field_name": "group_id", "value": {"odd": 1}})
    zendesk.change(4, tags=["closed_by_merge"])
    found = backtest()
    assert ([each["id"] for each in found["tickets"]], [each["id"] for each in found["skipped"]]) == ([1, 5], [2, 3, 4])


def test_a_damaged_record_is_left_out(database, backtest):
    with closing(sqlite3.connect(database(row(1), row(2)))) as db, db:
        db.execute("UPDATE records SET json = '{' WHERE id = 1")
    found = backtest()
    assert ([each["id"] for each in found["tickets"]], "damaged" in found["skipped"][0]["reason"]) == ([2], True)


def test_earlier_tickets_that_cannot_be_read_are_said_first(zendesk, backtest, capsys):
    zendesk.add_ticket(1, "Odd", "Odd", group_id="not a number")
    solved(zendesk, 2)
    [problem] = backtest()["problems"]
    assert problem.startswith("Not all earlier tickets")
    assert problem == capsys.readouterr().out.splitlines()[1]


def test_the_baseline_is_the_plain_guess_that_did_best(database, backtest):
    database(*(row(number, priority=each) for number, each in enumerate(("low", "urgent", "urgent", "urgent"), 1)))
    found = backtest()
    score = found["scores"]["priority"]
    assert (score["baseline"], score["baseline_agreed"]["count"]) == ("always urgent, the commonest in the end", 3)
    so_far = [each["outcomes"]["priority"]["baselines"]["the commonest value so far"] for each in found["tickets"]]
    assert (so_far, found["priority_higher"], found["priority_lower"]) == ([False, False, False, True], 1, 3)


def test_an_account_that_stops_answering_ends_the_run(zendesk, backtest, waits, capsys):
    for number in range(1, 21):
        solved(zendesk, number)
    zendesk.fail("tickets/", 503, times=9999)
    backtest(status=1)
    assert "8 tickets in a row could not be read" in capsys.readouterr().err


def test_earlier_tickets_are_read_past_the_limit_of_one_search(zendesk, backtest):
    zendesk.add_ticket(1, "Payroll sync drops overtime", "The payroll sync drops the overtime hours.")
    for number in range(2, 1010):
        zendesk.add_ticket(number, "Hello", "Hi")
    solved(zendesk, 1010, "Payroll sync drops overtime", "Our payroll sync drops overtime hours.")
    backtest()
    assert backtest.reports[1010]["similar_tickets"][0]["id"] == "1"


def test_fields_are_compared_with_how_tickets_ended(zendesk, backtest, tmp_path):
    team = tmp_path / "team.toml"
    team.write_text('intake_groups = ["Support"]\n[[rules]]\nwhen = { kind = "bug" }\ngroup = "platform"\n')
    solved(zendesk, 1, type="problem", group_id=12, priority="urgent")
    solved(zendesk, 2, type="incident", group_id=11, problem_id=1)
    zendesk.add_ticket(3, "Export fails", "The export fails with KeyError: 'JPY'", group_id=11, type="incident")
    zendesk.change(3, status="solved", problem_id=4)
    found = backtest("--team", team)

    def counts(share):
        return share["count"], share["of"]

    agreed = {aspect: counts(score["agreed"]) for aspect, score in found["scores"].items()}
    assert agreed == {"priority": (0, 1), "type": (3, 3), "group": (1, 3), "problem": (1, 1)}
    assert found["tickets"][2]["outcomes"]["group"]["baselines"] == {
        "the commonest value so far": False,
        "the value on arrival, or else the commonest": True,
    }
    applied = {aspect: (each["changed"], counts(each["agreed"])) for aspect, each in found["applied"].items()}
    assert applied == {"priority": (3, (0, 1)), "type": (2, (2, 2)), "group": (2, (1, 2))}
    misses = [(each["ticket_id"], each["aspect"]) for each in found["worst_misses"]]
    assert (misses, found["schema_version"]) == ([(1, "priority"), (2, "group"), (3, "group")], 1)


def test_customers_text_is_redacted_and_inert(database, backtest):
    subject = '<img src=x onerror=alert(1)> \u202e"><script>x</script> mail dana@customer.example'
    group = {"id": 5, "name": "<marquee>Billing"}
    database(row(1, subject=subject, priority="urgent", group=group, url="javascript:alert(1)"))
    backtest(query='status:solved -"<iframe>"')
    page, tags = (backtest.out / "index.html").read_text(encoding="utf-8"), set()
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.add(tag)
    parser.feed(page)
    assert "&lt;img src=x" in page
    assert tags & {"img", "script", "marquee", "iframe", "a", "link"} == set()
    for file in backtest.out.iterdir():
        assert [each for each in ("dana@", "\u202e") if each in file.read_text(encoding="utf-8")] == []


def test_the_limit_takes_the_newest_and_says_so(database, backtest):
    database(row(1), row(2), row(3), row(4, status="open"))
    found = backtest("--limit", 2, query="created>2025-01-01")
    assert ([each["id"] for each in found["tickets"]], "--limit" in found["notes"][0]) == ([2, 3], True)


@pytest.mark.parametrize(
    ("arguments", "query", "status", "said"),
    [
        (["--limit", 1001], "export", 2, "at most 1,000"),
        ([], " ", 2, "Give --query"),
        ([], "is:open", 2, "Write status:open"),
        (["--post"], "export", 2, "unrecognized"),
        (["--repo", "/no/such/folder"], "export", 2, "not a folder"),
        ([], "walrus", 1, "No solved ticket matches"),
        ([], "status:open", 1, "not solved yet"),
        ([], "undated", 1, "no created_at"),
    ],
)
def test_what_cannot_be_replayed_is_refused(database, backtest, capsys, arguments, query, status, said):
    database(row(1), row(2, status="open"), row(3, subject="Undated", created_at=None))
    backtest(*arguments, query=query, status=status)
    assert said in capsys.readouterr().err


def test_exactly_one_ticket_source_is_needed(backtest, monkeypatch, capsys):
    backtest(status=2)
    monkeypatch.setenv("TRIAGE_TICKETS_DB", "tickets.db")
    monkeypatch.setenv("ZENDESK_URL", "http://127.0.0.1:1")
    backtest(status=2)
    none, both = capsys.readouterr().err.splitlines()
    assert ("or pass --demo" in none, "Unset" in both) == (True, True)
