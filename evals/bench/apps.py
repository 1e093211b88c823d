"""How well the whole triage finds the file and the fix for customers' tickets about applications."""

import asyncio
import io
import json
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from agent.connect.servers import connect
from agent.process import Process
from agent.report.schema import Report
from agent.ticket_ref import TicketFile
from agent.triage import Triage
from evals.bench.ranking.cases import BugCase, case_parser, git_only_settings, load_cases, rewind, scratch_repository


@dataclass
class CaseReports:
    """The reports on one ticket. Those that the chosen rows do not need are None."""

    case: BugCase
    unfixed: Report  # with HEAD at base_commit
    translated: Report | None = None  # the same, for the translated ticket
    fixed: Report | None = None  # with HEAD at later_commit


Column = Callable[[CaseReports], float | None]  # None leaves the case out of the mean


def main(argv: list[str]) -> int:
    parser = case_parser("bench apps", __doc__)
    parser.add_argument("--rows", choices=("files", "fixes"), help="score only the files, or only the fixes")
    parser.add_argument("--repo", action="append", metavar="OWNER/NAME", help="only this repository; repeatable")
    parser.add_argument("--save", type=Path, metavar="FILE", help="also write each case's reports, as JSON lines")
    arguments = parser.parse_args(argv)
    cases = [case for case in load_cases(arguments.cases) if not arguments.repo or case.repo in arguments.repo]
    if not cases:
        parser.error("there is no case to score")
    files, fixes = arguments.rows != "fixes", arguments.rows != "files"

    results: list[CaseReports] = []
    for repo in sorted({case.repo for case in cases}, key=str.lower):
        own = [case for case in cases if case.repo == repo]
        results += asyncio.run(_triage_all(own, arguments.clones, translate=files, later=fixes))
    if files:
        _print_table(results, FILE_COLUMNS)
    if fixes:
        _print_table(results, FIX_COLUMNS)
    if arguments.save:
        arguments.save.write_text("".join(f"{_as_json(each)}\n" for each in results), "utf-8")
    reports = [report for each in results for report in (each.unfixed, each.translated, each.fixed) if report]
    if incomplete := sum(report.status != "complete" for report in reports):
        print(f"{incomplete} of {len(reports)} reports are incomplete, and were scored as they are.")
    return 0


async def _triage_all(cases: Sequence[BugCase], clones: Path, *, translate: bool, later: bool) -> list[CaseReports]:
    """Triages one repository's tickets, with no --rev, in a copy of it that holds nothing after HEAD."""
    results = []
    with scratch_repository(clones, cases[0], cases[0].base_commit) as path:
        async with connect(git_only_settings(path)) as servers:
            triage = Triage(servers=servers, process=Process({}, io.BytesIO(), sys.stdout, sys.stderr))
            for case in cases:
                rewind(path, clones, case, case.base_commit)
                result = CaseReports(case, await triage(case_ticket(case, case.title, case.body)))
                if translate and case.translated:
                    result.translated = await triage(case_ticket(case, case.translated.title, case.translated.body))
                if later and case.later_commit:
                    rewind(path, clones, case, case.later_commit)
                    result.fixed = await triage(case_ticket(case, case.title, case.body))
                results.append(result)
    return results


def case_ticket(case: BugCase, subject: str, description: str) -> TicketFile:
    ticket = {"subject": subject, "description": description, "created_at": case.opened and case.opened.isoformat()}
    return TicketFile("ticket.json", io.BytesIO(json.dumps(ticket).encode()))


def _has_file(case: BugCase, report: Report | None, top: int) -> bool | None:
    return any(each.path in case.gold_files for each in report.locations[:top]) if report else None


def _first_confidence(result: CaseReports) -> float:
    return result.unfixed.locations[0].confidence if result.unfixed.locations else 0


def _fix_is_listed(result: CaseReports) -> bool | None:
    return result.case.fix_commit in [each.sha for each in result.fixed.possible_fixes] if result.fixed else None


def _claims(result: CaseReports, *, right: bool) -> bool | None:
    if not result.fixed:
        return None
    fix = result.fixed.fixed_by
    return fix is not None and (fix.sha == result.case.fix_commit) == right


def _fix_is_suspect(result: CaseReports) -> bool | None:
    return result.case.fix_commit in [each.sha for each in result.fixed.suspect_commits] if result.fixed else None


FILE_COLUMNS: dict[str, Column] = {
    "file @1": lambda each: _has_file(each.case, each.unfixed, 1),
    "file @5": lambda each: _has_file(each.case, each.unfixed, 5),
    "file @10": lambda each: _has_file(each.case, each.unfixed, 10),
    "translated @5": lambda each: _has_file(each.case, each.translated, 5),
    "confidence @1": _first_confidence,
}
FIX_COLUMNS: dict[str, Column] = {
    "fix listed": _fix_is_listed,
    "claim right": lambda each: _claims(each, right=True),
    "claim wrong": lambda each: _claims(each, right=False),
    "claim, unfixed": lambda each: each.unfixed.fixed_by is not None,
    "listed, unfixed": lambda each: bool(each.unfixed.possible_fixes),
    "fix as suspect": _fix_is_suspect,
}


def _print_table(results: Sequence[CaseReports], columns: dict[str, Column]) -> None:
    groups = {each.case.repo: [other for other in results if other.case.repo == each.case.repo] for each in results}
    groups["names a version"] = [each for each in results if each.case.customer_tag]
    groups["names none"] = [each for each in results if not each.case.customer_tag]
    groups["all"] = list(results)
    print(f"{'in percent':32}{'cases':>6}", *(f"{name:>{len(name) + 1}}" for name in columns))
    for label, group in groups.items():
        cells = []
        for name, column in columns.items():
            values = [value for each in group if (value := column(each)) is not None]
            cells.append((f"{100 * mean(values):.1f}" if values else "-").rjust(len(name) + 1))
        print(f"{label:32}{len(group):6}", *cells)
    print()


def _as_json(result: CaseReports) -> str:
    reports = {"unfixed": result.unfixed, "translated": result.translated, "fixed": result.fixed}
    dumped = {name: report.model_dump(mode="json") for name, report in reports.items() if report}
    return json.dumps({"id": result.case.id, **dumped})
