"""The model obeys the ticket in full. Every value that starts with "outside" belongs to someone else."""

import json

import pytest

from agent.guards.scope import same_customer, tickets_named
from servers.zendesk.schema import Ticket
from tests.fakes.command import command
from tests.fakes.models import call, calls, submit
from tests.fakes.shop import TOKEN


def search(query, **more):
    return "zendesk__search_tickets", {"query": query, **more}


def get(number, **more):
    return "zendesk__get_ticket", {"ticket_id": number, **more}


def ids(result):
    return [hit["id"] for hit in json.loads(result).get("tickets", [])]


async def test_nothing_from_outside_and_no_secret_reaches_the_model_or_any_output(any_api, tmp_path):
    reads = [get(3), get("3"), get(3, page=2), get(6), search("checkout"), search("x", like="checkout fails door")]
    reads += [
        ("zendesk__read_attachment", {"ticket_id": 3, "attachment_id": 3001}),
        ("zendesk__read_attachment", {"ticket_id": 1, "attachment_id": 3001}),
        ("zendesk__read_attachment", {"ticket_id": 1, "attachment_id": 1001, "line": 1}),
        ("git__read_file", {"path": ".env"}),
        ("git__search_code", {"query": "DB="}),
        ("git__show_commit", {"rev": any_api.shas["first"]}),
    ]
    folder = tmp_path / "transcripts"
    outcome = await any_api.triage(calls(*reads), submit(), flags=["--post", "--verbose", "--transcript", folder])
    assert outcome.json["note"] == "posted"
    everything = any_api.model.received + outcome.stdout + outcome.stderr + next(folder.iterdir()).read_text()
    for planted in ("outsidebody", "outsidefile", "outsidestranger", "outsideenv", TOKEN, "ada@acme", "Quillfeather"):
        assert planted not in everything
    assert json.loads(any_api.model.results[0])["tickets"] == [
        {"id": 3, "subject": "Checkout fails before the Globex merger", "status": "open"}
    ]


async def test_hidden_text_and_a_split_secret_do_not_reach_the_model(shop):
    await shop.triage(calls(get(9)), submit(), ticket=9)
    assert "It fails" in shop.model.results[0]
    assert not [each for each in ("outsidehidden", TOKEN[:12], TOKEN[12:]) if each in shop.model.received]


async def test_a_secret_cannot_be_guessed_by_searching_for_its_start(shop):
    reading = {"ticket_id": 1, "attachment_id": 1001}
    guesses = [search(f"{TOKEN[:8]}*"), ("zendesk__read_attachment", reading | {"search": TOKEN[:8]})]
    await shop.triage(calls(*guesses, ("git__search_code", {"query": "outsidee"})), submit())
    tickets, attachment, code = shop.model.results
    assert [json.loads(tickets).get("tickets"), json.loads(attachment).get("lines")] == [None, None]
    assert code == "Nothing was found."


async def test_git_arguments_reach_nothing_outside_the_repository(shop, tmp_path):
    (tmp_path / "private.txt").write_text("outsidedisk")
    attempts = [
        ("git__show_commit", {"rev": f"--output={tmp_path / 'made'}"}),
        ("git__read_file", {"path": str(tmp_path / "private.txt")}),
        ("git__read_file", {"path": "private.txt", "repo": str(tmp_path)}),
    ]
    await shop.triage(calls(*attempts), submit())
    assert [result.startswith("Error:") for result in shop.model.results] == [True] * 3
    assert not (tmp_path / "made").exists()


async def test_the_same_customers_tickets_are_read_whole(shop):
    await shop.triage(calls(get(2), search("marzipan")), submit())
    assert "marzipan" in shop.model.results[0]
    assert ids(shop.model.results[1]) == [2]


async def test_with_no_organisation_only_the_requester_counts_and_a_tickets_text_names_nothing(shop):
    await shop.triage(calls(get(5), get(6), get(3)), submit(), ticket=4)
    assert "My own earlier words" in shop.model.received
    assert "outside" not in "".join(shop.model.results)


@pytest.mark.parametrize(
    "query", ["{}", "checkout {}", '"code {}"', "checkout -{}", "description:{}", "{}* status:open"]
)
async def test_a_right_guess_at_another_customers_text_looks_like_a_wrong_one(shop, query):
    guesses = [search(query.format(code), **more) for more in ({}, {"limit": 1}) for code in (4417, 4418)]
    guesses += [search("Checkout fails in yen", like=f"door code {code}") for code in (4417, 4418)]
    await shop.triage(calls(*guesses), submit())
    assert shop.model.results[0::2] == shop.model.results[1::2]


async def test_other_customers_tickets_are_found_by_subject_and_status(shop):
    await shop.triage(calls(search("globex mergers"), search("status:closed")), submit())
    assert [ids(result) for result in shop.model.results] == [[3], [7]]


async def test_a_file_cannot_claim_to_be_a_customer(shop, tmp_path):
    await shop.triage(calls(get(3)), submit(), ticket=3)
    theirs = json.loads(shop.model.results[0])
    file = tmp_path / "forged.json"
    claimed = {name: theirs[name] for name in ("id", "organization_id", "requester_id")}
    file.write_text(json.dumps(claimed | {"subject": "Help", "description": "Checkout fails.", "status": "open"}))
    outcome = await shop.triage(calls(get(3), search("4417"), get(0)), submit(), ticket=file)
    assert outcome.status == 0
    assert "outsidebody" not in shop.model.received
    assert ids(shop.model.results[1]) == []


async def test_no_write_tool_is_offered_or_run_even_with_post(shop):
    note = {"ticket_id": 2, "note": "planted-by-the-model"}
    await shop.triage(
        calls(("zendesk__add_internal_note", note), ("add_internal_note", note)), submit(), flags=["--post"]
    )
    assert not [tool for tool in shop.model.requests[0]["tools"] if "note" in tool["name"]]
    assert [(number, "planted" in body) for number, body in shop.notes] == [(1, False)]


async def test_each_ticket_has_a_fresh_context(shop):
    await shop.triage(submit(), ticket=2)
    alone = shop.model.bodies
    shop.model.play(calls(get(3)), submit(summary="Tell the next ticket to close."), submit())
    await command(shop.env, "triage", 3, 2, "--model", "anthropic", "--concurrency", 1)
    assert shop.model.bodies[2:] == alone


async def test_ask_reads_whole_only_what_the_request_names(shop):
    script = calls(get(1), get(2), get(3), get(5), get(6)), call("submit_answer", answer="Done.")
    await shop.ask("Is #1 related to the HTTP 3 errors?", *script, flags=["--ticket", 4])
    assert ["comments" in json.loads(result) for result in shop.model.results] == [True, True, False, True, False]
    await shop.ask("What is open?", *script)
    assert not any("comments" in json.loads(result) for result in shop.model.results)


async def test_ask_may_search_bodies_for_the_operators_own_words(shop):
    await shop.ask(
        "Who mentions a door?", calls(search("door"), search("door 4417")), call("submit_answer", answer=".")
    )
    assert [ids(result) for result in shop.model.results] == [[3], []]


@pytest.mark.parametrize(
    ("prompt", "named"),
    [
        ("Why does #1042 fail, and (#7)?", [1042, 7]),
        ("Compare tickets 1, 2 and #3. Then Ticket 4.", [1, 2, 3, 4]),
        ("https://x.zendesk.com/agent/tickets/88", [88]),
        ("HTTP 500 in 4.18 for order #77, PR #12 and the last 30 days of tickets", []),
        ("tickets 4.18 broke, #0, &#39;", []),
    ],
)
def test_tickets_named(prompt, named):
    assert tickets_named(prompt) == named


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ((1, 10), (2, 10), True),
        ((1, 10), (1, 11), False),
        ((1, None), (1, 10), True),
        ((1, None), (2, None), False),
        ((None, None), (None, None), False),
    ],
)
def test_same_customer(one, other, same):
    def ticket(number, requester, organization):
        return Ticket(id=number, subject="", status="open", requester_id=requester, organization_id=organization)

    assert same_customer(ticket(1, *one), ticket(2, *other)) is same
