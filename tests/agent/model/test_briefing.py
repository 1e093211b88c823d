import json

from evals.world.wire import said_by
from tests.fakes.command import command
from tests.fakes.models import submit
from tests.fakes.shop import TRACE

LIMIT = 24_000


def evidence(request):
    return json.loads(said_by("user", request).partition("\n")[2])


async def test_the_first_request_holds_the_code_and_the_suspects_diff(shop):
    await shop.triage(submit())
    shown = evidence(shop.model.requests[0])
    assert "\n6     return amount * RATES[currency]" in shown["locations"][0]["code"]
    assert "-    return amount * RATES.get(currency, 1)" in shown["top_suspect_diff"]["diff"]
    assert shown["sentry_issues"][0]["short_id"] == "SHOP-1A"


async def test_every_demo_ticket_fits(shop):
    shop.model.play(submit())
    await command(shop.env, "triage", "--demo", "--query", "status<closed", "--model", "anthropic")
    assert len(shop.model.bodies) > 15
    assert max(map(len, shop.model.bodies)) <= LIMIT


async def test_a_flood_is_cut_and_leaves_room_for_the_code(any_api, tmp_path):
    file = tmp_path / "flood.md"
    file.write_text(f"Checkout fails\n\n{TRACE}\n" + "".join(f'It "broke" again on day {n}.\n' for n in range(3000)))
    await any_api.triage(submit(), ticket=file)
    assert len(any_api.model.bodies[0]) <= LIMIT
    assert "RATES[currency]" in evidence(any_api.model.requests[0])["locations"][0]["code"]
