"""The scores of a search for a cause or a fix, and their tables."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

FALSE_CLAIMS = 0.03  # the share of reports that may get a wrong commit, and of unfixed ones that may get any
_FIX_COLUMNS = ("fix found", "wrong commit", "claimed, unfixed", "fix listed", "listed, unfixed")


class FixGuess(NamedTuple):
    """The best candidate for a fix. Lists of these hold two for each case: with the fix in HEAD, then without."""

    strength: float
    is_right: bool = False
    listed: Sequence[bool] = ()  # for each possible fix, whether it is right


class CauseGuess(NamedTuple):
    hits: Sequence[bool]  # for each of the first five suspects, whether it is right
    confidence: float = 0  # of the first


def threshold_for(guesses: Sequence[FixGuess]) -> float:
    """The lowest strength that keeps wrong and false claims each within FALSE_CLAIMS."""
    allowed = int(FALSE_CLAIMS * len(guesses) / 2)
    wrong = sorted((0 if guess.is_right else guess.strength for guess in guesses[0::2]), reverse=True)
    unfixed = sorted((guess.strength for guess in guesses[1::2]), reverse=True)
    return float(max(wrong[allowed], unfixed[allowed])) + 1e-9


def print_fix_heading(guesses: Sequence[FixGuess]) -> None:
    title = f"{len(guesses) // 2} cases, in percent"
    print(f"{title:36}", *(f"{name:>17}" for name in _FIX_COLUMNS))


def print_fix_row(name: str, guesses: Sequence[FixGuess], threshold: float) -> None:
    fixed, unfixed = guesses[0::2], guesses[1::2]
    claims = [guess.is_right for guess in fixed if guess.strength >= threshold]
    counts = (
        sum(claims),
        claims.count(False),
        sum(guess.strength >= threshold for guess in unfixed),
        sum(any(guess.listed) for guess in fixed),
        sum(bool(guess.listed) for guess in unfixed),
    )
    print(f"{name:36}", *(f"{100 * count / len(fixed):17.1f}" for count in counts))


def print_cause_table(groups: Mapping[str, Sequence[CauseGuess]]) -> None:
    """Prints a row for each group of cases. If the confidences are true, their mean is the share right first."""
    print(f"{'':28}{'cases':>6}{'MRR':>8}{'first':>8}{'top five':>10}{'confidence':>12}")
    for name, cases in groups.items():
        if cases:
            ranks = [each.hits.index(True) + 1 for each in cases if any(each.hits)]
            mrr = sum(1 / rank for rank in ranks) / len(cases)
            shares = f"{ranks.count(1) / len(cases):8.0%}{len(ranks) / len(cases):10.0%}"
            confidence = sum(each.confidence for each in cases) / len(cases)
            print(f"{name:28}{len(cases):6}{mrr:8.3f}{shares}{f'{confidence:.0%}' if confidence else '-':>12}")
