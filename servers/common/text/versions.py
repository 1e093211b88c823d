"""Finds the product's versions in a report, and ignores those of browsers, systems and runtimes."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import islice, pairwise
from typing import Literal, NamedTuple

READ_CHARACTERS = 100_000
CONTEXT_CHARACTERS = 70
MOST_MENTIONS = 500

STAGES = {
    "snapshot": -5, "nightly": -5, "canary": -5, "dev": -5, "alpha": -4, "a": -4, "beta": -3, "b": -3, "preview": -2,
    "pre": -2, "pr": -2, "m": -2, "rc": -1, "c": -1, "post": 1, "p": 1, "patch": 1, "hotfix": 1,
}  # fmt: skip

Role = Literal["current", "good", "first_bad", "ignored"]

_VERSION = r"""(?<![\w.$€£/])(?P<v>v\.?)?
    (?!\d\d?\.\d\d?\.(?:19|20)\d\d\b | (?:10|127|172|192)(?:\.\d{1,3}){3})  # a date, or an address
    (?P<number>\d{1,4}(?:\.\d{1,8}){1,3}(?:[-.]?(?:alpha|beta|rc|dev|pre|post|a|b)\.?\d{0,14}(?![a-z]))?)
    (?![\w%]|\.\d)(?!\ ?(?:[kmgt]i?b|ms|sec(?:ond)?s?|min(?:ute)?s?|hours?|days?|percent|%|[mg]hz|usd|eur|[ap]m)\b)"""
_PLATFORMS = """
    aarch64 alpine android apache arch babel bash brave bun cargo centos chrome chromium clang cmake conda cpython curl
    darwin debian deno docker dotnet edg edge electron excel fedora firefox g++ gcc gecko git glibc go golang gradle
    http https ios ipados iphone ipython java javac jdk jre jvm kernel kotlin kubernetes linux mac macos macosx mariadb
    maven mint mojave monterey mozilla msvc mysql net nginx node nodejs npm numpy openjdk openssl opera os osx outlook
    pandas perl php pip platform postgres postgresql pypy python rails react redis rhel ruby rust rustc safari scipy
    sequoia sonoma sqlite ssl tls tomcat typescript ubuntu ventura webkit webpack win windows x xcode yarn zsh browser
    """
_FILLER = r"(?:\W|_|\b(?:version|ver|release|build|is|was|of|the|a|an|our|your|my)\b)*"
_CUES: dict[str, str] = {
    "label": r"\b(?:version|ver|release|build)\b[^.\d]{0,40}$",
    "running": rf"\b(?:on|running|run|using|use|in|installed|affects?){_FILLER}$",
    "upgrade": r"\b(?:upgrad|updat|migrat|bump|regress)",
    "upgraded_to": rf"\b(?:upgrad|updat|migrat|mov|switch|bump|went)\w*\b.{{0,45}}\b(?:to|onto){_FILLER}$",
    "upgraded_from": rf"\b(?:upgrad|updat|migrat|mov|switch|bump|went|coming|regress)\w*\b.{{0,30}}\bfrom{_FILLER}$",
    "went_back": rf"\b(?:downgrad\w+|roll\w* ?back|revert\w*|go\w* back|went back|pinn\w+)\b.{{0,30}}\bto{_FILLER}$",
    "began": rf"\b(?:since|start\w* (?:in|with|from|at)|as of|introduced (?:in|with)|broke (?:in|with)|after|"
    rf"regress\w* in|before|prior to|until){_FILLER}$",
    "worked": r"\b(?:work(?:s|ed|ing)?|fine|ok(?:ay)?|good|succe\w+|pass(?:es|ed)|fixes|correct(?:ly)?)\b",
    "failed": r"\b(?:fail\w*|br(?:eak|oke)\w*|crash\w*|errors?|bugs?|issues?|problems?|happen\w*|occur\w*|reproduc\w+|"
    r"wrong|raises?|throws?|hangs?)\b",
    "except": r"\b(?:except|apart from|other than)\b",
    "platform": r"^\W*(?:browser|os|operating system|platform|device|runtime|compiler|database)\b[^:\d]{0,12}:[^,;]*$",
    "price": r"\b(?:total|price|amount|costs?|charged?|paid|balance|discount|tax|refund\w*|"
    r"instead of|off by)\b[^\d]{0,20}$",
    "still_fails": r"\b(?:still (?:fail|br|crash|happen|occur|see|get|the same)|"
    r"(?:no|n['\u2019]t|not) (?:help|luck|change\b))",
    "negated": r"(?:\b(?:not|no|never|nothing|stopp?\w*|cannot|without)\b|n['\u2019]t\b|\b(?:doesnt|didnt|dont)\b)",
    "not_theirs": r"\b(?:(?:fix\w*|resolved|planned|deprecated|removed|added|available) (?:in|for)|should (?:we|i)|"
    r"(?:plan\w*|going|want|like|need|about|unable|n['\u2019]t|cannot|not) "
    r"(?:yet |to )?(?:upgrad|updat|mov)\w*)\b[^\d]{0,25}$",
    "clause_end": r"[.!?;](?:\s|$)|\n|,\s|\s(?:but|and|while|whereas|however|though|although)\s",
    "transition": r"\s*(?:to|-+>|=>|→)\s*\w{0,20}\s*",
    "used_to_work": r"\b(?:used to (?:work|be (?:able|fine|possible))|"
    r"(?:a|this|possible|likely) regression(?! (?:test|model))|"
    r"regression (?:(?:in|from|since|between) v?\d|introduced)|^regression\b|stopped working|no longer works?|"
    r"(?<!never )(?<!not )(?<!n't )(?:worked|was working|were working|was fine)\b[^.\n]{0,40}\b(?:before|previously|"
    r"until|earlier|yesterday|last (?:week|month|release|version)|(?:previous|older|old|prior) (?:version|release))|"
    r"previously worked|(?:since|after) (?:(?:we|i) (?:upgraded|updated(?= to|[,.]|$))|upgrading|updating to|"
    r"(?:the|our|your|last|this|today's|yesterday's|an?) (?:\S+ )?(?:upgrade|update|deploy|release)\b))",
}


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
    own, foreign = {_subject(name) for name in products}, _platforms() | {_subject(name) for name in others}
    mentions = sorted(_mentions(text, own, foreign), key=lambda mention: -mention.weight)
    good = [mention.number for mention in mentions if mention.role == "good"]
    running = [mention for mention in mentions if mention.role in ("current", "first_bad")]
    # Once one version is plainly the product's, a bare one elsewhere is some other package's.
    running = [each for each in running if each.weight >= min(running[0].weight - 2, 2)]
    candidates = tuple(dict.fromkeys(each.number for each in running if each.number not in good))
    candidates = candidates or tuple(each.number for each in running[:1])
    current = next(iter(candidates), None)
    earlier = [number for number in good if not current or version_order(number) < version_order(current)]
    first_bad = next((mention.number for mention in mentions if mention.role == "first_bad"), None)
    last_good = max(earlier, key=version_order, default=None)
    return ReportedVersions(
        current, last_good, first_bad, bool(last_good) or _has_cue("used_to_work", text), candidates
    )


def mentions_version(line: str) -> bool:
    """Whether the line gives a version, the product's or a platform's, and not just a number with a point in it."""
    return any(
        match["v"] or match["number"].count(".") == 2 or _subject(before) in _platforms() or _has_cue("label", before)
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
    # For each pair of neighbours, whether they are joined as in "1.2 to 1.3".
    moves = [_cue("transition").fullmatch(text, one.end(), other.start()) for one, other in pairwise(matches)]
    foreign = False
    for match, follows, leads in zip(matches, [None, *moves], [*moves, None], strict=False):
        before = text[max(0, match.start() - CONTEXT_CHARACTERS) : match.start()].rstrip()
        after = text[match.end() : match.end() + CONTEXT_CHARACTERS]
        subject = _subject(before)
        if not follows:
            foreign = subject not in products and (
                subject in others or _has_cue("platform", before.rpartition("\n")[2])
            )
        clause = _cue("clause_end").split(before.rstrip("?"))[-1] + " "
        if foreign or (_has_cue("price", clause) and not match["v"] and not _has_cue("running", clause)):
            continue
        role = "current" if follows else _role(clause, after, leads is not None)
        weight = (
            4 * (subject in products)
            + 3 * bool(follows or _has_cue("upgraded_to", clause))
            + 2 * _has_cue("label", clause)
            + bool(match["v"])
            + _has_cue("running", clause)
            + (role != "current")
        )
        if weight or match["number"].count(".") == 2 or re.match(rf" (?:is |still )?(?:{_CUES['failed']})", after):
            yield _VersionMention(match["number"], role, weight)


def _role(before: str, after: str, leads_to_another: bool) -> Role:
    """What the words around a version say about it: it is in use, it worked, the fault began in it, or nothing."""
    sentence, clause = re.split(r"\.\s|\n", after)[0], _cue("clause_end").split(after)[0]
    is_move = leads_to_another and _has_cue("upgrade", f"{before} {clause}")
    if _has_cue("not_theirs", before):
        return "ignored"
    if _has_cue("upgraded_from", before) or _has_cue("went_back", before) or is_move:
        return "ignored" if _has_cue("still_fails", sentence) else "good"
    if _has_cue("upgraded_to", before):
        return "current"
    if _has_cue("began", before):
        return "first_bad"
    for words in (before, clause):
        if _has_cue("worked", words) or _has_cue("failed", words):
            is_good = _has_cue("worked", words) != _has_cue("negated", words) and not _has_cue("except", clause)
            return "good" if is_good else "current"
    return "current"


def _subject(before: str) -> str:
    """The word that a version belongs to: Python, in `Python version: 3.11`."""
    words = re.findall(r"[a-z][a-z+]*", before.rstrip().rpartition("\n")[2].lower())
    skipped = ("version", "ver", "v", "release", "is", "js", "from", "to", "server")
    return next((word for word in reversed(words) if word not in skipped), "")


def _has_cue(cue: str, words: str) -> bool:
    return _cue(cue).search(words) is not None


@cache
def _cue(name: str) -> re.Pattern[str]:
    return re.compile(_CUES[name], re.IGNORECASE)


@cache
def _version() -> re.Pattern[str]:
    return re.compile(_VERSION, re.IGNORECASE | re.VERBOSE)


@cache
def _platforms() -> frozenset[str]:
    return frozenset(_PLATFORMS.split())
