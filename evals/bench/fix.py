"""How often find_commits finds a report's later fix, and claims one that is not there, beside plain BM25."""

import asyncio
from pathlib import Path

from evals.bench.ranking import asking
from evals.bench.ranking.cases import BugCase, case_parser, load_cases, with_fixes
from evals.bench.ranking.commit_scores import FixGuess, print_fix_heading, print_fix_row, threshold_for
from servers.git.schema import MOST_POSSIBLE_FIXES


def main(argv: list[str]) -> int:
    arguments = case_parser("bench fix", __doc__).parse_args(argv)
    asyncio.run(_compare(load_cases(arguments.cases), arguments.clones))
    return 0


async def _compare(cases: list[BugCase], clones: Path) -> None:
    ours, baseline = [], []
    for case, fix in with_fixes(cases):
        heads = (fix.head_fixed, fix.head_unfixed)
        for answer in await asking.find_commits(case, clones, fix.customer_rev, heads):
            listed = [each.sha in fix.fix_commits for each in answer.possible_fixes]
            ours.append(FixGuess(bool(answer.fixed_by), any(listed[:1]), listed))
        async with asking.open_clone(case, clones) as (repo, diagnoser):
            for head in heads:
                best = await asking.by_bm25(repo, diagnoser.locator, case.title, head, fix.customer_rev)
                listed = [sha in fix.fix_commits for sha, _ in best[:MOST_POSSIBLE_FIXES]]
                baseline.append(FixGuess(best[0][1], listed[0], listed) if best else FixGuess(0))
    print_fix_heading(ours)
    print_fix_row("find_commits", ours, 1)
    print_fix_row("BM25, best threshold for 3% here", baseline, threshold_for(baseline))
    print_fix_row("BM25, always answering", baseline, 1e-9)
