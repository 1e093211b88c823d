"""Fits the weights that rank files and functions."""

import random
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from evals.bench.ranking.cases import BugCase, git_only_settings, rewind, scratch_repository
from evals.bench.ranking.file_scores import LocateOutcome, print_by_repository, print_calibration
from evals.fit.solvers import fit_chance, fit_choice
from servers.git.ranking.files import file_signals, part_signals, support
from servers.git.ranking.files.matches import ReportMatches
from servers.git.ranking.files.model import SIGNALS, FileWeights, SignalValues, support_values
from servers.git.ranking.files.query import ReportQuery
from servers.git.ranking.files.search import Search, prepare_search
from servers.git.ranking.index.keys import Bools, Floats, top_indices
from servers.git.ranking.index.loader import IndexLoader
from servers.git.ranking.index.store import IndexStore
from servers.git.ranking.weight_files import shipped_weights
from servers.git.repo.repositories import Repositories
from servers.git.repo.repository import GitRepository
from servers.git.repo.revisions import choose_revisions
from servers.git.schema import LocateFault

CONTENDERS = 80  # the files of each case with the most evidence, unweighted
STRETCH = 1.04
UNRELATED_REPORTS = 0.05  # the assumed share of reports that are not about the repository


@dataclass(frozen=True)
class FileExample:
    case: BugCase
    measured: SignalValues
    paths: list[str]
    functions: list[str]  # for each part: PATH::NAME, or nothing if it is not a function
    right_files: Bools
    right_parts: Bools
    supports: Floats  # four rows: the report, its title alone, an unrelated report, and that one's title
    stands_for: Floats  # for each file


async def fit_files(cases: Sequence[BugCase], clones: Path) -> FileWeights:
    """Also prints a cross-validation that leaves out one repository at a time."""
    examples = await _examples(cases, clones)
    outcomes = _cross_validate(examples)
    print_by_repository(outcomes)
    print_calibration(outcomes)
    return _fit(examples)


async def _examples(cases: Sequence[BugCase], clones: Path) -> list[FileExample]:
    settings, chooser, examples = git_only_settings(), random.Random(0), []
    with closing(IndexStore(settings.cache_dir / "code")) as store:
        loader = IndexLoader(store)
        for case in cases:
            unrelated = chooser.choice([each for each in cases if each.repo != case.repo])
            examples.append(_example(case, await _search(loader, case, clones), unrelated))
    return examples


async def _search(loader: IndexLoader, case: BugCase, clones: Path) -> Search:
    """At the revision that triage would read: the customer's release, or else the code on the ticket's date."""
    with scratch_repository(clones, case, case.base_commit) as path:
        if case.customer_tag:
            rewind(path, clones, case, case.base_commit)
        repo = GitRepository(path.name, path, git_only_settings().env)
        try:
            call = LocateFault(title="", revs=[case.customer_tag] if case.customer_tag else [], opened=case.opened)
            (deployment,) = await choose_revisions(Repositories([repo]), call)
            return await prepare_search(loader, repo, deployment.sha, case.title, case.body)
        finally:
            await repo.close()


def _example(case: BugCase, search: Search, unrelated: BugCase) -> FileExample:
    """One case's signal values and right answers. `unrelated` is a report about another repository."""
    snapshot, code = search.snapshot, search.snapshot.code
    matches = ReportMatches(snapshot, search.query)
    whole = SignalValues.of(matches)
    stands_for = _sample(whole, np.isin([file.path for file in code.files], case.gold_files))
    files = stands_for.nonzero()[0]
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
    paths = [code.files[file].path for file in files.tolist()]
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

    others = ((case.title, ""), (unrelated.title, unrelated.body), (unrelated.title, ""))
    all_matches = [matches, *(ReportMatches(snapshot, ReportQuery(title, body)) for title, body in others)]
    supports = np.array([support_values(each) for each in all_matches])
    return FileExample(case, measured, paths, functions, right_files, right_parts, supports, stands_for[files])


def _sample(measured: SignalValues, right: Bools) -> Floats:
    """How many files each one stands for in the fit: 1 if it is a contender, and 0 if it is left out.

    With the contenders alone, the weights would not learn how much probability the thousands of others take.
    """
    evidence = measured.file_values[:, : len(file_signals.EVIDENCE)].sum(axis=1)
    order = np.argsort(-evidence, kind="stable")
    stands_for = np.zeros(len(order))
    stands_for[order[:CONTENDERS]] = 1
    start = CONTENDERS
    while start < len(order):  # one file from the middle of each stretch, and the stretches grow
        stretch = order[start : round(start * STRETCH)]
        stands_for[stretch[len(stretch) // 2]] = len(stretch)
        start += len(stretch)
    stands_for[right | measured.crash_sites] = 1
    return stands_for


def _fit(examples: Sequence[FileExample]) -> FileWeights:
    def signed(model: str, evidence: Sequence[object]) -> Bools:
        """The weights that may be negative: all but those of evidence, which come first."""
        return np.arange(len(SIGNALS[model])) >= len(evidence)

    choices = []
    for each in examples:
        in_right_file = each.right_files[each.measured.part_file]
        choices.append((each.measured.part_values[in_right_file], each.right_parts[in_right_file]))
    if any(right.any() for _, right in choices):
        part = fit_choice(choices, signed("part", part_signals.EVIDENCE))
    else:  # gold_functions is optional
        part = FileWeights.from_names(shipped_weights().files).part
    file = fit_choice(
        [(each.measured.weigh_parts(part)[1], each.right_files) for each in examples],
        signed("file", file_signals.EVIDENCE),
        stands_for=[each.stands_for for each in examples],
        all_answers=0,  # any changed file is a right answer, so sharing among them would understate the confidence
    )
    belongs = np.tile([True, True, False, False], len(examples))
    supported = fit_chance(
        np.concatenate([each.supports for each in examples]),
        belongs,
        np.where(belongs, 1 - UNRELATED_REPORTS, UNRELATED_REPORTS),
        signed("support", support.EVIDENCE),
    )
    return FileWeights(part, file, supported)


def _cross_validate(examples: Sequence[FileExample]) -> list[LocateOutcome]:
    outcomes = []
    for repo in sorted({each.case.repo for each in examples}):
        weights = _fit([each for each in examples if each.case.repo != repo])
        outcomes += [_predict(each, weights) for each in examples if each.case.repo == repo]
    return outcomes


def _predict(example: FileExample, weights: FileWeights) -> LocateOutcome:
    within_file, files, odds = example.measured.weigh(weights)
    parts = within_file * files[example.measured.part_file] * [bool(name) for name in example.functions]
    return LocateOutcome(
        example.case,
        [example.paths[file] for file in top_indices(files, 10)],
        [example.functions[part] for part in top_indices(parts, 10)],
        float(files.max() / (files @ example.stands_for)) * odds / (1 + odds),
    )
