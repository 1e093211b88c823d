"""Incidents as a user meets them: through the command line, on a Zendesk account and on a database."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from agent.connect.servers import connect
from agent.process import Process
from agent.ticket_ref import TicketNumber
from agent.triage import Triage
from evals.bench._bursts import SETS, model_written_background, read_bursts
from servers.common.settings import Settings
from servers.zendesk.backends.sqlite.importer import import_tickets
from tests.fakes.command import command
from tests.fakes.zendesk import FakeZendesk

START = datetime(2026, 2, 2, 10, tzinfo=UTC)
BURSTS = read_bursts(SETS["development"])
SIGN_IN, PAYMENTS = BURSTS[0].reports[:8], BURSTS[1].reports
LOCKED_CARS = read_bursts(SETS["unlisted"])[0].reports[:6]
UNRELATED = [
    ("Charged twice", "You took this month's fee from our card two times."),
    ("Line stopped", "None of our looms will weave, and the whole mill is standing still."),
    ("Notes are gone", "A year of our patients' notes has vanished overnight."),
    ("Account taken over", "A stranger changed our admin's email address and is sending messages as us."),
    ("Drucker", "Kein einziges Etikett wird gedruckt, wir können nichts versenden."),
    ("Payroll blocked", "The pay run fails at the last step, and wages are due today."),
]
LOGO = ("Logo is blurred", "The logo on our page is blurred since we changed it.")
QUESTION = ("Two-factor", "How can I require two-factor authentication for everybody who logs in?")


@pytest.fixture
def zendesk(waits):
    with FakeZendesk().serving() as fake:
        yield fake


def arrive(zendesk, texts, minute=0, apart=1, **fields):
    """Each from another organisation, unless `fields` say otherwise. Gives their ids."""
    ids = []
    for place, (subject, text) in enumerate(texts):
        number, at = len(zendesk.tickets) + 1, START + timedelta(minutes=minute + place * apart)
        zendesk.add_ticket(number, subject, text, **{"organization_id": number, "created_at": at.isoformat(), **fields})
        ids.append(str(number))
    return ids


def as_database(zendesk, folder):
    export = folder / "export.json"
    export.write_text("\n".join(map(json.dumps, zendesk.tickets.values())))
    import_tickets(export, folder / "tickets.db")
    return {"TRIAGE_TICKETS_DB": str(folder / "tickets.db")}


@pytest.fixture(params=["rest", "sqlite"])
def env_of(request, tmp_path):
    return lambda zendesk: zendesk.env if request.param == "rest" else as_database(zendesk, tmp_path)


async def reports(env, *arguments):
    return (await command(env, "triage", *arguments, "--format", "json")).reports


async def incidents(env, *ids):
    return [report["incident"] for report in await reports(env, *ids)]


async def test_eight_organisations_that_cannot_sign_in_are_one_urgent_incident(zendesk, env_of):
    ids = arrive(zendesk, SIGN_IN[:4])
    others = arrive(zendesk, [LOGO, QUESTION], minute=3, apart=0)
    ids += arrive(zendesk, SIGN_IN[4:], minute=4)
    env = env_of(zendesk)

    found = await reports(env, *ids)
    assert [(each["incident"], each["priority"]) for each in found] == [({"id": "1", "tickets": ids}, "urgent")] * 8
    assert await incidents(env, *others) == [None, None]
    [alone] = await reports(env, ids[4])
    assert alone["incident"] == found[4]["incident"]
    facts = "8 tickets from 8 customers in 7 minutes, about signing in"
    assert alone["summary"].startswith(f"Part of incident 1: {facts}.")
    assert alone["priority_reasons"][0] == f"an incident of {facts}"
    assert alone["next_steps"][0].startswith("Link the incident's 8 tickets to one problem ticket")


@pytest.mark.parametrize(
    ("fields", "is_incident"),
    [
        ({"organization_id": 7}, False),
        ({"organization_id": None}, False),  # and so one requester
        ({"organization_id": None, "requester_id": None}, True),
        ({"apart": 90}, False),
    ],
)
async def test_it_takes_different_customers_close_together(zendesk, env_of, fields, is_incident):
    ids = arrive(zendesk, SIGN_IN, **fields)
    assert [bool(each) for each in await incidents(env_of(zendesk), *ids)] == [is_incident] * 8


async def test_an_outage_is_found_at_a_desk_with_a_short_history(zendesk, env_of):
    arrive(zendesk, random.Random(0).sample(model_written_background(), 50), minute=-60_000, apart=1000)
    outage = [
        ("Shop is down", "All we get is 503 Service Unavailable, and nobody here can sell."),
        ("Nicht erreichbar", "Die Seite ist für das ganze Büro nicht erreichbar, nichts geht."),
        ("Panne", "Le site est inaccessible pour toute l'équipe, nous sommes bloqués."),
        ("Outage?", "Your service is down on every computer that we have."),
        ("Service unavailable", "What does service unavailable mean?"),
    ]
    ids = arrive(zendesk, outage, apart=2)
    assert await incidents(env_of(zendesk), ids[-1]) == [{"id": ids[0], "tickets": ids}]


async def test_two_failures_at_once_are_two_incidents(zendesk):
    ids = arrive(zendesk, [text for pair in zip(SIGN_IN, PAYMENTS, strict=True) for text in pair], apart=0.5)
    expected = [{"id": "1", "tickets": ids[::2]}, {"id": "2", "tickets": ids[1::2]}]
    assert await incidents(zendesk.env, *ids) == expected * 8


async def test_a_failure_on_no_listed_topic_is_found_by_its_meaning(zendesk, env_of):
    ids = arrive(zendesk, LOCKED_CARS)
    [other] = arrive(zendesk, [LOGO], minute=len(ids))
    *found, unrelated = await reports(env_of(zendesk), *ids, other)
    assert [each["incident"] for each in found] == [{"id": "1", "tickets": ids}] * len(ids)
    assert "about what reads as one fault" in found[0]["summary"]
    assert unrelated["incident"] is None


@pytest.mark.parametrize("history", [0, 200])
async def test_unrelated_serious_faults_that_arrive_together_are_no_incident(zendesk, tmp_path, history):
    arrive(zendesk, random.Random(1).sample(model_written_background(), history), minute=-48 * history, apart=48)
    ids = arrive(zendesk, UNRELATED)
    assert await incidents(as_database(zendesk, tmp_path), *ids) == [None] * len(ids)


async def test_a_footer_on_every_ticket_neither_makes_an_incident_nor_hides_one(zendesk, tmp_path):
    def from_the_form(texts):
        return [
            (subject, f"{text}\nSubmitted through the Harbor Fleet Manager help widget.") for subject, text in texts
        ]

    arrive(zendesk, from_the_form(random.Random(1).sample(model_written_background(), 200)), minute=-9600, apart=48)
    unrelated = arrive(zendesk, from_the_form(UNRELATED))
    ids = arrive(zendesk, from_the_form(LOCKED_CARS), minute=90)
    found = await incidents(as_database(zendesk, tmp_path), *unrelated, ids[0])
    assert found == [*[None] * len(unrelated), {"id": ids[0], "tickets": ids}]


async def test_a_desk_where_such_tickets_are_usual_has_no_incident(zendesk, tmp_path):
    others = iter(model_written_background()[::4])
    ids = arrive(zendesk, [next(others) if place % 4 else SIGN_IN[place // 4 % 8] for place in range(640)], apart=2)
    assert await incidents(as_database(zendesk, tmp_path), *ids[-32::4]) == [None] * 8


async def test_a_busy_queue_gives_each_ticket_the_same_incident_across_pages(zendesk, env_of):
    background = random.Random(1).sample(model_written_background(), 420)
    arrive(zendesk, background[:392], minute=-392 * 0.7, apart=0.7)
    ids = arrive(zendesk, [text for pair in zip(PAYMENTS, background[392:], strict=False) for text in pair], apart=0.5)
    arrive(zendesk, background[400:], minute=8, apart=0.7)
    env = env_of(zendesk)
    first, last = [(await incidents(env, each))[0] for each in (ids[0], ids[-2])]
    assert first == last
    assert set(ids[::2]) <= set(first["tickets"])
    assert len(first["tickets"]) - len(PAYMENTS) <= 5  # of about 110 others within the hour


async def test_an_incident_of_hundreds_keeps_its_first_ticket_as_its_id(zendesk, tmp_path):
    ids = arrive(zendesk, SIGN_IN * 70, apart=0.2)
    env = as_database(zendesk, tmp_path)
    assert [await incidents(env, each) for each in (1, 555)] == [[{"id": "1", "tickets": ids}]] * 2


async def test_a_long_run_sees_each_ticket_as_it_arrives_and_the_id_stays(zendesk):
    found = []
    async with connect(Settings(env=zendesk.env), []) as servers:
        triage = Triage(servers=servers, process=Process({}, None, None, None))
        for minute, text in enumerate(SIGN_IN):
            [number] = arrive(zendesk, [text], minute)
            incident = (await triage(TicketNumber(int(number)))).incident
            found.append(incident and (incident.id, len(incident.tickets)))
    assert found == [None] * 4 + [("1", size) for size in range(5, 9)]


async def test_joining_an_incident_earns_a_note_and_its_growth_does_not(zendesk):
    outcomes = []
    for minute, texts in ((0, SIGN_IN[:1]), (1, SIGN_IN[1:7]), (7, SIGN_IN[7:])):
        arrive(zendesk, texts, minute)
        outcomes += [report["note"] for report in await reports(zendesk.env, 1, "--post")]
    assert outcomes == ["posted", "posted", "already_posted"]
    assert "Part of incident 1: 7 tickets" in zendesk.notes(1)[-1]["body"]


async def test_other_tickets_change_neither_the_draft_nor_the_findings(zendesk):
    arrive(zendesk, SIGN_IN[:1])
    [before] = await reports(zendesk.env, 1)
    arrive(zendesk, SIGN_IN[1:], minute=1)
    [after] = await reports(zendesk.env, 1)
    incidental = {"similar_tickets", "evidence", "cites", "usage"}
    changed = {name for name in before if before[name] != after[name]} - incidental
    assert changed == {"incident", "priority", "priority_reasons", "would_apply", "summary", "next_steps"}
    assert after["next_steps"][1:] == before["next_steps"]


async def test_a_batch_shares_one_listing_and_a_question_needs_none(zendesk):
    *ids, question = arrive(zendesk, [*SIGN_IN, QUESTION])
    await reports(zendesk.env, question)
    assert zendesk.seen("tickets/show_many") == []
    await reports(zendesk.env, *ids)
    assert 1 <= len(zendesk.seen("tickets/show_many")) <= 2  # a slow run may read the newest page again


@pytest.mark.parametrize(("status", "outcome"), [(503, "partial"), (403, "complete")])
async def test_a_listing_that_fails_is_said(zendesk, status, outcome):
    arrive(zendesk, SIGN_IN)
    zendesk.fail("tickets/show_many", status, times=99)
    [report] = await reports(zendesk.env, 1)
    assert (report["status"], report["incident"]) == (outcome, None)
    assert any("No incident was looked for" in gap for gap in report["gaps"]) == (outcome == "complete")
