import pytest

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
