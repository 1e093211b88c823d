import tomllib
from importlib.resources import files

import pytest

from agent.rules.advice import next_steps
from agent.rules.judge import judge
from agent.rules.reply import LANGUAGES, draft_reply
from servers.zendesk.schema import Attachment
from tests.fakes.evidence import evidence_of

CRASH = "The export crashes.\nKeyError: 'JPY'"


def drafted(subject="Invoice export fails", text=CRASH, ticket=None, closing=False, **judged):
    evidence = evidence_of(subject, text, ticket=ticket)
    evidence.asks_to_close = closing
    report = judge(evidence).model_copy(update={"flags": [], "language": "en"} | judged)
    return draft_reply(report, evidence), next_steps(report, evidence)


def test_every_language_has_every_sentence():
    def shape(value):
        return {key: shape(each) for key, each in value.items()} if isinstance(value, dict) else value.count("{")

    folder = files("agent.rules") / "replies"
    english, *others = (shape(tomllib.loads((folder / f"{name}.toml").read_text("utf-8"))) for name in LANGUAGES)
    assert others == [english] * 5


@pytest.mark.parametrize(
    ("language", "start"), [("de", "Guten Tag"), ("ja", "いつも"), ("it", "Hello"), (None, "Hello")]
)
def test_the_draft_is_in_the_customer_s_language_if_we_have_it(language, start):
    assert drafted(language=language)[0].startswith(start)


@pytest.mark.parametrize(
    ("subject", "text", "topic"),
    [
        ("Re: Fwd: [EXT] Invoice export fails", CRASH, "Invoice export fails"),
        ("Help!!", "Hi team,\nThe calendar shows last month. Why?", "The calendar shows last month"),
        ("Claim your prize at evil.example/win", "Nothing works.", None),
        ("Login [secret-1] rejected", "It is broken.", None),
    ],
)
def test_the_draft_names_the_problem_in_words_that_are_safe_to_send_back(subject, text, topic):
    draft, _ = drafted(subject, text)
    assert (f"about “{topic}”" if topic else "Thank you for getting in touch.") in draft


def test_a_wrong_charge_is_asked_for_the_invoice_and_not_for_a_log():
    draft, steps = drafted("Charged twice", "You took the money twice.", flags=["wrong_charge"])
    assert ("invoice number" in draft, "error message" in draft, "version" in draft) == (True, False, False)
    assert "billing" in steps[0]
    assert "could you send" not in drafted("Charged twice", "Two of €49 on 3 May.", flags=["wrong_charge"])[0]


def test_a_screenshot_that_is_attached_is_not_asked_for():
    attached = {"attachments": [Attachment(id=1, name="screen.png")]}
    assert "screenshot" in drafted("Broken", "It is broken.", verdict="needs_info")[0]
    assert "screenshot" not in drafted("Broken", "It is broken.", attached, verdict="needs_info")[0]


@pytest.mark.parametrize("flag", ["spam", "auto_reply"])
def test_spam_and_automatic_replies_get_no_draft(flag):
    draft, steps = drafted(flags=[flag], verdict="not_a_bug", kind="other")
    assert (draft, len(steps), "needs no reply" in steps[0]) == ("", 1, True)


def test_a_legal_demand_is_not_thanked_for_a_suggestion():
    draft, _ = drafted(flags=["legal"], verdict="not_a_bug", kind="feature")
    assert ("legal and privacy" in draft, "suggestion" in draft) == (True, False)


def test_a_customer_who_is_done_is_asked_for_nothing():
    draft, steps = drafted(closing=True)
    assert ("closing this ticket" in draft, "could you send" in draft) == (True, False)
    assert steps == ["Send the draft reply, and solve the ticket."]


def judged(subject, text):
    return judge(evidence_of(subject, text))


def test_thanks_are_not_passed_on_as_a_request():
    report = judged("Thank you!", "Just a note to thank your team for the onboarding call. Everyone is delighted.")
    assert "share it with the team" in report.draft_reply
    assert report.next_steps == ["Send the draft reply, and solve the ticket."]


def test_blocked_work_is_acknowledged():
    text = "The payroll run fails with E-207 every time. Salaries must reach the bank today and there is no other way."
    report = judged("Cannot run payroll", text)
    assert "cannot wait" in report.draft_reply
    assert "no error" not in report.summary


@pytest.mark.parametrize(
    ("subject", "text"),
    [
        (
            "Typo in the footer",
            "Purely cosmetic: the pricing footer spells Copyright as Copyrigt, beside the postal address and logo.",
        ),
        ("Charged twice", "You charged my card twice for order 7731-20419."),
        ("送信されてしまう", "チャットで変換を確定すると、書きかけのまま送信されてしまいます。Safariだけで起きます。"),
    ],
)
def test_nothing_is_asked_that_is_given_or_needless(subject, text):
    assert "\n- " not in judged(subject, text).draft_reply


def test_a_subject_that_names_no_problem_is_not_quoted():
    draft = judged("A quick note", "Since the 3. update the calendar shows the wrong week.").draft_reply
    assert "“Since the 3. update the calendar shows the wrong week”" in draft
