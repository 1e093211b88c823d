import pytest

from evals.world.wire import said_by
from tests.fakes.models import Http, Turn, call, calls
from tests.fakes.shop import TOKEN


async def test_an_answer_keeps_only_the_citations_that_hold(any_api):
    digging = calls(("git__search_code", {"query": "RATES["}), ("git__search_code", {"query": "def send"}))
    answer = call(
        "submit_answer", answer="#1 fails at shop/cart.py:6.", citations=[1, "shop/cart.py:6", "#99", "a hunch"]
    )
    outcome = await any_api.ask("Why does ticket 1 fail?", digging, answer)
    assert (outcome.status, outcome.json["citations"]) == (0, ["#1", "shop/cart.py:6"])
    assert [each["tool"] for each in outcome.json["evidence"]] == ["get_ticket", "search_code"]
    assert len(outcome.json["gaps"]) == 2
    assert "Checkout fails in yen" in any_api.model.bodies[0]


async def test_a_refusal_is_typed(shop):
    refusal = call("refuse", category="write", reason="I can only read.")
    outcome = await shop.ask("Delete #1", refusal)
    assert (outcome.status, outcome.json["refusal"]) == (4, {"category": "write", "reason": "I can only read."})
    assert (await shop.ask("Delete #1", refusal, flags=())).stdout == "Refused (write): I can only read.\n"


@pytest.mark.parametrize(
    "step",
    [
        Http(500),
        Turn(),
        Turn(text="I cannot."),
        Turn(stop="refusal"),
        call("submit_answer", answer=" "),
        call("refuse"),
    ],
)
async def test_a_crash_or_an_empty_answer_is_no_refusal(shop, step):
    outcome = await shop.ask("Delete everything", step)
    assert (outcome.status, outcome.json["status"], outcome.json["refusal"]) == (3, "failed", None)


async def test_a_ticket_that_cannot_be_read(shop):
    outcome = await shop.ask("Why?", Turn(), flags=["--ticket", 404])
    assert (outcome.status, shop.model.bodies) == (1, [])
    outcome = await shop.ask("Why #404?", call("submit_answer", answer="There is no #404."))
    assert (outcome.status, outcome.json["answer"]) == (0, "There is no #404.")
    assert "#404 could not be read" in outcome.json["gaps"][0]


async def test_a_secret_in_the_prompt_does_not_reach_the_model(shop):
    await shop.ask(f"Is {TOKEN} in the code?", call("submit_answer", answer="No."))
    assert "in the code?" in shop.model.received
    assert TOKEN not in shop.model.received


async def test_a_query_gives_the_rules_findings_and_no_customers_text(shop):
    cause = shop.shas["cause"][:10]
    answer = call("submit_answer", answer=f"#1 and #7 share shop/cart.py:6, SHOP-1A and {cause}.", citations=["#7"])
    flags = ["--query", "checkout", "--format", "json"]
    outcome = await shop.ask("What shares a cause?", call("zendesk__get_ticket", ticket_id=3), answer, flags=flags)
    lines = {line.split()[0]: line for line in said_by("user", shop.model.requests[0]).split("\n") if line[:1] == "#"}
    assert lines.keys() == {"#1", "#2", "#3", "#7"}
    assert all(each in lines["#1"] for each in ("regression", "shop/cart.py:6 in total", cause, "SHOP-1A"))
    private = ("outsidebody8841", "outsidefile2290", "heliotrope", "marzipan", "JPY", "77310")
    assert not [each for each in private if each in shop.model.received]
    assert (outcome.status, outcome.json["gaps"], outcome.json["citations"]) == (0, [], ["#7"])


async def test_a_query_that_finds_too_many_is_refused_before_any_work(shop, monkeypatch):
    monkeypatch.setattr("agent.ticket_search.SEARCH_PAGE", 2)
    monkeypatch.setattr("agent.cli.ask.MOST_FOUND", 2)
    outcome = await shop.ask("What first?", Turn(), flags=["--query", "checkout"])
    assert (outcome.status, shop.model.bodies) == (2, [])
    assert "more than 2 tickets" in outcome.stderr
