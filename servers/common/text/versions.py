"""Finds the product's versions in a report, and ignores those of browsers, systems, runtimes and frameworks."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

from servers.common.text.version_cues import LINKING_WORDS, PLATFORMS, cue, has_cue

READ_CHARACTERS = 100_000
CONTEXT_CHARACTERS = 70
MOST_MENTIONS = 500

STAGES = {
    "snapshot": -5, "nightly": -5, "canary": -5, "dev": -5, "alpha": -4, "a": -4, "beta": -3, "b": -3, "preview": -2,
    "pre": -2, "pr": -2, "m": -2, "rc": -1, "c": -1, "post": 1, "p": 1, "patch": 1, "hotfix": 1,
}  # fmt: skip

Role = Literal["current", "good", "first_bad", "ignored"]

_VERSION = r"""(?=[v\d])(?<![\w.$€£/])(?<!\d:)(?P<v>v\.?)?
    (?!\d\d?\.\d\d?\.(?:19|20)\d\d\b | (?:10|127|172|192)(?:\.\d{1,3}){3})  # a date, or an address
    (?P<number>\d{1,4}(?:\.\d{1,8}){1,3}(?:[-.]?(?:alpha|beta|rc|dev|pre|post|a|b)\.?\d{0,14}(?![a-z]))?)
    (?![\w%]|\.\d)(?!\ ?(?:[kmgt]i?b|ms|sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|percent|%|[mg]hz|usd|eur|[ap]m)\b)"""


@dataclass(frozen=True)
class ReportedVersions:
    """Each version is bare, as in 4.18.0 or 2.0rc1."""

    current: str | None = None
    last_good: str | None = None
    first_bad: str | None = None
    used_to_work: bool = False
    candidates: tuple[str, ...] = field(default=(), compare=False)  # all that may be current, likeliest first


class VersionOrder(NamedTuple):
    numbers: tuple[int, ...]  # without trailing zeros
    stage: int  # below zero before the release
    step: int


class _VersionMention(NamedTuple):
    number: str
    role: Role
    weight: int  # higher when it is more likely to be the product's version


def read_versions(text: str, products: Iterable[str] = (), others: Iterable[str] = ()) -> ReportedVersions:
    """A version beside one of the names in `products` wins. One beside a name in `others` is not the product's."""
    text = text[:READ_CHARACTERS]
    own, foreign = {_subject(name) for name in products}, PLATFORMS | {_subject(name) for name in others}
    mentions = sorted(_mentions(text, own, foreign), key=lambda mention: -mention.weight)
    good = [mention.number for mention in mentions if mention.role == "good"]
    running = [mention for mention in mentions if mention.role in ("current", "first_bad")]
    # Once one version is plainly the product's, a bare one elsewhere is some other package's.
    running = [each for each in running if each.weight >= min(running[0].weight - 2, 2)]
    running.sort(key=lambda each: each.role == "first_bad")  # they may have upgraded since it began
    candidates = tuple(dict.fromkeys(each.number for each in running if each.number not in good))
    candidates = candidates or tuple(each.number for each in running[:1])
    current = next(iter(candidates), None)
    earlier = [number for number in good if not current or version_order(number) < version_order(current)]
    first_bad = next((mention.number for mention in mentions if mention.role == "first_bad"), None)
    last_good = max(earlier, key=version_order, default=None)
    return ReportedVersions(current, last_good, first_bad, bool(last_good) or has_cue("used_to_work", text), candidates)


def mentions_version(line: str) -> bool:
    """Whether the line gives a version, the product's or a platform's, and not just a number with a point in it."""
    return any(
        match["v"] or match["number"].count(".") == 2 or _subject(before) in PLATFORMS or has_cue("label", before)
        for match in _version().finditer(line[:READ_CHARACTERS])
        for before in [line[max(0, match.start() - CONTEXT_CHARACTERS) : match.start()]]
    )


def version_order(version: str) -> VersionOrder:
    """Sorts as releases come: 2.0.dev, 2.0a1, 2.0-rc.1, then 2.0, which equals 2.0.0."""
    number, stage, step = re.split(r"([a-z]+)", f"{version.lower()}final", maxsplit=1)
    numbers = [int(part) for part in re.findall(r"\d+", number)]
    while numbers and not numbers[-1]:
        numbers.pop()
    steps = re.findall(r"\d+", step)
    return VersionOrder(tuple(numbers), STAGES.get(stage.removesuffix("final"), 0), int(steps[0]) if steps else 0)


def _mentions(text: str, products: set[str], others: frozenset[str]) -> Iterator[_VersionMention]:
    matches = list(islice(_version().finditer(text), MOST_MENTIONS))
    # The neighbours that are joined as in "1.2 to 1.3".
    joined = [(a, b) for a, b in pairwise(matches) if cue("transition").fullmatch(text[a.end() : b.start()].lower())]
    earlier, later = {b: a["number"] for a, b in joined}, {a: b["number"] for a, b in joined}
    foreign = False
    for match in matches:
        follows, leads = earlier.get(match), later.get(match)
        before = text[max(0, match.start() - CONTEXT_CHARACTERS) : match.start()].rstrip().lower()
        after = text[match.end() : match.end() + CONTEXT_CHARACTERS].lower()
        subject = _subject(before)
        if not follows:
            foreign = subject not in products and (subject in others or has_cue("platform", before.rpartition("\n")[2]))
        clause = cue("clause_end").split(before.rstrip("?"))[-1] + " "
        if foreign or (has_cue("price", clause) and not match["v"] and not has_cue("running", clause)):
            continue
        partner = follows or leads
        if partner and has_cue("moved", f"{before} {after}"):
            role = _role_in_move(match["number"], partner, after)
        else:
            role = "current" if follows else _role(clause, after)
        weight = (
            4 * (subject in products)
            + 3 * bool(follows or has_cue("upgraded_to", clause) or has_cue("upgraded_to_after", after))
            + 2 * has_cue("label", clause)
            + 3 * has_cue("now", clause)
            + bool(match["v"])
            + (has_cue("running", clause) or has_cue("running_after", after))
            + (role != "current" or bool(partner))
        )
        if (
            weight
            or match["number"].count(".") == 2
            or cue("failed").match(re.sub(r"^ (?:is |still |ist |est |está )?", "", after))
        ):
            yield _VersionMention(match["number"], role, weight)


def _role_in_move(number: str, partner: str, after: str) -> Role:
    """Of "from 1.2 to 1.3", or back again, the later version is the one that fails."""
    if version_order(number) > version_order(partner):
        return "current"
    return "ignored" if has_cue("still_fails", _first_sentence(after)) else "good"


def _role(before: str, after: str) -> Role:
    """What the words around a version say about it: it is in use, it worked, the fault began in it, or nothing."""
    clause = cue("clause_end").split(after)[0]
    if has_cue("not_theirs", before) or has_cue("not_theirs_after", after):
        return "ignored"
    if has_cue("left_after", after) or any(has_cue(name, before) for name in ("upgraded_from", "went_back", "up_to")):
        return "ignored" if has_cue("still_fails", _first_sentence(after)) else "good"
    if has_cue("upgraded_to", before) or has_cue("upgraded_to_after", after):
        return "current"
    if has_cue("began", before) or has_cue("began_after", after):
        return "first_bad"
    for words in (before, clause):
        if has_cue("no_fault", words) or (has_cue("worked", words) and not has_cue("negated", words)):
            return "current" if has_cue("except", clause) else "good"
        if has_cue("worked", words) or has_cue("failed", words):
            break
    return "current"


def _first_sentence(text: str) -> str:
    return re.split(r"\.\s|[\n。]", text)[0]


def _subject(before: str) -> str:
    """The word that a version belongs to: Python, in `Python version: 3.11`."""
    sentence = re.split(r"[\n。、]", before.rstrip())[-1]
    words = re.findall(r"[a-zà-ÿ][a-zà-ÿ+]*", sentence.lower())
    return next((word for word in reversed(words) if word not in LINKING_WORDS), "")


@cache
def _version() -> re.Pattern[str]:
    return re.compile(_VERSION, re.IGNORECASE | re.VERBOSE | re.ASCII)  # Japanese puts no space around a number
