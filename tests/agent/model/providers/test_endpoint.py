import socket
import subprocess
import sys

import pytest

from tests.fakes.command import command
from tests.fakes.loopback import serve
from tests.fakes.models import NO_CREDIT, FakeModel, Http, Turn, call, submit
from tests.fakes.shop import KEY


@pytest.mark.parametrize(
    ("model", "env", "message"),
    [
        ("anthropic", {}, "ANTHROPIC_API_KEY is not set"),
        ("openai:some-id", {"OPENAI_API_KEY": " "}, "OPENAI_API_KEY is empty"),
        ("openai", {"OPENAI_API_KEY": "a\nb"}, "OPENAI_API_KEY holds a character"),
        ("openai", {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": ""}, "OPENAI_BASE_URL is empty"),
        ("openai", {"OPENAI_BASE_URL": "localhost:8080"}, "OPENAI_BASE_URL is not an address"),
        ("gpt", {}, "Use none, anthropic[:ID] or openai[:ID]"),
    ],
)
async def test_a_wrong_setting_is_named_before_anything_runs(shop, model, env, message):
    sources = {name: value for name, value in shop.env.items() if name.startswith("TRIAGE_")}
    outcome = await command(sources | env, "triage", 1, "--model", model)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert message in outcome.stderr


async def test_a_rejected_key_is_named_and_tried_once_for_a_whole_batch(any_api):
    any_api.model.play(Http(401, {"error": {"message": f"Incorrect key {KEY}"}}))
    flags = "--model", any_api.provider, "--concurrency", 1, "--format", "json", "--verbose"
    outcome = await command(any_api.env, "triage", 1, 2, 3, *flags)
    assert (outcome.status, len(any_api.model.requests)) == (3, 1)
    assert outcome.stdout.count(f"{any_api.provider.partition(':')[0].upper()}_API_KEY was rejected") == 3
    assert KEY not in outcome.stdout + outcome.stderr


async def test_an_error_that_quotes_the_key_is_shown_without_it(shop):
    outcome = await shop.triage(Http(400, {"error": {"message": f"Bad header {KEY}"}}))
    assert outcome.problem.endswith("Bad header [key]")


@pytest.mark.parametrize(("provider", "path"), [("anthropic", ""), ("openai", "/v1")])
async def test_a_local_endpoint_needs_no_key_and_gets_none_from_the_process(shop, monkeypatch, provider, path):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY"):
        monkeypatch.setenv(f"{provider.upper()}_{name}", "from-the-process")
    del shop.env[f"{provider.upper()}_API_KEY"]
    shop.env[f"{provider.upper()}_BASE_URL"] = shop.url + path
    shop.provider = f"{provider}:llama3:8b"
    outcome = await shop.triage(submit())
    assert (outcome.status, outcome.json["usage"]["model"]) == (0, shop.provider)
    assert shop.model.requests[0]["model"] == "llama3:8b"
    assert "from-the-process" not in str(shop.model.headers)


async def test_a_redirect_takes_neither_key_nor_ticket_elsewhere(any_api):
    elsewhere = FakeModel()
    with serve(elsewhere) as url:
        outcome = await any_api.triage(Http(307, headers={"location": f"{url}/v1/messages"}))
    assert (outcome.status, elsewhere.bodies) == (3, [])


async def test_an_endpoint_that_is_down_is_named(shop):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        shop.env["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        assert "5 tries (no connection). Check ANTHROPIC_BASE_URL" in (await shop.triage(submit())).problem


@pytest.mark.parametrize(
    ("step", "status", "words"),
    [
        (call("submit_answer", answer="ok"), 0, "answers and calls tools"),
        (Turn(text="ok"), 3, "good at calling tools"),
        (Http(404), 3, "Check the id in --model"),
    ],
)
async def test_doctor_has_the_model_call_a_tool(shop, step, status, words):
    shop.model.play(step)
    outcome = await command(shop.env, "doctor", "--model", "anthropic")
    assert outcome.status == status
    assert words in outcome.stdout


def test_a_run_with_no_model_imports_neither_sdk():
    code = "import sys, agent.triage; print({'agents', 'anthropic', 'openai'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


async def batch(shop, model, *script, base_url=True):
    shop.model.play(*script)
    env = shop.env | ({"OPENAI_BASE_URL": f"{shop.url}/v1"} if base_url else {})
    return await command(env, "triage", 1, 2, "--model", model, "--concurrency", 1, "--format", "json")


def caps(shop):
    names = ("max_tokens", "max_completion_tokens", "max_output_tokens")
    return [{name: request[name] for name in names if name in request} for request in shop.model.requests]


async def test_a_reply_is_capped_within_the_token_budget(any_api):
    await any_api.triage(submit(), flags=["--max-tokens", 9000])
    [[cap]] = [each.values() for each in caps(any_api)]
    assert 1000 < cap < 9000


async def test_the_cap_takes_the_name_that_the_endpoint_wants(shop):
    assert (await batch(shop, "openai:o3", submit())).status == 0
    assert caps(shop) == [{"max_tokens": 16_000}, *[{"max_completion_tokens": 16_000}] * 2]


async def test_the_cap_shrinks_to_fit_a_small_context(shop, monkeypatch):
    monkeypatch.setattr(shop.model, "context", 12_000)
    assert (await batch(shop, "openai:local", submit())).status == 0
    assert [each["max_tokens"] for each in caps(shop)] == [16_000, 4000, 4000]


async def test_a_request_that_no_cap_can_fit_is_given_up_and_teaches_nothing(shop, monkeypatch):
    monkeypatch.setattr(shop.model, "context", 100)
    outcome = await batch(shop, "openai:local", submit())
    assert outcome.stdout.count("maximum context length is 100") == 2
    assert [each.get("max_tokens") for each in caps(shop)] == [16_000, 4000, 1000, None] * 2


async def test_the_default_model_works_behind_a_base_url(shop):
    assert (await batch(shop, "openai", call("git__history"), submit())).status == 0
    assert [request.get("store") for request in shop.model.requests] == [None, None, False, False, False]


async def test_a_model_that_does_not_reason_is_not_asked_again_for_its_reasoning(shop):
    assert (await batch(shop, "openai:gpt-4.1", submit(), base_url=False)).status == 0
    assert [bool(request.get("include")) for request in shop.model.requests] == [True, False, False]


@pytest.mark.parametrize("model", ["anthropic", "openai"])
@pytest.mark.parametrize("refusal", NO_CREDIT)
async def test_an_account_with_no_credit_is_asked_once_for_a_whole_batch(shop, model, refusal):
    outcome = await batch(shop, model, refusal, base_url=False)
    assert (outcome.stdout.count("is out of credit"), len(shop.model.requests)) == (2, 1)
