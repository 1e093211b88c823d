import tomllib
from importlib.resources import files

import pytest

from agent.classify.labels import SITUATIONS
from agent.classify.wording import Wording, WordingFinding
from agent.rules.advice import next_steps
from agent.rules.judge import judge
from agent.rules.reply import LANGUAGES, draft_reply
from servers.zendesk.schema import Attachment, EarlierAnswer, Precedent, TicketHit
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
        ("Help", "Hello there, the calendar shows last month.", "the calendar shows last month"),
        ("Bad gateway", "What is it? I get that instead of the login form.", "Bad gateway"),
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


@pytest.mark.parametrize("situation", ["breach", "data_loss", "outage", "wrong_charge", "legal", "churn_risk"])
def test_a_flag_that_is_in_doubt_alerts_the_team_but_not_the_customer(situation):
    def reported(sure):
        evidence = evidence_of("Invoice export fails", CRASH)
        finding = WordingFinding(SITUATIONS[situation], "", sure, SITUATIONS[situation].flag)
        evidence.wording, evidence.flags = Wording([finding], language="en"), [finding.flag]
        return judge(evidence)

    sure, unsure = reported(sure=True), reported(sure=False)
    assert unsure.next_steps[0] == sure.next_steps[0]
    assert unsure.draft_reply.split("\n\n")[1] == drafted()[0].split("\n\n")[1] != sure.draft_reply.split("\n\n")[1]


def test_an_outage_that_has_ended_is_not_taken_for_this_one():
    evidence = evidence_of("Site is down", "Nobody in our office can work, we all get 502 Bad Gateway.")
    evidence.similar = [TicketHit(id=5, subject="Site is down", status="solved", score=0.8, strong=True)]
    evidence.precedent = Precedent(answer=EarlierAnswer(ticket_id=5, excerpt="A disk had filled up."))
    report = judge(evidence)
    assert (report.verdict, report.flags, report.resolution.ticket_id) == ("new_bug", ["outage"], "5")
    assert "on call" in report.next_steps[0]
    assert [each for each in (report.summary, *report.next_steps) if "#5" in each] == [
        "See whether the answer that solved #5 applies here."
    ]
    assert "error message" not in report.draft_reply
    evidence.similar[0].status = "open"
    assert judge(evidence).verdict == "known_issue"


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
