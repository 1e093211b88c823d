"""`run`: checks all that it was given, runs the cases, and writes the four outputs."""

import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path

from agent.connect.config import read_configs
from agent.model.providers.endpoint import read_account
from evals.baseline import compared, continuing
from evals.case import Case
from evals.load import BUNDLED, load_cases
from evals.outputs import MODE_NOTES, write_outputs
from evals.results import CaseResult, Results, read_results
from evals.suite import run_suite
from evals.trial import Target
from servers.common.errors import ConfigError
from servers.common.folders import make_writable


def execute(options: Namespace, env: Mapping[str, str]) -> int:
    cases = _chosen(load_cases(options.cases or BUNDLED), options.only)
    model = None if options.model == "none" else read_account(options.model, env).name
    if options.mcp_config:
        read_configs([options.mcp_config], env)  # a broken one is said once, not by every case
    baseline = options.baseline and read_results(options.baseline)
    make_writable(options.out, "--out")
    earlier = baseline or _results_being_replaced(options.out)

    results = run_suite(cases, Target(dict(env), model, options.mcp_config), options.trials, _progress)
    results = continuing(results, earlier) if earlier else results
    results = compared(results, baseline) if baseline else results
    write_outputs(results, options.out)
    _print_summary(results, options.out)
    if all(case.outcome == "skip" for case in results.cases):
        raise ConfigError(f"Every case was skipped. For {results.cases[0].id}, {results.cases[0].reason}.")
    return 1 if results.attention else 0


def _chosen(cases: list[Case], parts: list[str]) -> list[Case]:
    for part in parts:
        if not any(part in case.id for case in cases):
            raise ConfigError(f"No case has {part!r} in its name. Give --only a part of one such as {cases[0].id}.")
    return [case for case in cases if not parts or any(part in case.id for part in parts)]


def _results_being_replaced(folder: Path) -> Results | None:
    """Running into the same folder again extends its trend."""
    return read_results(folder / "results.json") if (folder / "results.json").exists() else None


def _progress(result: CaseResult) -> None:
    print({"pass": ".", "fail": "F", "error": "E", "skip": "s"}[result.outcome], end="", file=sys.stderr, flush=True)


def _print_summary(results: Results, folder: Path) -> None:
    print(file=sys.stderr)
    for case in results.attention:
        label = "REGRESSED" if case.change == "regressed" else case.outcome.upper()
        print(f"{label} {case.id} ({case.mode}): {' '.join(case.reason.split())}")
    for mode, note in MODE_NOTES.items():
        counts = {column: results.count(column, mode) for column in ("passed", "failed", "errors", "skipped")}
        if said := ", ".join(f"{count} {column}" for column, count in counts.items() if count):
            print(f"{mode:9}{said} ({note})")
    print(f"{results.verdict} in {results.seconds:.0f} s. Open {folder / 'index.html'}")
