"""How high find_commits ranks the commit that a project's developers named as a bug's cause, beside plain BM25."""

import asyncio
from pathlib import Path

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase, case_parser, load_cases
from evals.bench.ranking.commit_scores import CauseGuess, print_cause_table


def main(argv: list[str]) -> int:
    arguments = case_parser("bench cause", __doc__).parse_args(argv)
    asyncio.run(_compare(load_cases(arguments.cases), arguments.clones))
    return 0


async def _compare(cases: list[BugCase], clones: Path) -> None:
    ours, baseline, confident = [], [], []
    for case in cases:
        if case.introduced_by:
            [answer] = await asking.find_commits(case, clones, case.base_commit, [case.base_commit])
            hits = [suspect.sha in case.introduced_by for suspect in answer.suspects]
            ours.append(CauseGuess(hits, answer.suspects[0].confidence if hits else 0))
            confident += [hit for hit, suspect in zip(hits, answer.suspects, strict=True) if suspect.confidence >= 0.5]
            async with asking.open_clone(case, clones) as (repo, diagnoser):
                best = await asking.by_bm25(repo, diagnoser.locator, case.title, case.base_commit, None)
            baseline.append(CauseGuess([sha in case.introduced_by for sha, _ in best]))
    print_cause_table({"find_commits": ours, "BM25 of the messages": baseline})
    print(f"\nOf {len(confident)} suspects with a confidence of 0.5 or more, {sum(confident)} were right.")
