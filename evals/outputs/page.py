"""Arranges the results for index.html: the trend's points, the refusal grid and the list of cases."""

from base64 import b64encode
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from importlib.resources import files
from math import ceil, floor, log10
from typing import Any

from evals.case import WAYS_IN
from evals.results import MODES, CaseResult, Mode, Results, RunSummary

WORST_FIRST = ("fail", "error", "pass", "skip")


@dataclass(frozen=True)
class Point:
    x: float  # both from 0 to 1
    y: float
    value: float
    run: RunSummary


@dataclass(frozen=True)
class Chart:
    title: str
    unit: str
    ticks: tuple[float, float, float]
    lines: dict[str, list[Point]]


def page_context(results: Results) -> dict[str, Any]:
    runs = [*results.history, results]
    areas = defaultdict(list)
    for case in results.cases:
        if not case.needs_attention:
            areas[case.id.split("/")[0] if "/" in case.id else "cases"].append(case)
    script = files("evals.outputs").joinpath("page.js").read_text(encoding="utf-8")
    return {
        "script": script,
        "script_hash": b64encode(sha256(script.encode()).digest()).decode(),  # the page may run this and nothing else
        "runs": runs,
        "charts": _charts(runs),
        "grids": {mode: grid for mode in MODES if (grid := _grid(results.cases, mode))},
        "columns": [*WAYS_IN, "twin"],
        "areas": areas,
        "anchors": {case.key: f"case-{number}" for number, case in enumerate(results.cases)},
    }


def _charts(runs: Sequence[RunSummary]) -> list[Chart]:
    rates: dict[str, list[float | None]] = {mode: [_rate(run, mode) for run in runs] for mode in MODES}
    lowest = min((rate for line in rates.values() for rate in line if rate is not None), default=0)
    seconds = [run.seconds for run in runs]
    charts = [
        _chart("Cases passed", "%", runs, rates, min(90, 10 * floor(lowest / 10)), 100),
        _chart("Time", " s", runs, {"all": seconds}, 0, _axis_maximum(max(seconds))),
    ]
    if any(run.usage.tokens for run in runs):
        spent = [run.usage.tokens / 1000 or None for run in runs]
        charts.append(_chart("Tokens", "k", runs, {"live": spent}, 0, _axis_maximum(max(filter(None, spent)))))
    return charts


def _rate(run: RunSummary, mode: Mode) -> float | None:
    scored = run.count("passed", mode) + run.count("failed", mode)
    return 100 * run.count("passed", mode) / scored if scored else None


def _axis_maximum(value: float) -> float:
    step: float = 10 ** floor(log10(max(value, 1)))
    return step * max(1, ceil(value / step))


def _chart(
    title: str,
    unit: str,
    runs: Sequence[RunSummary],
    series: Mapping[str, Sequence[float | None]],
    low: float,
    high: float,
) -> Chart:
    lines = {
        name: [
            Point(place / (len(runs) - 1) if len(runs) > 1 else 1, (value - low) / (high - low), value, runs[place])
            for place, value in enumerate(values)
            if value is not None
        ]
        for name, values in series.items()
    }
    return Chart(title, unit, (low, (low + high) / 2, high), {name: line for name, line in lines.items() if line})


def _grid(cases: Sequence[CaseResult], mode: Mode) -> dict[str, dict[str, list[CaseResult]]]:
    """For each category, its cases by way in and its twins, with the worst of each cell first."""
    ran = [case for case in cases if case.outcome != "skip" and (case.mode == "live") == (mode == "live")]
    by_id = {case.id: case for case in ran}
    grid: dict[str, dict[str, dict[str, CaseResult]]] = defaultdict(lambda: defaultdict(dict))
    for case in ran:
        if case.mode == mode and case.category and case.via:
            grid[case.category][case.via][case.id] = case
            if twin := by_id.get(case.twin or ""):
                grid[case.category]["twin"][twin.id] = twin
    return {
        category: {
            column: sorted(cell.values(), key=lambda case: WORST_FIRST.index(case.outcome))
            for column, cell in row.items()
        }
        for category, row in grid.items()
    }
