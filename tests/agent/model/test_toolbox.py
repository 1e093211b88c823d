from agent.connect.extras import ExtraServers, PinnedTool
from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from servers.sentry.schema import GetIssue, Issue
from tests.fakes.models import call, calls, submit
from tests.fakes.shop import TOKEN


def answering_get_issue(monkeypatch, answer):
    real = Servers.call

    async def replaced(self, request):
        return answer() if isinstance(request, GetIssue) else await real(self, request)

    monkeypatch.setattr(Servers, "call", replaced)


async def test_git_reads_the_customers_revision_unless_told_otherwise(shop):
    reads = [("git__read_file", {"path": "shop/mail.py", "rev": rev}) for rev in (None, "HEAD")]
    await shop.triage(calls(*reads), submit())
    read_at = [result.split()[3] for result in shop.model.results]
    assert read_at == [f"{shop.shas[name][:10]}," for name in ("cause", "later")]


async def test_ask_reads_at_rev(shop):
    script = call("git__read_file", path="shop/mail.py"), call("submit_answer", answer="Read.")
    await shop.ask("What does it send?", *script, flags=["--rev", "v1.0.0"])
    assert shop.model.results[0].startswith(f"== shop:shop/mail.py at {shop.shas['first'][:10]}, 2 lines\n1 def send")


async def test_a_source_that_is_off_offers_no_tools(shop):
    del shop.env["TRIAGE_REPOS"]
    await shop.triage(submit())
    assert {tool["name"].split("_")[0] for tool in shop.model.requests[0]["tools"]} == {"zendesk", "sentry", "submit"}


async def test_a_source_that_fails_the_model_is_a_problem_and_a_wrong_guess_is_not(shop, monkeypatch):
    def down():
        raise CallFailed("sentry", "unavailable", "Sentry is down.")

    answering_get_issue(monkeypatch, down)
    outcome = await shop.triage(calls(("sentry__get_issue", {"ref": "1"}), ("git__blame", {"path": "no"})), submit())
    assert (outcome.status, outcome.problem, outcome.json["summary"]) == (3, "Sentry is down.", "The model's summary.")


async def test_what_a_server_failed_to_redact_is_caught_at_the_gate(shop, monkeypatch):
    answering_get_issue(monkeypatch, lambda: Issue(id="9", short_id="X-9", title=f"Oops\n{TOKEN}", status="open"))
    await shop.triage(call("sentry__get_issue", ref="9"), submit())
    assert "Oops" in shop.model.received
    assert TOKEN not in shop.model.received


async def test_an_extra_tool_is_gated_both_ways_and_its_failure_is_a_problem(shop, monkeypatch):
    asked, failures = [], []

    async def look_up(arguments):
        asked.append(arguments)
        failures.append(CallFailed("wiki", "denied", "A tool changed."))
        return f"Runbook RB-4410 {TOKEN}"

    async def tools(_):
        return [PinnedTool("wiki", "wiki__find", "Find a page.", {"type": "object"}, look_up)]

    async def failures_so_far(_):
        return list(failures)

    monkeypatch.setattr(ExtraServers, "tools", tools)
    monkeypatch.setattr(ExtraServers, "failures", failures_so_far)
    outcome = await shop.triage(call("wiki__find", q=TOKEN), submit(summary="See RB-4410.", draft_reply="See RB-4410."))
    assert TOKEN not in str(asked) + shop.model.results[0]
    assert (outcome.json["summary"], outcome.problem) == ("See RB-4410.", "A tool changed.")
    assert "RB-4410" not in outcome.json["draft_reply"]


async def test_results_are_text_with_each_line_and_function_once(shop):
    search = ("git__search_code", {"query": "wholesale|return amount", "regex": True, "context": 1})
    listing = ("git__search_code", {"path": "*.py"})
    await shop.triage(calls(search, listing, ("git__search_code", {"query": "nowhere"})), submit())
    lines = ["== shop/cart.py", "in total:", "4 def total(amount, currency):"]
    lines += ["5     # wholesale buyers quietly get the cheaper table", "6     return amount * RATES[currency]"]
    assert shop.model.results == ["\n".join(lines), "shop/: cart.py, mail.py", "Nothing was found."]


async def test_an_argument_that_is_not_listed_is_refused(shop):
    await shop.triage(call("git__locate_fault", title="x", owners_of=["shop:shop/cart.py"]), submit())
    assert shop.model.results == ["Error: owners_of cannot be given here. Leave it out."]
