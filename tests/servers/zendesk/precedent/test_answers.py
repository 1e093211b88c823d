import pytest

from servers.zendesk.precedent.answers import LONGEST_ANSWER, answer_in
from servers.zendesk.schema import Comment

FIX = "Clear the saved filters under Reports > Options, then export again."


def answer(*replies):
    """A reply is an agent's, unless it is a pair of its author and its text."""
    pairs = [("requester", "The export fails."), *(("agent 1", r) if isinstance(r, str) else r for r in replies)]
    return answer_in([Comment(by=by.strip("*"), at="", text=text, private="*" in by) for by, text in pairs])


@pytest.mark.parametrize(
    "reply",
    [
        "Closing this now.",
        "Glad to hear that fixed it, [name-1]! I'm marking this ticket as solved. Have a great day.",
        "Since we haven't heard back from you in a week, I am closing this ticket. Just reply to reopen it.",
        "Thanks for reporting the invoice export problem, we are looking into it and working on a fix.",
        "I have escalated this to our engineering team and will get back to you by Friday.",
        "Which version are you running? Could you send us a screenshot of the settings page?",
        'This request was closed and merged into request #12 "Export fails".',
        "If the export fails again after the update, please let us know.",
        "Hi [name-1],\n\nYou're welcome!\n\nBest regards,\n[name-2]\nSenior Support Engineer, Acme Software Ltd",
        "(attachment only)",
        "Vielen Dank für Ihre Rückmeldung. Wir schließen das Ticket. Bei weiteren Fragen melden Sie sich gern.",
        "Merci pour votre retour. Je clôture ce ticket, n'hésitez pas à nous écrire.",
        "Me alegra que funcione. Cierro el caso, no dude en escribirnos.",
        "Obrigado pelo retorno. Vamos encerrar este chamado.",
        "ご連絡ありがとうございます。本件はクローズいたします。",
    ],
)
def test_a_courtesy_is_no_answer_and_does_not_hide_one(reply):
    assert answer(reply) is None
    assert answer(FIX, ("requester", "That worked."), reply) == FIX


@pytest.mark.parametrize(
    ("reply", "excerpt"),
    [
        (f"Hi [name-1],\n\nThanks for waiting. {FIX} Let us know how it goes.\n\nCheers,\n[name-2]\nAcme Support", FIX),
        ("Sorry about that, it was fixed in 4.2.1.", "It was fixed in 4.2.1."),
        ("This is fixed in 4.2.1, so I am closing this ticket.", "This is fixed in 4.2.1."),
        ("Could you try turning off the ad blocker?", "Could you try turning off the ad blocker?"),
        ("Do this:\n1. Open Settings.\n2. Choose Sync.", "Do this: 1. Open Settings. 2. Choose Sync."),
        ("Hallo Frau [name-1],\nbitte leeren Sie den Cache.\nViele Grüße\n[name-2]", "bitte leeren Sie den Cache."),
        ("お世話になっております。設定画面で同期をオフにしてください。", "設定画面で同期をオフにしてください。"),
    ],
)
def test_only_the_substance_is_quoted(reply, excerpt):
    assert answer(reply) == excerpt


@pytest.mark.parametrize("by", ["agent 1*", "requester", "customer 1", "user 1", "system"])
def test_only_an_agents_public_reply_counts(by):
    assert answer((by, FIX)) is None


def test_advice_that_did_not_help_is_not_an_answer():
    failed = ("requester", "I did that, and it still fails.")
    assert answer(FIX, failed, "Closing this now.") is None
    assert answer(FIX, failed, "The report had a damaged row.") == "The report had a damaged row."


def test_a_remedy_is_preferred_to_a_later_remark():
    assert answer(FIX, "Our autumn webinar covers reporting in depth.") == FIX


def test_a_long_answer_is_cut():
    assert len(answer(f"{FIX} " * 50)) == LONGEST_ANSWER
