"""The scores of a search for a cause or a fix, and their tables."""

from collections.abc import Sequence
from typing import NamedTuple

FALSE_CLAIMS = 0.03  # the share of unfixed reports for which a fix may be claimed


class FixGuess(NamedTuple):
    """The best candidate for a fix. Lists of these hold two for each case: with the fix in HEAD, then without."""

    strength: float
    is_right: bool = False


def threshold_for(guesses: Sequence[FixGuess]) -> float:
    """The lowest strength that keeps false claims within FALSE_CLAIMS."""
    unfixed = sorted((guess.strength for guess in guesses[1::2]), reverse=True)
    return float(unfixed[int(FALSE_CLAIMS * len(unfixed))]) + 1e-9


def print_fix_heading(guesses: Sequence[FixGuess]) -> None:
    title = f"{len(guesses) // 2} cases, in percent"
    print(f"{title:36}{'fix found':>10}{'wrong commit':>14}{'claimed, unfixed':>18}")


def print_fix_row(name: str, guesses: Sequence[FixGuess], threshold: float) -> None:
    claims = [guess.is_right for guess in guesses[0::2] if guess.strength >= threshold]
    false_claims = sum(guess.strength >= threshold for guess in guesses[1::2])
    found, wrong, false = (200 * count / len(guesses) for count in (sum(claims), claims.count(False), false_claims))
    print(f"{name:36}{found:10.1f}{wrong:14.1f}{false:18.1f}")


def print_cause_table(groups: dict[str, list[list[bool]]]) -> None:
    """Prints a row for each group of cases. A case says which of its first five suspects are right."""
    print(f"{'':28}{'cases':>6}{'MRR':>8}{'first':>8}{'top five':>10}")
    for name, cases in groups.items():
        if cases:
            ranks = [hits.index(True) + 1 for hits in cases if any(hits)]
            mrr = sum(1 / rank for rank in ranks) / len(cases)
            print(f"{name:28}{len(cases):6}{mrr:8.3f}{ranks.count(1) / len(cases):8.0%}{len(ranks) / len(cases):10.0%}")
