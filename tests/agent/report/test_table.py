import io

import pytest
from rich.cells import cell_len

from agent.cli.output import batch_printer, printer
from agent.process import Process
from agent.report.schema import Incident, Problem, Report, TicketHeader
from agent.report.table import as_table, table_line
from agent.report.text import Screen
from tests.fakes.command import agent

SCREEN = Screen(80)


def report(number, priority="normal", subject="Export fails", **fields):
    fields = {"status": "complete", "kind": "bug", "verdict": "new_bug"} | fields
    return Report(ticket=TicketHeader(id=str(number), subject=subject), priority=priority, **fields)


def test_the_most_urgent_come_first_with_incidents_together_and_then_totals():
    incident = Incident(id="3", tickets=["3", "6", "9"])
    reports = [
        report(1, status="failed", problems=[Problem(server="zendesk", message="No such ticket.")]),
        report(2, "low", kind="feature", verdict="not_a_bug", note="posted"),
        report(3, "high", incident=incident),
        report(4, "urgent", flags=["churn_risk", "security_report"]),
        report(5, status="partial", verdict="needs_info"),
        report(6, "urgent", incident=incident, flags=["outage"]),
        report(7, verdict="regression", status="partial", note="failed"),
    ]
    assert as_table(reports, SCREEN).split("\n") == [
        "Ticket  Priority  Verdict     Flags          Subject",
        "#6      urgent    new bug     incident 3 +1  Export fails",
        "#3      high      new bug     incident 3     Export fails",
        "#4      urgent    new bug     security +1    Export fails",
        "#7      normal    regression  NO NOTE        Export fails",
        "#5      normal    needs info  PARTIAL        Export fails",
        "#2      low       feature     -              Export fails",
        "#1      FAILED    -           -              No such ticket.",
        "",
        "7 tickets: 2 urgent, 1 high, 2 normal, 1 low.",
        "Verdicts: 1 regression, 3 new bug, 1 needs info, 1 feature.",
        "Notes: 1 posted, 1 failed.",
        "Not complete: 1 failed, 2 partial.",
        "Incident 3: 3 tickets, 1 of them not listed.",
    ]


@pytest.mark.parametrize("subject", ["請求書" * 40, "a" + "請求書" * 40, "🔥" * 90, "word " * 90])
def test_a_long_subject_is_cut_at_the_edge_of_the_screen(subject):
    line = table_line(report(1, subject=subject), SCREEN)
    assert 78 <= cell_len(line) <= 80
    assert line.endswith("…")


def test_wide_characters_in_a_file_name_keep_the_columns_aligned():
    lines = as_table([report("請求書.md"), report(7)], SCREEN).split("\n")[1:3]
    assert len({cell_len(line.partition("normal")[0]) for line in lines}) == 1


def test_a_subject_cannot_control_the_terminal_or_add_a_line():
    subject = "\x1b[2Ja\x1b]0;title\x07\r\n#9\u2028urgent\u202e\x08\tb"
    assert table_line(report(1, subject=subject), SCREEN).endswith("  a #9 urgent b")


def test_lines_printed_one_at_a_time_stand_under_one_heading():
    process = Process({}, io.BytesIO(), io.StringIO(), io.StringIO())
    show = printer("table", process)
    show(report(1))
    show(report(123456, "urgent", flags=["outage"]))
    heading, *lines = process.stdout.getvalue().splitlines()
    assert [line.index("Export") for line in lines] == [heading.index("Subject")] * 2


def test_an_interrupted_batch_shows_what_it_has():
    process = Process({}, io.BytesIO(), io.StringIO(), io.StringIO())

    def interrupted():
        with batch_printer("table", process) as show:
            show(report(1))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert "1 ticket: 1 normal." in process.stdout.getvalue()


async def test_the_demo_queue_fits_80_columns_through_a_pipe():
    ran = await agent("triage", 404, "--demo", "--query", "status:open", "--format", "table", env={"COLUMNS": ""})
    rows = [line.split() for line in ran.stdout.splitlines() if line.startswith("#")]
    assert ran.status == 1
    assert (rows[0][1], rows[-1][:2]) == ("urgent", ["#404", "FAILED"])
    assert f"\n{len(rows)} tickets: " in ran.stdout
    assert max(map(cell_len, ran.stdout.splitlines())) <= 80
