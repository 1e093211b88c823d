import json
import re

from agent.model.leads import GUESSES, LIKELY
from evals.world.wire import said_by
from tests.fakes.command import command
from tests.fakes.git_repo import GitRepo
from tests.fakes.models import submit
from tests.fakes.shop import TRACE

LIMIT = 24_000


def opening(shop):
    return said_by("user", shop.model.requests[0])


async def test_the_first_request_holds_a_map_a_whole_function_and_the_suspects_hunks(shop):
    await shop.triage(submit())
    _, evidence, leads = opening(shop).split("\n", 2)
    assert json.loads(evidence)["sentry_issues"][0]["short_id"] == "SHOP-1A"
    assert f"{LIKELY}\nshop/: cart.py (total)" in leads
    assert "%)\n4 def total(amount, currency):\n5 " in leads
    assert "\n-    return amount * RATES.get(currency, 1)" in leads


async def test_weak_leads_are_called_guesses_and_bring_no_diff(shop, tmp_path):
    repo = GitRepo(tmp_path / "wide")
    body = "".join(f"    step_{line} = checkout(yen)\n" for line in range(300))
    repo.commit("Start", {f"app/part{number}.py": f"def fails():\n{body}" for number in range(80)})
    shop.env["TRIAGE_REPOS"] = str(tmp_path / "wide")
    await shop.triage(submit(), ticket=3)
    assert GUESSES in opening(shop)
    assert (len(set(re.findall(r"part\d+", opening(shop)))), opening(shop).count(" (fails)")) == (60, 40)
    assert (opening(shop).count(", in part\n"), opening(shop).count("== Suspect")) == (3, 0)
    assert len(opening(shop)) < 7_000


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
    assert "RATES[currency]" in opening(any_api).split("\n", 2)[2]
