"""Fit the weights that rank files and functions, and cross-validate them, leaving out one repository at a time."""

import argparse
import asyncio
import os
import random
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evals.bench._cases import BugCase, load_cases
from evals.bench._fitting import fit_chance, fit_choice
from evals.bench._located import LocateOutcome, print_by_repository, print_calibration
from servers.common.settings import Settings
from servers.git.ranking.files import file_signals, part_signals, support
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.model import SIGNALS, WEIGHTS_FILE, FileWeights, SignalValues, support_values
from servers.git.ranking.files.query import ReportQuery
from servers.git.ranking.index.keys import Bools, Floats, top_indices
from servers.git.ranking.index.loader import IndexLoader
from servers.git.ranking.index.snapshot import Snapshot
from servers.git.ranking.index.store import IndexStore
from servers.git.repo.repository import GitRepository

SHORTLIST = 50  # files kept of each case, by the plain sum of their evidence
STRAY_REPORTS = 0.05  # the share of reports supposed to be about something that is not in the repository


@dataclass(frozen=True)
class Example:
    case: BugCase
    measured: SignalValues
    paths: list[str]
    functions: list[str]  # for each part: PATH::NAME, or nothing if it is not a function
    right_files: Bools
    right_parts: Bools
    supports: Floats  # for the report, for its title alone, and for the same two of another project


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench refit", description=__doc__)
    parser.add_argument("cases", type=Path, help="JSON lines: reports of two or more repositories, with their fixes")
    parser.add_argument("clones", type=Path, help="a folder with a clone named OWNER__NAME for each repository")
    parser.add_argument("--out", type=Path, default=WEIGHTS_FILE, help="default: the product's own weights")
    arguments = parser.parse_args(argv)
    cases = load_cases(arguments.cases)
    if len({case.repo for case in cases}) < 2:
        parser.error("cross-validation needs cases from at least two repositories")
    examples = asyncio.run(measure(cases, arguments.clones, IndexStore(Settings(env=os.environ).cache_dir / "code")))
    outcomes = cross_validate(examples)
    print_by_repository(outcomes)
    print_calibration(outcomes)
    arguments.out.write_text(fit(examples).to_json())
    print(f"\nWrote {arguments.out}")
    return 0


async def measure(cases: Sequence[BugCase], clones: Path, store: IndexStore) -> list[Example]:
    """The index reads a commit and its ancestors and nothing else, so the clones' later commits give nothing away."""
    index, shuffle, examples = IndexLoader(store), random.Random(0), []
    for case in cases:
        repo = GitRepository(case.repo.partition("/")[2], case.clone(clones), os.environ)
        try:
            snapshot = await index.snapshot(repo, case.base_commit)
        finally:
            await repo.close()
        examples.append(_example(case, snapshot, shuffle.choice([each for each in cases if each.repo != case.repo])))
    store.close()
    return examples


def _example(case: BugCase, snapshot: Snapshot, stray: BugCase) -> Example:
    code = snapshot.code
    matches = ReportMatches(snapshot, ReportQuery(case.title, case.body, []))
    whole = SignalValues.of(matches)
    files = np.sort(
        top_indices(whole.file_values[:, : len(file_signals.EVIDENCE)].sum(axis=1) + 99 * whole.crash_sites, SHORTLIST)
    )
    kept = np.isin(whole.part_file, files)
    part_file = files.searchsorted(whole.part_file[kept])
    measured = replace(
        whole,
        parts=whole.parts[kept],
        part_file=part_file,
        part_values=whole.part_values[kept].astype(np.float32),
        file_values=whole.file_values[files],
        crash_sites=whole.crash_sites[files],
    )
    paths = [code.files[file].path for file in files]
    functions = [
        f"{paths[file]}::{code.part_name(part)}" if code.is_function[part] else ""
        for part, file in zip(measured.parts, part_file, strict=True)
    ]
    right_files = np.isin(paths, case.gold_files)
    right_parts = np.zeros(len(functions), np.bool_)
    if case.gold_functions is not None:  # a changed file with no changed function was changed outside them
        has_function = np.isin(paths, [name.partition("::")[0] for name in case.gold_functions])
        outside = (right_files & ~has_function)[part_file] & (code.is_function[measured.parts] == 0)
        right_parts = outside | np.array([name in case.gold_functions for name in functions])

    others = ((case.title, ""), (stray.title, stray.body), (stray.title, ""))
    searches = [matches, *(ReportMatches(snapshot, ReportQuery(title, body, [])) for title, body in others)]
    supports = np.array([support_values(each) for each in searches])
    return Example(case, measured, paths, functions, right_files, right_parts, supports)


def fit(examples: Sequence[Example]) -> FileWeights:
    def signed(model: str, evidence: Sequence[object]) -> Bools:
        return np.arange(len(SIGNALS[model])) >= len(evidence)

    in_right_file = [each.right_files[each.measured.part_file] for each in examples]
    part = fit_choice(
        [
            (each.measured.part_values[rows], each.right_parts[rows])
            for each, rows in zip(examples, in_right_file, strict=True)
        ],
        signed("part", part_signals.EVIDENCE),
    )
    file = fit_choice(
        [(each.measured.weigh_parts(part)[1], each.right_files) for each in examples],
        signed("file", file_signals.EVIDENCE),
    )
    belongs = np.tile([True, True, False, False], len(examples))
    supported = fit_chance(
        np.concatenate([each.supports for each in examples]),
        belongs,
        np.where(belongs, 1 - STRAY_REPORTS, STRAY_REPORTS),
        signed("support", support.EVIDENCE),
    )
    return FileWeights(part, file, supported)


def cross_validate(examples: Sequence[Example]) -> list[LocateOutcome]:
    outcomes = []
    for repo in sorted({each.case.repo for each in examples}):
        weights = fit([each for each in examples if each.case.repo != repo])
        outcomes += [_predict(each, weights) for each in examples if each.case.repo == repo]
    return outcomes


def _predict(example: Example, weights: FileWeights) -> LocateOutcome:
    within_file, files, odds = example.measured.weigh(weights)
    parts = within_file * files[example.measured.part_file] * [bool(name) for name in example.functions]
    return LocateOutcome(
        example.case,
        [example.paths[file] for file in top_indices(files, 10)],
        [example.functions[part] for part in top_indices(parts, 10)],
        float(files.max()) * odds / (1 + odds),
    )
