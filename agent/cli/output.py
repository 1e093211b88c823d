"""Where reports and progress are shown: reports on standard output alone, progress on standard error."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from agent.process import Process
from agent.report.markdown import as_markdown
from agent.report.schema import Report
from agent.report.text import USUAL_WIDTH, Screen, as_text

PIPED_TABLE_WIDTH = 80


def screen_of(process: Process) -> Screen:
    if not process.stdout.isatty():
        return Screen()
    columns = os.get_terminal_size(process.stdout.fileno()).columns or USUAL_WIDTH
    colour = not process.env.get("NO_COLOR") and process.env.get("TERM") != "dumb"
    return Screen(min(columns, USUAL_WIDTH), colour)


def printer(format: str, process: Process) -> Callable[[Report], None]:
    """Prints each report as it comes."""
    if format == "table":
        return _line_printer(process)
    screen = screen_of(process)
    rule = "\n---\n\n" if format == "markdown" else f"\n{'-' * screen.width}\n\n"
    printed = False

    def show(report: Report) -> None:
        nonlocal printed
        if format == "json":
            text = report.model_dump_json()
        elif report.status == "failed":
            return  # the log has said why
        else:
            text = rule * printed + (as_markdown(report) if format == "markdown" else as_text(report, screen))
        printed = True
        _print(text, process)

    return show


@contextmanager
def batch_printer(format: str, process: Process) -> Iterator[Callable[[Report], None]]:
    """As `printer`, but a table waits for the end, to be sorted. An interrupted batch shows what it has."""
    if format != "table":
        yield printer(format, process)
        return
    from agent.report.table import as_table

    reports: list[Report] = []
    try:
        yield reports.append
    finally:
        if reports:
            _print(as_table(reports, _table_screen(process)), process)


def _line_printer(process: Process) -> Callable[[Report], None]:
    from agent.report.table import table_heading, table_line

    screen = _table_screen(process)
    heading = [table_heading(screen)]

    def show(report: Report) -> None:
        _print("\n".join([*heading, table_line(report, screen)]), process)
        heading.clear()

    return show


def _table_screen(process: Process) -> Screen:
    """A table uses a wide terminal whole. Through a pipe it takes its width from COLUMNS."""
    if process.stdout.isatty():
        width = os.get_terminal_size(process.stdout.fileno()).columns
    else:
        width = int(columns) if (columns := process.env.get("COLUMNS", "")).isdecimal() else 0
    return Screen(width or PIPED_TABLE_WIDTH, screen_of(process).colour)


def _print(text: str, process: Process) -> None:
    if process.stderr.isatty():
        print("\r\x1b[K", end="", file=process.stderr, flush=True)  # takes the progress bar out of the way
    print(text, file=process.stdout, flush=True)


@contextmanager
def progress_bar(process: Process, total: int, *, wanted: bool) -> Iterator[Callable[[], None]]:
    if not (wanted and total > 1 and process.stderr.isatty()):
        yield lambda: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        "Triaging",
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(file=process.stderr),
        auto_refresh=False,  # a drawing thread would cut into a report
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as bar:
        task = bar.add_task("", total=total)
        yield lambda: bar.update(task, advance=1, refresh=True)
