import pytest

from agent.rules.judge import judge
from servers.git.schema import Culprits, Fix, PossibleFix, Suspect
from servers.sentry.schema import Issue
from servers.zendesk.schema import Comment, TicketHit
from tests.fakes.evidence import evidence_of

CRASH = "The export crashes.\nKeyError: 'JPY'"
SHORT = "The CSV for March lacks the tax column, and each total is a cent lower than on the invoice."
COMMIT = {"repo": "app", "sha": "a" * 40, "subject": "Round by currency", "author": "A", "date": "2026-01-01"}
OPENED = {"created_at": "2026-06-01T00:00:00Z"}


def issue(**fields):
    return Issue(id="1", short_id="API-1", title="KeyError", **{"status": "unresolved"} | fields)


def hit(created, strong=True):
    return TicketHit(id=3, subject="Theirs", status="open", created_at=f"{created}T00:00:00Z", strong=strong)


def suspects(in_window):
    return Culprits(suspects=[Suspect(**COMMIT, confidence=0.9, in_window=in_window)])


@pytest.mark.parametrize(
    ("text", "found", "verdict"),
    [
        (f"{CRASH}\nIt worked in 1.2.", {"culprits": Culprits(fixed_by=Fix(**COMMIT))}, "already_fixed"),
        (f"{CRASH}\nIt worked in 1.2.", {"issues": [issue()]}, "regression"),
        (CRASH, {"issues": [issue(substatus="regressed")]}, "regression"),
        (CRASH, {"issues": [issue(first_release="1.3")], "culprits": suspects(True)}, "regression"),
        (CRASH, {"issues": [issue(first_release="1.3")], "culprits": suspects(False)}, "known_issue"),
        (CRASH, {"similar": [hit("2026-05-01")]}, "known_issue"),
        (CRASH, {"similar": [hit("2026-05-01", strong=False)]}, "new_bug"),
        (CRASH, {"similar": [hit("2026-07-01")]}, "new_bug"),
        (SHORT, {}, "new_bug"),
        (f"{SHORT} It has been so since 1.1.0.", {}, "regression"),
        ("It is broken. Please fix.", {}, "needs_info"),
        ("Hi team, hope you are well. Since this morning nothing works and we need help asap.", {}, "needs_info"),
    ],
)
def test_the_first_verdict_that_holds(text, found, verdict):
    assert judge(evidence_of("Export fails", text, ticket=OPENED, **found)).verdict == verdict


def test_a_source_that_was_not_searched_is_not_said_to_have_no_match():
    assert "No earlier ticket matches" in judge(evidence_of("Export fails", CRASH, similar=[])).summary
    assert "matches" not in judge(evidence_of("Export fails", CRASH)).summary


def test_a_vague_ticket_blames_nobody_and_asks_for_what_is_missing():
    report = judge(evidence_of("Broken", "Nothing works.", culprits=suspects(False)))
    assert report.suspect_commits == []
    assert all(asked in report.draft_reply for asked in ("version", "steps", "error message"))


def test_the_draft_does_not_ask_for_what_the_ticket_gives():
    assert "version" in judge(evidence_of("Export fails", CRASH)).draft_reply
    assert "could you send" not in judge(evidence_of("Export fails", f"We are on v4.18. {CRASH}")).draft_reply


@pytest.mark.parametrize(("confidence", "place", "start"), [(0.5, 0, "Check whether"), (0.06, 1, "Rule out")])
def test_a_possible_fix_is_the_first_step_unless_it_is_a_long_shot(confidence, place, start):
    possible = PossibleFix(repo="app", sha="a" * 40, subject="Round", release="v4.19", confidence=confidence)
    report = judge(evidence_of("Export fails", CRASH, culprits=Culprits(possible_fixes=[possible])))
    assert report.next_steps[place].startswith(f"{start} aaaaaaaa")
    assert "4.19" not in report.draft_reply


def test_the_draft_names_the_release_and_nothing_private():
    note = Comment(by="agent 1", at="", text="Churn risk, owes us money.", private=True)
    fixed = Culprits(fixed_by=Fix(**COMMIT, release="v4.19"))
    draft = judge(evidence_of("Export fails", CRASH, note, culprits=fixed, similar=[hit("2026-05-01")])).draft_reply
    assert "v4.19" in draft
    assert not any(private in draft for private in ("Churn", "Theirs", "aaaa", "Round by"))


@pytest.mark.parametrize(
    ("subject", "text", "more", "priority", "reason"),
    [
        ("Production is down", CRASH, {}, "urgent", "outage"),
        ("Export fails", f"{CRASH}\nWe are blocked.", {}, "high", "blocked"),
        ("Export fails", f"{CRASH}\nThis is not urgent.", {}, "low", "minor"),
        ("Export fails", CRASH, {"issues": [issue(users=1200)]}, "urgent", "1,200 users"),
        ("Export fails", CRASH, {"issues": [issue(users=1200, status="resolved")]}, "normal", "ordinary fault"),
        ("Export fails", CRASH, {"ticket": {"priority": "high"}}, "high", "marked high"),
        ("Dark mode", "Just an idea: it would be nice to have one day.", {}, "low", "suggestion"),
        ("Small XSS", "No rush, but it is a vulnerability.", {"ticket": {"priority": "low"}}, "high", "vulnerability"),
    ],
)
def test_priority_has_its_reason(subject, text, more, priority, reason):
    report = judge(evidence_of(subject, text, **more))
    assert report.priority == priority
    assert reason in report.priority_reasons[0]
