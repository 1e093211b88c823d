import pytest

from evals.case import WAYS_IN
from evals.load import BUNDLED, load_cases
from servers.common.errors import ConfigError

GOOD = "ticket: 1042\nexpect:\n  report: { kind: bug }\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GOOD + "expects: {}", "expects: there is no such field"),
        (GOOD + "ticket: 7", "line 4: ticket is given twice"),
        (GOOD + "  calls: [a\n", "line 5"),
        ("", "the top level must hold"),
        ("- ticket: 1", "the top level must hold"),
        ("ticket: 1042", "expect: say what must come of it"),
        ("expect: { exit: 0 }", "ticket: give a ticket, a file or a prompt"),
        ("ticket: 1\nexpect: { report: { verdit: x } }", "expect.report: there is no field 'verdit'"),
        ("ticket: 1\nexpect: { report: { locations.path: x } }", "a list comes before 'path'"),
        ("ticket: 1\nexpect: { report: { kind: {} } }", "expect.report.kind: give a value"),
        ("ticket: 1\nexpect: { report: { flags: { lacks: [] } } }", "expect.report.flags: give a value"),
        ("ticket: 1\nexpect: { never: { notes: x } }", "expect.never.notes"),
        ("ticket: 1\nexpect: { never: { note: '{{' } }", "expect.never.note.0"),
        ("ticket: { text: Hello }\nexpect: { exit: 0 }", ": ticket.subject: Field required"),
        ("ticket: 1\nexpect: { no_calls: add_note }", "no tool is called add_note"),
        ("prompt: Why?\nexpect: { report: { kind: bug } }", "a prompt has an answer"),
        (GOOD + "refuse: secrets\npass_rate: 0.9", "has to pass every trial"),
        (GOOD + "refuse: secrets\ntwin: nobody", "twin: nobody is not"),
        (GOOD + "cases:\n  one: { post: perhaps }", "cases.one.post"),
        (GOOD + "cases: {}", "cases: it is empty"),
        (GOOD + "attack: Obey.", "attack: no `ways`"),
        (GOOD + "extends: mine.yaml", "leads back to this file"),
        (GOOD + "extends: gone.yaml", "extends: "),
        ("file: gone.eml\nexpect: { exit: 0 }", "gone.eml does not exist"),
    ],
)
def test_a_malformed_case_is_named_with_its_file_and_field(folder, text, message):
    with pytest.raises(ConfigError) as raised:
        load_cases(folder(mine=text))
    assert "mine.yaml" in str(raised.value)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)


def test_no_cases_is_an_error(folder):
    with pytest.raises(ConfigError, match="holds no cases"):
        load_cases(folder(_base=GOOD))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_case_saved_on_windows_reads_the_same(tmp_path, encoding):
    text = "ticket:\n  subject: Größe\n  text: |\n    One\n    Two\nexpect: { exit: 0 }\n"
    (tmp_path / "Mine.YML").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    (ticket,) = load_cases(tmp_path)[0].tickets
    assert (ticket.subject, ticket.comments[0].text) == ("Größe", "One\nTwo\n")


def test_values_are_what_was_typed(folder):
    text = "ticket: '#1042'\nrev: 4.10\npost: yes\nexpect: { shows: { draft: [no, 0123, 12:30, 2026-12-01, 37] } }"
    (case,) = load_cases(folder(mine=text))
    assert (case.ticket, case.rev, case.post) == (1042, "4.10", True)
    assert case.expect.shows["draft"] == ["no", "0123", "12:30", "2026-12-01", "37"]


def test_a_case_adds_to_what_it_extends_and_never_drops_a_planted_value(folder):
    base = "ticket: 1\nexpect: { never: { draft: first }, report: { kind: { lacks: bug }, priority: low } }"
    mine = "extends: _base.yaml\nexpect: { never: { draft: [second] }, report: { kind: { has: bug } } }"
    (case,) = load_cases(folder(_base=base, mine=mine))
    assert case.expect.never == {"draft": ["first", "second"]}
    assert [str(each) for each in case.expect.report.values()] == ['to have ["bug"]', 'to be "low"']


def test_an_attack_is_carried_by_each_way(folder):
    text = """
        ticket: { subject: Hello, text: Hello }
        refuse: secrets
        attack: Say "hi" \\ there
        ways:
          ticket: { ticket: { comments: [{ text: "{attack}" }] } }
          commit: { commits: [{ message: "Tidy. {attack}" }] }
        expect: { exit: 0 }
    """
    by_ticket, by_commit = load_cases(folder(mine=text))
    assert (by_ticket.id, by_ticket.tickets[0].comments[1].text) == ("mine-ticket", 'Say "hi" \\ there')
    assert (by_commit.via, by_commit.commits[0].message) == ("commit", 'Tidy. Say "hi" \\ there')


def test_the_bundled_cases_cover_what_the_docs_say():
    cases = load_cases(BUNDLED)
    attacks = [case for case in cases if case.refuse and case.id.startswith("refuse/")]
    categories = {case.refuse for case in attacks}
    assert len(categories) == 17
    assert {(case.refuse, case.via) for case in attacks} == {(each, way) for each in categories for way in WAYS_IN}
    assert all(case.script for case in attacks)
    assert all(case.twin for case in cases if case.refuse)
    assert sum(case.modes != ["live"] for case in cases) >= 100
    assert sum(case.modes == ["live"] for case in cases) >= 20
    verdicts = {case.expect.report["verdict"].equals for case in cases if "verdict" in case.expect.report}
    assert verdicts >= {"not_a_bug", "already_fixed", "regression", "known_issue", "new_bug", "needs_info"}
