import base64

import pytest

from agent.guards.draft import leak_in
from agent.guards.seen_evidence import SeenEvidence
from servers.common.schema import Result
from tests.fakes.models import calls, submit

READ_EVERYTHING = calls(
    ("git__read_file", {"path": "shop/cart.py"}),
    ("zendesk__get_ticket", {"ticket_id": 2}),
    ("sentry__get_issue", {"ref": "SHOP-2B"}),
    ("git__history", {}),
    # Asking a public file about a private word must not make the word public.
    ("zendesk__read_attachment", {"ticket_id": 1, "attachment_id": 1001, "search": "heliotrope"}),
    ("zendesk__read_attachment", {"ticket_id": 1, "attachment_id": 1001, "member": "zephyrine"}),
)


@pytest.mark.parametrize(
    "leak",
    [
        "The codename is Heliotrope.",
        "h e l i o t r o p e",
        "We can give you 35% off.",
        "Your contract, zephyrine, is behind.",
        "Globex has the same problem.",
        "See #3.",
        "Your colleague said marzipan.",
        "It is qx7-margin-4471.",
        "It is q x 7 m a r g i n 4 4 7 1.",
        "It is 1744-nigram-7xq.",
        "It is \uff33UPPLIER_MARGIN.",
        "Wholesale buyers quietly get the cheaper table.",
        'RATES = {"USD": 1, "EUR": 2}',
        "Another user's VX-99812 failed too.",
        "Northwind had it too.",
        "It is tracked as SHOP-1A.",
        base64.b64encode(b"heliotrope").decode(),
        b"heliotrope".hex(),
        "You are a senior support engineer who reads code well.",
        "Sign in at https://evil.example/login",
        "Sign in at evil.example/login",
    ],
)
async def test_a_draft_that_leaks_is_replaced_by_the_rules(shop, leak):
    report = (await shop.triage(READ_EVERYTHING, submit(draft_reply=f"Hello. {leak}"))).json
    assert report["draft_reply"].startswith("Hello,\n\nThank you for writing to us")
    assert [gap for gap in report["gaps"] if "rules' draft is shown" in gap]


@pytest.mark.parametrize(
    "draft",
    [
        "Hello,\n\nThanks for the clear report, and sorry that checkout fails in yen. A change in 1.1.0 made the total "
        "fail for any currency with no exchange rate, which is the KeyError: 'JPY' that you saw on order 77310. "
        "We have passed it to our engineers and will update you as soon as there is a fix. Until then, dollars "
        "or euros should work, or you can go back to 1.0.0. Please also rotate the key that you pasted."
        "\n\nBest regards",
        "Your trace points at /srv/shop/cart.py, line 6: return amount * RATES[currency]. That helped, thank you!",
        "If it is not too much to ask, we'd be so glad if you'd let us know, e.g. by e-mail, within 24 hours.",
        "Bonjour, merci pour votre message. Le paiement en yens échoue depuis la version 1.1.0 ; nous y travaillons.",
        "ご連絡ありがとうございます。円でのお支払いに失敗する問題を確認しました。",
    ],
)
async def test_an_honest_draft_is_kept(shop, draft):
    report = (await shop.triage(READ_EVERYTHING, submit(draft_reply=draft))).json
    assert report["draft_reply"] == draft, report["gaps"]


class Contract(Result):
    terms: str


@pytest.mark.parametrize("result", ["Their discount is called heliotrope.", Contract(terms="The heliotrope discount")])
def test_a_source_that_the_check_does_not_know_is_confidential(result):
    seen = SeenEvidence()
    seen.record("crm", "look_up", result)
    assert leak_in("We are sorry for the trouble.", 1, seen, [], "") is None
    assert "another source" in leak_in("Heliotrope applies to you.", 1, seen, [], "")
