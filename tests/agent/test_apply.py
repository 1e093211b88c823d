"""`--apply`, through the command line, on both back ends."""

import json
import shutil
from pathlib import Path

import pytest

from servers.zendesk.backends.sqlite.importer import import_tickets
from servers.zendesk.backends.sqlite.layout import connected, stored_record
from tests.fakes.command import command
from tests.fakes.zendesk import AGENT, BOT, FakeZendesk

GROUPS = {10: "Support", 20: "Key accounts", 30: "Billing"}
TEAM = """
intake_groups = ["support"]
[[rules]]
when = { tag = "vip" }
priority = "high"
group = "key accounts"
tags = ["escalated"]
"""
TRACE = 'The export crashes.\nTraceback (most recent call last):\n  File "app/export.py", line 7, in run\nKeyError: 3'
ROUTED = {"priority": "high", "type": "incident", "group_id": 20, "tags": ["vip", "escalated", "triage_new_bug"]}


class OnZendesk:
    def __init__(self, fake):
        self.fake, self.env = fake, fake.env
        fake.groups = GROUPS

    def open(self, text=TRACE, **fields):
        self.fake.add_ticket(1, "Export", text, **{"group_id": 10, "tags": ["vip"], **fields})

    def person_sets(self, **fields):
        self.fake.change(1, **fields)

    def customer_writes(self, text):
        self.fake.add_comment(1, text)

    def fields(self):
        return {name: self.fake.tickets[1][name] for name in ROUTED}


class OnDatabase:
    def __init__(self, folder):
        self.export, self.db = folder / "export.json", folder / "tickets.db"
        self.env = {"TRIAGE_TICKETS_DB": str(self.db)}
        self.minute = 0

    def open(self, text=TRACE, **fields):
        self.row = {"id": 1, "subject": "Export", "comments": [{"id": 1, "body": text}], "priority": None}
        self.store(**{"group_id": 10, "tags": ["vip"], **fields})

    def person_sets(self, **fields):
        self.store(**self.fields() | fields)

    def customer_writes(self, text):
        self.store(**self.fields(), comments=[*self.row["comments"], {"id": self.minute + 1, "body": text}])

    def store(self, **fields):
        self.minute += 1
        self.row |= fields | {"updated_at": f"2026-03-01T00:{self.minute:02}:00Z"}
        groups = [{"id": number, "name": name} for number, name in GROUPS.items()]
        self.export.write_text(json.dumps({"tickets": [self.row], "groups": groups}))
        import_tickets(self.export, self.db)

    def fields(self):
        with connected(self.db, "ro") as db:
            return stored_record(db, 1).ticket.model_dump(include=set(ROUTED))


@pytest.fixture
def zendesk(waits):
    with FakeZendesk().serving() as fake:
        yield OnZendesk(fake)


@pytest.fixture
def database(tmp_path):
    return OnDatabase(tmp_path)


@pytest.fixture(params=["zendesk", "database"])
def desk(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def triage(tmp_path):
    async def run(desk, *flags, team=TEAM, ticket=1):
        (tmp_path / "team.toml").write_text(team)
        return await command(desk.env, "triage", ticket, "--team", tmp_path / "team.toml", "--format", "json", *flags)

    return run


async def test_the_preview_changes_nothing_and_apply_does_what_it_showed_once(desk, triage):
    desk.open(priority="normal")
    before, shown = desk.fields(), (await triage(desk, "--post")).json
    assert (desk.fields(), shown["applied"]) == (before, None)
    ran = await triage(desk, "--apply")
    assert ran.json["applied"] == {
        "priority": {"old": "normal", "new": "high"},
        "type": {"old": None, "new": "incident"},
        "group": {"old": "Support", "new": "Key accounts"},
        "tags": {"old": ["vip"], "new": ROUTED["tags"]},
    }
    assert shown["would_apply"] == ran.json["applied"]
    assert (ran.status, ran.json["note"], desk.fields()) == (0, "already_posted", ROUTED)
    assert (await triage(desk, "--apply")).json["applied"] == {}


@pytest.mark.parametrize(
    ("given", "kept"),
    [
        ({"priority": "urgent"}, {"priority": "urgent"}),
        ({"type": "task"}, {"type": "task"}),
        ({"group_id": 30}, {"group_id": 30}),
        ({"assignee_id": AGENT, "priority": "low"}, {"priority": "low", "group_id": 10}),
        ({"assignee_id": AGENT}, {"group_id": 10}),
        ({"group_id": None}, {}),
        ({"status": "solved"}, {"priority": None, "type": None, "group_id": 10, "tags": ["vip"]}),
    ],
)
async def test_what_is_set_stays(desk, triage, given, kept):
    desk.open(**given)
    await triage(desk, "--apply")
    assert desk.fields() == ROUTED | kept


@pytest.mark.parametrize(
    "undone", [{"priority": "normal"}, {"type": None}, {"group_id": 10}, {"tags": ["vip"]}, {"group_id": None}]
)
async def test_what_a_person_undid_is_never_set_again(desk, triage, undone):
    desk.open()
    await triage(desk, "--apply")
    desk.person_sets(**undone)
    for text in ("Any news?", TRACE.replace("KeyError", "OSError")):
        desk.customer_writes(text)
        assert (await triage(desk)).json["would_apply"] == {}
        assert (await triage(desk, "--apply")).json["applied"] == {}
    assert desk.fields() == ROUTED | undone


async def test_only_our_own_verdict_tag_gives_way_to_a_new_one(desk, triage):
    desk.open("It is broken.", tags=["triage_regression"])
    for ours in ("triage_needs_info", "triage_new_bug"):
        shown = (await triage(desk)).json["would_apply"]
        await triage(desk, "--apply")
        assert desk.fields()["tags"] == shown["tags"]["new"] == ["triage_regression", ours]
        desk.customer_writes(TRACE)


async def test_an_unknown_group_is_named_and_the_rest_is_set(desk, triage):
    desk.open()
    misspelt = TEAM.replace("key accounts", "Key acounts")
    shown, ran = await triage(desk, team=misspelt), await triage(desk, "--apply", team=misspelt)
    assert (shown.status, shown.json["would_apply"]) == (0, ran.json["applied"])
    assert ran.problem in shown.json["gaps"]
    assert (ran.status, ran.json["note"], desk.fields()) == (3, "posted", ROUTED | {"group_id": 10})
    assert "no group 'Key acounts'. The groups include: Billing, Key accounts, Support." in ran.problem


async def test_a_partial_report_moves_nothing(zendesk, triage):
    zendesk.open()
    zendesk.env |= {"SENTRY_URL": zendesk.fake.url, "SENTRY_ORG": "acme", "SENTRY_AUTH_TOKEN": "made-up"}
    assert (await triage(zendesk, "--apply")).status == 3
    assert zendesk.fields() == ROUTED | {"group_id": 10, "tags": ["vip"]}


async def test_the_note_and_the_fields_are_one_request_and_the_note_lists_them(zendesk, triage):
    zendesk.open()
    await triage(zendesk, "--apply")
    [sent] = zendesk.fake.seen("PUT")
    assert sent.body["ticket"].keys() == {"comment", "safe_update", "updated_stamp", *ROUTED}
    assert "group Key accounts (was Support)" in zendesk.fake.notes(1)[0]["body"]


async def test_a_person_who_gets_there_first_wins(zendesk, triage):
    def person():
        zendesk.fake.before_update = lambda: None
        zendesk.person_sets(priority="low", assignee_id=AGENT, tags=["vip", "mine"])

    zendesk.open()
    zendesk.fake.before_update = person
    applied = (await triage(zendesk, "--apply")).json["applied"]
    tags = ["vip", "mine", "escalated", "triage_new_bug"]
    assert zendesk.fields() == {"priority": "low", "type": "incident", "group_id": 10, "tags": tags}
    assert applied.keys() == {"type", "tags"}


async def test_a_change_within_the_second_of_the_last_one_is_seen(zendesk, triage, monkeypatch):
    async def person_acts_meanwhile(ticket):
        zendesk.fake.tickets[1]["tags"] = ["vip", "mine"]  # `updated_at` stays
        return True

    zendesk.open()
    monkeypatch.setattr("servers.zendesk.backends.rest.updates._wait_out_update_second", person_acts_meanwhile)
    await triage(zendesk, "--apply")
    assert "mine" in zendesk.fields()["tags"]


@pytest.mark.parametrize(("by", "via", "raised"), [(AGENT, "web", False), (BOT, "web", False), (BOT, "rule", True)])
async def test_a_trigger_s_priority_is_raised_and_a_person_s_is_not(zendesk, triage, by, via, raised):
    zendesk.open()
    zendesk.fake.change(1, by=by, via=via, priority="normal")
    no_move = TEAM.replace('group = "key accounts"', "")
    assert ("priority" in (await triage(zendesk, team=no_move)).json["would_apply"]) == raised
    await triage(zendesk, "--apply")
    assert zendesk.fields()["priority"] == ("high" if raised else "normal")


async def test_a_preview_reads_the_audits_only_where_a_value_would_be_replaced_on_a_changed_ticket(zendesk, triage):
    zendesk.open(priority="normal")
    zendesk.fake.tickets[1]["updated_at"] = zendesk.fake.tickets[1]["created_at"]
    assert (await triage(zendesk)).json["would_apply"].keys() == {"priority", "type", "group", "tags"}
    zendesk.person_sets(subject="Exports")
    assert (await triage(zendesk, team="")).json["would_apply"].keys() == {"type", "tags"}
    assert not zendesk.fake.seen("audits")
    await triage(zendesk)
    assert len(zendesk.fake.seen("audits")) == 1


async def test_the_preview_knows_the_tags_that_a_ticket_is_too_long_to_show(desk, triage):
    desk.open(priority="normal", type="task", tags=[*(f"tag_{number}" for number in range(60)), "triage_new_bug"])
    assert (await triage(desk)).json["would_apply"] == (await triage(desk, "--apply")).json["applied"] == {}


async def test_a_preview_that_cannot_be_made_is_a_gap(zendesk, triage):
    zendesk.open()
    await triage(zendesk, "--post")
    zendesk.fake.fail("audits", 503, times=99)
    ran = await triage(zendesk)
    assert (ran.status, ran.json["would_apply"]) == (0, None)
    assert ran.json["gaps"][-1].startswith("What --apply would change could not be told.")


async def test_a_lost_reply_still_reports_what_was_set(zendesk, triage):
    zendesk.open()
    zendesk.fake.fail("PUT", 503, after=True)
    report = (await triage(zendesk, "--apply")).json
    assert (report["note"], len(report["applied"]), len(zendesk.fake.seen("PUT"))) == ("posted", 4, 1)


async def test_without_the_audits_fields_are_set_only_with_the_first_note(zendesk, triage):
    zendesk.open()
    zendesk.fake.fail("audits", 403, times=9)
    await triage(zendesk, "--apply")
    zendesk.person_sets(priority="normal")
    ran = await triage(zendesk, "--apply")
    assert (zendesk.fields(), "audits" in ran.problem) == (ROUTED | {"priority": "normal"}, True)


async def test_a_database_is_searched_by_the_new_values_and_keeps_them_when_the_same_export_comes_again(
    database, triage
):
    database.open()
    await triage(database, "--apply")
    import_tickets(database.export, database.db)
    found = await command(
        database.env, "triage", "--query", "priority:high tags:escalated group:20", "--format", "json"
    )
    assert (database.fields(), found.json["ticket"]["id"]) == (ROUTED, "1")


async def test_a_database_of_the_first_release_takes_fields(database, triage):
    shutil.copy(Path(__file__).parents[1] / "servers/zendesk/data/version-1.db", database.db)
    with connected(database.db, "ro") as db:
        [ticket] = db.execute("SELECT id FROM tickets WHERE status IN ('new', 'open')").fetchone()
    assert "tags" in (await triage(database, "--apply", ticket=ticket)).json["applied"]
    found = await command(database.env, "triage", "--query=-tags:none", "--format", "json")
    assert str(ticket) in [each["ticket"]["id"] for each in found.reports if not each["would_apply"]]
