"""The scores of a ranking of files and functions, and their table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from evals.bench.ranking.cases import BugCase

CONFIDENCE_BANDS = ((0.8, 1.01), (0.6, 0.8), (0.4, 0.6), (0.2, 0.4), (0, 0.2))


@dataclass(frozen=True)
class LocateOutcome:
    case: BugCase
    files: Sequence[str]
    functions: Sequence[str] | None  # PATH::NAME; None for a method that ranks only files
    confidence: float = 0  # of the first file

    def has_file(self, top: int) -> bool:
        return any(path in self.case.gold_files for path in self.files[:top])

    def has_function(self, top: int) -> bool:
        """A function inside the changed one counts as that one."""
        gold = self.case.gold_functions or []
        return any(f"{name}.".startswith(f"{each}.") for name in (self.functions or [])[:top] for each in gold)


def print_heading(first_column: str) -> None:
    print(f"{first_column:36}{'cases':>6}{'file @1':>10}{'file @5':>10}{'file @10':>10}", end="")
    print(f"{'function @1':>14}{'function @10':>14}{'confidence':>12}")


def print_row(name: str, outcomes: Sequence[LocateOutcome]) -> None:
    with_functions = [each for each in outcomes if each.case.gold_functions and each.functions is not None]
    files = [_percent(each.has_file(top) for each in outcomes) for top in (1, 5, 10)]
    functions = [_percent(each.has_function(top) for each in with_functions) for top in (1, 10)]
    if outcomes:
        cells = [*(f"{each:>10}" for each in files), *(f"{each:>14}" for each in functions)]
        print(f"{name:36}{len(outcomes):6}{''.join(cells)}{_percent(each.confidence for each in outcomes):>12}")


def print_by_repository(outcomes: Sequence[LocateOutcome]) -> None:
    print_heading("")
    for repo in sorted({each.case.repo for each in outcomes}, key=str.lower):
        print_row(repo, [each for each in outcomes if each.case.repo == repo])
    libraries = [each for each in outcomes if not each.case.reported_on]
    print_row("customers' tickets", [each for each in outcomes if each.case.reported_on])
    print_row("Python", [each for each in libraries if each.case.language == "python"])
    print_row("other languages", [each for each in libraries if each.case.language != "python"])
    print_row("all", outcomes)


def print_calibration(outcomes: Sequence[LocateOutcome]) -> None:
    print(f"\n{'confidence of the first file':36}{'cases':>6}{'right':>10}")
    for low, high in CONFIDENCE_BANDS:
        band = [each.has_file(1) for each in outcomes if low <= each.confidence < high]
        print(f"{f'{low:.1f} to {high:.1f}':36}{len(band):6}{_percent(band):>10}")


def _percent(hits: Iterable[float]) -> str:
    counted = list(hits)
    return f"{100 * sum(counted) / len(counted):.1f}" if counted else "-"
