import asyncio

import pytest

from agent.connect.servers import Servers
from servers.git.schema import ReadFile
from tests.fakes.models import HANG, THINKING, Http, Turn, call, calls, submit
from tests.fakes.shop import PIXEL

FINDINGS = ("kind", "priority", "verdict", "summary", "root_cause", "draft_reply", "locations", "suspect_commits")


def reading(start):
    return "git__read_file", {"path": "shop/cart.py", "start": start}


async def assert_rules_stand(shop, outcome, reason):
    rules = await shop.rules()
    assert (outcome.status, outcome.json["status"]) == (3, "partial")
    assert reason in outcome.problem
    assert {name: outcome.json[name] for name in FINDINGS} == {name: rules[name] for name in FINDINGS}


async def test_one_turn_is_enough_and_what_is_left_out_keeps_the_rules_value(any_api):
    outcome = await any_api.triage(submit(root_cause="shop/cart.py:6 indexes a table that lacks yen."))
    report, rules = outcome.json, await any_api.rules()
    assert (outcome.status, report["gaps"]) == (0, rules["gaps"])
    changed = {name for name in rules if report[name] != rules[name]}
    assert changed - {"evidence"} == {"summary", "root_cause", "cites", "usage"}
    assert [report["usage"][name] for name in ("model_turns", "input_tokens", "output_tokens")] == [1, 100, 20]
    cited = [each for each in report["evidence"] if each["id"] in report["cites"]["root_cause"]]
    assert any("shop/cart.py" in each["excerpt"] for each in cited)


async def test_the_calls_of_one_turn_run_side_by_side(any_api, monkeypatch):
    together, real = asyncio.Barrier(3), Servers.call

    async def meeting(self, request):
        if isinstance(request, ReadFile) and not request.function:
            await asyncio.wait_for(together.wait(), 10)
        return await real(self, request)

    monkeypatch.setattr(Servers, "call", meeting)
    outcome = await any_api.triage(calls(reading(1), reading(2), reading(4)), submit())
    assert outcome.status == 0
    assert [result.split("\n")[1][:5] for result in any_api.model.results] == ["1 RAT", "2 SUP", "4 def"]


async def test_invalid_findings_and_unknown_tools_go_back_for_repair(any_api):
    mistakes = [submit(priority="dire"), call("submit_findings"), calls(("git__blame", [1])), call("shell")]
    outcome = await any_api.triage(*mistakes, submit(priority="urgent"))
    assert (outcome.status, outcome.json["priority"], outcome.json["usage"]["model_turns"]) == (0, "urgent", 5)
    expected = ["priority: Input should be", "summary: Field required", "one JSON object", "shell"]
    assert all(words in result for words, result in zip(expected, any_api.model.results, strict=True))


async def test_prose_gets_one_reminder(any_api):
    assert (await any_api.triage(Turn(text="It is the cart."), submit())).status == 0
    await assert_rules_stand(any_api, await any_api.triage(Turn(text="It is the cart.")), "without calling")
    assert len(any_api.model.requests) == 2


async def test_rate_limits_and_overload_are_retried(any_api):
    outcome = await any_api.triage(Http(429, headers={"retry-after": "0"}), Http(529), Http(500), submit())
    assert (outcome.status, outcome.json["usage"]["model_turns"], len(any_api.model.requests)) == (0, 1, 4)


@pytest.mark.parametrize(
    ("step", "reason", "requests"),
    [
        (Http(529), "after 5 tries (HTTP 529)", 5),
        (Http(429, headers={"retry-after": "3600"}), "wait of 3600 s", 1),
        (Http(400, {"error": {"message": "Too long."}}), "(HTTP 400): Too long.", 1),
        (Turn(stop="refusal"), "refused", 1),
        (Turn(submit().calls, stop="max_tokens"), "cut off", 1),
        (Http(200, "<html>Sign in</html>", {"content-type": "text/html"}), "web page", 1),
    ],
)
async def test_a_failure_leaves_the_rules_report(any_api, step, reason, requests):
    await assert_rules_stand(any_api, await any_api.triage(step), reason)
    assert len(any_api.model.requests) == requests


async def test_a_hang_ends_at_the_deadline(any_api):
    await assert_rules_stand(any_api, await any_api.triage(HANG, flags=["--max-seconds", 1]), "--max-seconds")


@pytest.mark.parametrize(
    ("flag", "limit", "turns"), [("--max-turns", 3, 3), ("--max-tool-calls", 2, 4), ("--max-tokens", 50, 0)]
)
async def test_a_model_that_never_stops_is_stopped(shop, flag, limit, turns):
    outcome = await shop.triage(lambda _: calls(reading(len(shop.model.bodies))), flags=[flag, limit])
    await assert_rules_stand(shop, outcome, flag)
    assert len(shop.model.requests) == turns


async def test_a_flood_of_results_is_not_sent_past_the_token_budget(shop):
    outcome = await shop.triage(calls(*[reading(1)] * 100), flags=["--max-tokens", 5000])
    await assert_rules_stand(shop, outcome, "--max-tokens")
    assert len(shop.model.requests) == 1


async def test_twelve_turns_by_default_with_warning_and_repeats_come_from_the_cache(shop):
    once = await shop.triage(calls(reading(1)), submit())
    looping = await shop.triage(calls(reading(1), reading(1)))
    assert looping.json["usage"]["model_turns"] == 12
    assert looping.json["usage"]["tool_calls"] == once.json["usage"]["tool_calls"]
    assert ["next turn is the last" in result for result in shop.model.results] == [False] * 20 + [True] * 2


async def test_claude_gets_its_turns_back_intact_and_the_prefix_is_cached(shop):
    await shop.triage(Turn([reading(1), reading(2)], "Looking."), Turn(text="Still.", stop="pause_turn"), submit())
    first, second, third = shop.model.requests
    assert [message["role"] for message in third["messages"]] == ["user", "assistant", "user", "assistant"]
    assert [each["content"] for each in third["messages"][1::2]] == [each["content"] for each in shop.model.replies[:2]]
    assert second["messages"][1]["content"][:2] == THINKING
    assert [block["type"] for block in second["messages"][2]["content"]] == ["tool_result"] * 2
    assert first["cache_control"] == first["system"][0]["cache_control"] == {"type": "ephemeral"}
    assert (third["system"], third["tools"], third["messages"][:3]) == (
        first["system"],
        first["tools"],
        second["messages"],
    )


@pytest.mark.parametrize(
    ("stop", "reason"),
    [
        ("refusal", "refused"),
        ("model_context_window_exceeded", "context window"),
        ("schema_enforcement_failed", "schemas"),
        ("brand_new", "unknown reason (brand_new)"),
    ],
)
async def test_claude_s_calls_are_not_run_after_a_bad_stop(shop, stop, reason):
    outcome = await shop.triage(Turn(submit().calls, stop=stop))
    await assert_rules_stand(shop, outcome, reason)
    assert outcome.json["usage"]["input_tokens"] == 100


async def test_openai_is_asked_to_store_nothing_and_no_trace_is_made(shop, monkeypatch):
    from agents.tracing import get_trace_provider

    traces, provider = [], get_trace_provider()
    real = provider.create_trace
    monkeypatch.setattr(provider, "create_trace", lambda *a, **k: traces.append(real(*a, **k)) or traces[-1])
    shop.provider = "openai"
    await shop.triage(calls(reading(1)), submit())
    assert [request["store"] for request in shop.model.requests] == [False, False]
    assert "b3BhcXVl" in shop.model.bodies[1]
    assert {type(trace).__name__ for trace in traces} == {"NoOpTrace"}


async def test_screenshots_are_sent_only_when_asked_for(any_api):
    await any_api.triage(submit(), ticket=8)
    assert PIXEL[:20] not in any_api.model.received
    script = call("zendesk__read_attachment", ticket_id=8, attachment_id=8001), submit()
    assert (await any_api.triage(*script, ticket=8, flags=["--screenshots"])).status == 0
    assert PIXEL[:20] in any_api.model.bodies[0]
