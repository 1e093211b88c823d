"""Fit all ranking weights to bug reports with known fixes, and write them to a folder for TRIAGE_WEIGHTS."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import servers
from evals.bench.ranking.cases import BugCase, git_only_settings, load_cases
from evals.fit.cause import fit_cause
from evals.fit.files import fit_files
from evals.fit.fix import fit_fix
from servers.common.errors import ConfigError, SourceError
from servers.common.usage import UsageParser
from servers.git.ranking.weight_files import RankingWeights, shipped_weights
from servers.git.repo.repository import GitRepository

MODELS = ("files", "cause", "fix")


def main(argv: list[str]) -> int:
    parser = UsageParser(prog="python -m evals fit", description=__doc__)
    parser.add_argument("cases", type=Path, nargs="+", help="JSON lines: reports, with their fixes")
    parser.add_argument("clones", type=Path, help="a folder with a clone named OWNER__NAME for each repository")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="for the JSON files of weights")
    parser.add_argument("--ids", type=Path, metavar="FILE", help="use only these cases: one id on each line")
    parser.add_argument("--only", action="append", choices=MODELS, help="keep the other shipped weights; repeatable")
    arguments = parser.parse_args(argv)
    if arguments.out.resolve().is_relative_to(Path(servers.__file__).resolve().parent):
        parser.error("--out is inside the installed package. Name another folder")
    cases = [case for path in arguments.cases for case in load_cases(path)]
    if arguments.ids:
        cases = _listed_cases(cases, arguments.ids)
    if len({case.repo for case in cases}) < 2:
        parser.error("fitting needs cases from at least two repositories")
    arguments.out.mkdir(parents=True, exist_ok=True)
    asyncio.run(_fit(arguments.only or MODELS, cases, arguments.clones)).write(arguments.out)
    print(f"\nWrote the weights to {arguments.out}. To use them, set TRIAGE_WEIGHTS to that folder.")
    return 0


def _listed_cases(cases: Sequence[BugCase], ids_file: Path) -> list[BugCase]:
    """In the order of the list, so that the weights do not depend on the order of the case files."""
    ids = [line.strip() for line in ids_file.read_text("utf-8-sig", "replace").splitlines() if line.strip()]
    by_id = {case.id: case for case in cases}
    if missing := [each for each in ids if each not in by_id]:
        raise ConfigError(f"The cases lack {len(missing)} of the ids in {ids_file}, such as {missing[0]!r}.")
    return [by_id[each] for each in ids]


async def _fit(models: Sequence[str], cases: Sequence[BugCase], clones: Path) -> RankingWeights:
    await _check_clones(cases, clones)
    weights = shipped_weights()
    # The commit models take the ranking of files as an input, so that is fitted first.
    if "files" in models:
        weights.files.update((await fit_files(cases, clones)).by_name())
    for name, fit in (("cause", fit_cause), ("fix", fit_fix)):
        if name in models:
            print()
            weights.commits.update(await fit(cases, clones, weights))
    return weights


async def _check_clones(cases: Sequence[BugCase], clones: Path) -> None:
    """Finds a missing clone or commit before the slow work begins."""
    for path in dict.fromkeys(case.clone(clones) for case in cases):
        repo = GitRepository(path.name, path, git_only_settings().env)
        try:
            for case in (each for each in cases if each.clone(clones) == path):
                for sha in case.commits():
                    if await repo.resolve(sha) != sha:
                        raise ConfigError(f"Case {case.id} names a commit as {sha!r}. Give its full SHA.")
        except SourceError as error:
            raise ConfigError(str(error)) from None
        finally:
            await repo.close()
