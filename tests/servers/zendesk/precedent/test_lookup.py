"""search_tickets with precedent_for, on both back ends."""

import pytest

from servers.zendesk.schema import SearchTickets
from tests.fakes.command import command
from tests.fakes.zendesk import AGENT

SUBJECT, TEXT = "Scheduled report is empty", "The weekly revenue report arrives by email with blank columns."
TOPICS = {11: ("Refund", "Please refund the invoice."), 12: ("Login", "My password is rejected at login.")}
REFUND = SearchTickets(query="Refund", like="Can you refund my invoice?", precedent_for=0)
REPORT = SearchTickets(query=SUBJECT, like=TEXT, precedent_for=0)


@pytest.fixture
def env(zendesk, tmp_path):
    zendesk.groups |= {11: "Billing", 12: "Accounts"}
    return zendesk.env | {"TRIAGE_CACHE_DIR": str(tmp_path)}


@pytest.fixture(params=["rest", "sqlite"])
def start(request, zendesk, env, tools_for, imported):
    """The tools, over what the fake account holds by then."""

    def over_database():
        known = {"users": list(zendesk.users.values())}
        rows = [row | known | {"comments": zendesk.comments[number]} for number, row in zendesk.tickets.items()]
        return imported({"groups": [{"id": n, "name": name} for n, name in zendesk.groups.items()], "tickets": rows})

    return over_database if request.param == "sqlite" else lambda: tools_for(env)


def add_solved(zendesk, numbers, **fields):
    for number in numbers:
        group = 11 + number % 2
        zendesk.add_ticket(number, *TOPICS[group], **{"status": "closed", "group_id": group} | fields)


def add_answered(zendesk, number=1, **fields):
    zendesk.add_ticket(number, SUBJECT, TEXT, **{"status": "solved"} | fields)
    zendesk.add_comment(number, "Their contract ends in May. Reset the quota by hand.", author_id=AGENT, public=False)
    reply = "Hi Dana,\nSam Ortiz removed the date filter that Dana Whitfield had set. Save the report again."
    zendesk.add_comment(number, reply, author_id=AGENT)
    zendesk.add_comment(number, "Closing this now.", author_id=AGENT)


def history_searches(zendesk):
    return [each for each in zendesk.seen("/search") if "status>=solved" in each.params["query"]]


async def test_the_group_is_learnt_from_solved_tickets_alone(zendesk, start):
    add_solved(zendesk, range(1, 41))
    add_solved(zendesk, range(41, 81), status="open", group_id=12)
    add_solved(zendesk, range(81, 91), group_id=12, tags=["closed_by_merge"])
    add_solved(zendesk, range(91, 99), group_id=None)
    group = (await start()(REFUND)).precedent.group
    assert (group.id, group.name, group.learnt_from) == (11, "Billing", 40)


async def test_nothing_is_added_unless_asked_for(zendesk, start):
    add_answered(zendesk)
    assert (await start()(REPORT.model_copy(update={"precedent_for": None}))).precedent is None
    assert history_searches(zendesk) == []


async def test_a_route_does_not_confirm_a_guess_at_redacted_text(zendesk, start):
    add_solved(zendesk, range(1, 21))
    zendesk.add_ticket(21, "Help", "Whitfield here. My password is Quillon7731x", status="solved", group_id=11)
    found = await start()(SearchTickets(query="", like="Whitfield Quillon7731x", precedent_for=0))
    assert found.precedent.group is None


async def test_the_answer_is_the_public_one_without_its_people(zendesk, start):
    add_answered(zendesk)
    answer = (await start()(REPORT)).precedent.answer
    assert answer.ticket_id == 1
    assert answer.excerpt == "[name] removed the date filter that [name] had set. Save the report again."


async def test_an_unsolved_or_weak_match_gives_no_answer(zendesk, start):
    add_answered(zendesk, status="pending")
    add_answered(zendesk, 2)
    zendesk.tickets[2] |= {"subject": "Scheduled maintenance"}
    zendesk.comments[2][0] |= dict.fromkeys(("body", "plain_body", "html_body"), "Is there a report of it?")
    zendesk.tickets[2]["description"] = "Is there a report of it?"
    assert (await start()(REPORT)).precedent.answer is None


@pytest.mark.parametrize("named_by", ["id", "subject and time"])
async def test_a_solved_ticket_is_not_its_own_precedent(zendesk, start, named_by):
    add_solved(zendesk, range(1, 21))
    add_answered(zendesk, 21, group_id=12)
    own = {"precedent_for": 21} if named_by == "id" else {"around": zendesk.tickets[21]["created_at"]}
    tools = start()
    precedent = (await tools(SearchTickets(**REPORT.model_dump() | own))).precedent
    assert (precedent.answer, precedent.group.learnt_from) == (None, 20)
    assert (await tools(REPORT)).precedent.group.learnt_from == 21


async def test_a_match_that_was_only_closed_gives_way_to_the_next(zendesk, start):
    add_answered(zendesk)
    zendesk.add_ticket(2, SUBJECT, TEXT, status="closed")
    zendesk.add_comment(2, "Closing this as a duplicate of #1.", author_id=AGENT)
    assert (await start()(REPORT)).precedent.answer.ticket_id == 1


async def test_a_running_server_keeps_up_with_imports(imported):
    def row(number, group, **fields):
        subject, text = TOPICS[11 + number % 2]
        return {"id": number, "subject": subject, "description": text, "status": "solved", "group_id": group, **fields}

    tools = imported(*(row(number, 11 + number % 2) for number in range(1, 101)))
    assert (await tools(REFUND)).precedent.group.learnt_from == 100
    imported(row(101, 12))
    assert (await tools(REFUND)).precedent.group.learnt_from == 101
    imported(*(row(number, 13) for number in range(2, 101, 2)), row(1, 12, status="deleted"))
    group = (await tools(REFUND)).precedent.group
    assert (group.id, group.learnt_from) == (13, 100)


async def test_each_run_reads_a_thousand_more_until_it_needs_one_request(zendesk, env, tools_for, tmp_path):
    add_solved(zendesk, range(1, 1151))
    runs = []
    for number in range(1151, 1154):
        zendesk.requests.clear()
        runs.append(((await tools_for(env)(REFUND)).precedent.group.learnt_from, len(history_searches(zendesk))))
        add_solved(zendesk, [number])
    assert runs == [(1000, 10), (1151, 3), (1152, 1)]
    [cache] = (tmp_path / "routing").iterdir()
    assert b"refund" not in cache.read_bytes().lower()


async def test_a_damaged_cache_is_made_anew(zendesk, env, tools_for, tmp_path):
    add_solved(zendesk, range(1, 21))
    first = await tools_for(env)(REFUND)
    [cache] = (tmp_path / "routing").iterdir()
    cache.write_bytes(cache.read_bytes()[:300])
    assert await tools_for(env)(REFUND) == first


async def test_a_deleted_group_is_never_suggested(zendesk, env, tools_for):
    add_solved(zendesk, range(1, 21))
    add_solved(zendesk, range(22, 80, 2), group_id=13)
    assert (await tools_for(env)(REFUND)).precedent.group.id == 11


async def test_a_thread_that_cannot_be_read_is_a_gap_and_the_search_stands(zendesk, env, tools_for):
    add_answered(zendesk)
    zendesk.fail("/tickets/1/comments", 403)
    found = await tools_for(env)(REPORT)
    assert ([hit.id for hit in found.tickets], found.precedent.answer) == ([1], None)
    assert found.precedent.gaps[0].startswith("The answer on a solved ticket could not be read.")


async def test_a_batch_stays_within_its_requests(zendesk, env):
    for number in range(1, 201):
        text = f"{TEXT} It is for the {'abcdefghijklmnopqrstuvwxy'[number % 25] * 4} branch."
        zendesk.add_ticket(number, SUBJECT, text, status="open" if number <= 40 else "solved", group_id=11 + number % 2)
        if number > 40:
            zendesk.add_comment(number, "Remove the date filter, and save the report again.", author_id=AGENT)
    outcome = await command(env, "triage", "--query", "status:open", "--format", "json")
    assert [bool(report["resolution"] and report["group"]) for report in outcome.reports] == [True] * 40
    assert len(zendesk.requests) <= 3.5 * 40
