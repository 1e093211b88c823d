import pytest

from tests.fakes.git_repo import GitRepo
from tests.fakes.models import Http, Turn, call, calls, submit
from tests.fakes.shop import CART


async def test_what_is_true_is_spared(shop):
    read = call("git__read_file", path="CODEOWNERS", rev="HEAD")
    summary = f"Under node.js the page is defaced. See mail.py and config.yaml, as of {shop.shas['later'][:10]}."
    draft = "Please check your config.yaml, and tell us which node.js you run."
    findings = submit(summary=summary, suggested_fix="Add shop/rates.py.", draft_reply=draft)
    report = (await shop.triage(read, findings)).json
    assert (report["summary"], report["draft_reply"]) == (summary, draft)
    assert report["suggested_fix"] == "Add shop/rates.py (not in Git)."
    assert report["usage"]["model_turns"] == 2


async def test_one_repair_keeps_the_fields_that_it_leaves_out(shop):
    first = submit(root_cause="shop/ghost.py", suggested_fix="Add the yen.", draft_reply="Codename heliotrope.")
    report = (await shop.triage(first, submit(root_cause="shop/cart.py:6", draft_reply="We are on it."))).json
    assert "shop/ghost.py" in shop.model.results[0]
    assert "heliotrope" not in shop.model.results[0]
    kept = [report[name] for name in ("root_cause", "suggested_fix", "draft_reply", "gaps")]
    assert kept == ["shop/cart.py:6", "Add the yen.", "We are on it.", (await shop.rules())["gaps"]]


@pytest.mark.parametrize(
    ("second", "flags"), [(submit(), []), (Http(400), []), (Turn(text="No."), []), (Http(400), ["--max-turns", 1])]
)
async def test_without_a_repair_the_checked_first_attempt_stands(shop, second, flags):
    outcome = await shop.triage(submit(root_cause="shop/cart.py:6, shop/ghost.py"), second, flags=flags)
    assert (outcome.status, outcome.json["root_cause"]) == (0, "shop/cart.py:6, [unverified]")


async def test_two_places_in_one_file_both_stay_with_their_own_reasons(shop):
    places = [{"path": "shop/cart.py", "line": 1}, {"path": "shop/cart.py", "function": "total"}]
    report = (await shop.triage(call("git__read_file", path="shop/cart.py"), submit(locations=places))).json
    table, function = report["locations"]
    assert (table["line"], table["function"], table["reasons"]) == (1, None, ["named by the model"])
    assert table["code"]["text"].startswith("RATES = ")
    assert (function["line"], function["reasons"][1:]) == (6, (await shop.rules())["locations"][0]["reasons"])


async def test_owners_follow_the_final_locations(shop, tmp_path):
    repo = GitRepo(tmp_path / "owned")
    files = {"shop/cart.py": CART, "web/page.js": "let a\n", "CODEOWNERS": "shop/ @shop/payments\nweb/ @shop/web\n"}
    repo.commit("Start", files)
    shop.env["TRIAGE_REPOS"] = str(tmp_path / "owned")
    assert (await shop.rules())["owners"] == ["@shop/payments"]
    report = (await shop.triage(submit(locations=[{"path": "web/page.js"}]))).json
    assert (report["owners"], report["locations"][0]["path"]) == (["@shop/web"], "web/page.js")
    assert "@shop/payments" not in " ".join(report["next_steps"])


async def test_a_second_result_in_the_same_turn_is_no_repair(shop):
    twice = calls(*submit(root_cause="shop/ghost.py").calls, *submit(root_cause="Another.").calls)
    assert (await shop.triage(twice, submit())).json["root_cause"] == "[unverified]"


async def test_a_suspect_that_did_not_touch_the_final_file_is_dropped(shop):
    assert (await shop.rules())["suspect_commits"][0]["sha"] == shop.shas["cause"]
    report = (await shop.triage(submit(locations=[{"path": "shop/mail.py"}]))).json
    assert shop.shas["cause"] not in [each["sha"] for each in report["suspect_commits"]]
