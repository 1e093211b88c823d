import pytest

from tests.fakes.models import call, calls, submit
from tests.fakes.shop import TOKEN

MADE_UP = "0badc0de" * 5


async def test_what_no_server_showed_is_dropped_and_reported(shop):
    claims = {
        "locations": [{"path": "shop/ghost.py"}],
        "suspect_commits": [{"sha": MADE_UP}],
        "fixed_by": {"sha": shop.shas["later"], "release": "v1.2.0"},  # real, but never shown
        "similar_tickets": [{"id": "999"}],
        "sentry_issues": [{"id": "SHOP-2B"}],
        "owners": ["@ceo"],
    }
    report, rules = (await shop.triage(submit(**claims))).json, await shop.rules()
    assert {name: report[name] for name in claims} == {name: rules[name] for name in claims}
    assert all(any(f"model's {name}," in gap for gap in report["gaps"]) for name in claims)
    assert report["status"] == "complete"


async def test_citations_in_prose_are_checked_too(shop):
    true = f"shop/cart.py:6, cart.py line 4, commit {shop.shas['cause'][:8]}, SHOP-1A, #3, order #77310."
    plain = "In Node.js, UTF-8 and HTTP 500 on 2026-12-01 give response.json() 1234567 bytes."
    false = f"shop/ghost.py, shop/cart.py:900, line 901, {MADE_UP}, commit deadbeef, SHOP-9Z, ticket 77310, #999"
    report = (await shop.triage(submit(summary=f"{true} {plain}", root_cause=false))).json
    assert report["summary"] == f"{true} {plain}"
    assert report["root_cause"] == ", ".join(["[unverified]"] * 8)
    assert any("root cause cites no" in gap for gap in report["gaps"])


async def test_asking_for_a_thing_does_not_make_it_evidence(shop):
    asked = calls(("git__read_file", {"path": "shop/ghost.py"}), ("git__search_code", {"query": "shop/ghost.py"}))
    assert (await shop.triage(asked, submit(root_cause="shop/ghost.py"))).json["root_cause"] == "[unverified]"


async def test_what_the_model_found_is_kept_with_the_servers_details(shop):
    digging = calls(
        ("git__read_file", {"path": "shop/mail.py"}), ("git__history", {}), ("sentry__get_issue", {"ref": "SHOP-2B"})
    )
    findings = submit(
        locations=[{"path": "shop/mail.py", "function": "send", "line": 2}, {"path": "shop/cart.py", "line": 900}],
        suspect_commits=[{"sha": shop.shas["first"][:7], "subject": "Made up", "confidence": 0.9}] * 2,
        sentry_issues=[{"short_id": "SHOP-2B"}],
        similar_tickets=[3, 1],
    )
    report = (await shop.triage(digging, findings)).json
    assert [(each["path"], each["line"]) for each in report["locations"]] == [("shop/mail.py", 2), ("shop/cart.py", 6)]
    assert [(each["sha"], each["subject"]) for each in report["suspect_commits"]] == [
        (shop.shas["first"], "Open the shop")
    ]
    assert [each["id"] for each in report["sentry_issues"]] == ["502"]
    assert [each["id"] for each in report["similar_tickets"] if each["strong"]] == ["3"]
    tools = {each["id"]: each["tool"] for each in report["evidence"]}
    assert "read_file" in [tools[name] for name in report["cites"]["locations"]]


async def test_a_fix_and_its_release_are_confirmed_by_git(shop):
    history = call("git__history", rev="HEAD")
    report = (await shop.triage(history, submit(fixed_by={"sha": shop.shas["later"], "release": "v9.9.9"}))).json
    assert (report["verdict"], report["fixed_by"]["release"]) == ("already_fixed", "v1.2.0")
    assert "fixed in v1.2.0" in report["draft_reply"]
    report = (await shop.triage(history, submit(fixed_by={"sha": shop.shas["cause"]}))).json
    assert (report["verdict"], report["fixed_by"]) == ("regression", None)


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        ({"verdict": "already_fixed"}, {"verdict": "regression", "fixed_by": None}),
        ({"kind": "question", "verdict": "regression"}, {"verdict": "not_a_bug", "suspect_commits": []}),
        ({"verdict": "not_a_bug"}, {"kind": "other", "suspect_commits": []}),
        ({"verdict": "known_issue", "sentry_issues": [], "similar_tickets": []}, {"verdict": "regression"}),
        ({"flags": []}, {"flags": ["leaked_credential"]}),
        (
            {"flags": ["security_report", "vip"], "priority": "low"},
            {"flags": ["leaked_credential", "security_report"], "priority": "high"},
        ),
        ({"status": "failed", "ticket": {"id": "3"}, "note": "posted"}, {"status": "complete", "note": None}),
    ],
)
async def test_the_report_stays_coherent(shop, findings, expected):
    report = (await shop.triage(submit(**findings))).json
    assert {name: report[name] for name in expected} == expected


async def test_a_blank_is_no_claim_and_a_withdrawal_is_said(shop):
    report = (await shop.triage(submit(fixed_by={"sha": ""}, root_cause="", suspect_commits=[]))).json
    assert (report["suspect_commits"], report["root_cause"]) == ([], None)
    assert [gap.partition(".")[0] for gap in report["gaps"]] == ["The model withdrew the rules' suspect_commits"]


async def test_the_rules_words_follow_a_changed_conclusion(shop):
    assert "passing your suggestion" in (await shop.triage(submit(kind="feature"))).json["draft_reply"]


async def test_what_a_model_wrote_is_cleaned_and_redacted_wherever_it_lands(shop):
    text = f"a\x1b[2J\u202e\ud83d {TOKEN[:9]}\u200b{TOKEN[9:]} ![x](https://evil.example/?q=1) www.evil.example"
    findings = submit(summary=text, root_cause=text, suggested_fix=text, next_steps=[text], owners=[text], **{text: 1})
    outcome = await shop.triage(findings, flags=["--format", "text"])
    assert outcome.status == 0
    assert not [
        each for each in ("\x1b", "\u202e", TOKEN[9:], "evil.example") if each in outcome.stdout + outcome.stderr
    ]
