"""Secrets and personal data removed, clean lines changed, and speed, beside Presidio if it is installed."""

import argparse
import json
import os
import random
import re
import string
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from evals.bench._logs import PYTHON_TRACE, LogStyle, log, megabytes_a_second
from servers.common.text.clean import printable
from servers.common.text.redact import Redactor

Scrub = Callable[[str], str]

KINDS = ("EMAIL_ADDRESS", "CREDIT_CARD", "IBAN_CODE", "PHONE_NUMBER", "US_SSN", "IP_ADDRESS", "STREET_ADDRESS")
SURVIVING_RUN = 4  # a value is removed when no run of this many of its characters is left
PEER_BYTES = 100_000  # Presidio is timed on the start of each input

_LOG_OR_TRACE = re.compile(
    r"\d\d:\d\d:\d\d|\b(?:INFO|WARN|WARNING|ERROR|DEBUG|FATAL)\b|^\s*at \S+|File \".*\", line \d+"
    r"|^\S+(?:Error|Exception): "
)
# Told without the redactor's help. A line with a real secret still counts as clean, and so against us.
_PLAINLY_PERSONAL = re.compile(r"(?i)[\\/](?:home|users)[\\/]|\w@[\w-]+\.[a-z]{2}")
# An IPv4 address only with its port, so that a version taken for an address is still counted.
_PLAINLY_PUBLIC_IP = re.compile(
    r"(?<![\d.])(?!(?:0|10|127|172|192)\.)\d+(?:\.\d+){3}:\d|(?<![\w:/])2[0-9a-f]{3}(?::[0-9a-f]{0,4}){4}"
)
# Servers' logs are full of addresses with no port, and have few versions of four parts.
_ANY_PUBLIC_IPV4 = re.compile(r"(?<![\d.])(?!(?:0|10|127|172|192)\.)\d+(?:\.\d+){3}")
_HOSTILE = (
    "a",
    "1",
    "1 ",
    "a@",
    "a@b.co ",
    "1.",
    "password=",
    "key ",
    "curl -",
    "+1 ",
    "://a:",
    "Cookie: a=",
    "\uff14",
    "\u0316\u0301",
    "token=a1",
    "aB3",
    "aB3xZ9kQ-",
    "a1!B ",
    "login: a / ",
    "password is\n",
    "user,password\n",
    "password|",
    "key || '",
    "backup codes 123456 ",
    "1 Main Street ",
    "市1-",
)
_LETTERS_AND_DIGITS = string.ascii_letters + string.digits
# Hexadecimal of up to 40 characters is kept on purpose: it cannot be told from a commit or an event id.
_GENERATED = {
    "letters and digits": (_LETTERS_AND_DIGITS, (8, 12, 16, 32)),
    "base64": (_LETTERS_AND_DIGITS + "+/", (24, 40)),
    "URL-safe base64": (_LETTERS_AND_DIGITS + "-_", (22, 43)),
    "with !@#$%^&*": (_LETTERS_AND_DIGITS + "!@#$%^&*", (12, 20)),
    "with any punctuation": (_LETTERS_AND_DIGITS + string.punctuation, (16,)),
    "letters": (string.ascii_letters, (16, 32)),
    "small letters and digits": (string.ascii_lowercase + string.digits, (16, 32)),
    "small letters": (string.ascii_lowercase, (16, 32)),
    "base32": (string.ascii_uppercase + "234567", (16, 32)),
    "hexadecimal": ("0123456789abcdef", (48, 64)),
}
_UNLABELLED = ("I pasted {} and it fails", "{}", "see https://app.example/s/{} please", "これは{}です", 'it said "{}".')
SECRETS_OF_EACH_KIND = 500


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench redaction", description=__doc__)
    add = parser.add_argument
    add("--personal", type=Path, metavar="FILE", help="JSON lines of text and spans, each with start, end and type")
    add("--reports", type=Path, nargs="+", default=[], metavar="FILE", help="JSON lines of bug reports, with a body")
    add("--logs", type=Path, nargs="+", default=[], metavar="FILE", help="real logs, to count the lines changed")
    add("--rows", choices=("all", "even", "odd"), default="all", help="the rules were written from the even rows")
    add("--megabytes", type=float, default=8, help="the size of each made-up log (default 8)")
    options = parser.parse_args(argv)
    rows = {"all": slice(None), "even": slice(0, None, 2), "odd": slice(1, None, 2)}[options.rows]

    tools: dict[str, Scrub] = {"ours": _as_a_ticket}
    if find_spec("presidio_analyzer") and find_spec("presidio_anonymizer"):
        tools["Presidio"] = _presidio()
    else:
        print("No baseline: install presidio-analyzer and presidio-anonymizer to have one.")
    reports = [printable(row["body"] or "") for path in options.reports for row in _rows(path)[rows]]

    _print_row("", tools)
    if options.personal:
        _recall(_rows(options.personal)[rows], tools)
    _recall_of_generated(tools)
    if reports:
        lines = (line for report in reports for line in report.split("\n") if _LOG_OR_TRACE.search(line))
        _damage("Log and trace lines", lines, _PLAINLY_PUBLIC_IP, tools)
        _false_alarms("Reports", reports)
    if options.logs:
        logs = [printable(path.read_text(encoding="utf-8", errors="replace")) for path in options.logs]
        _damage("Lines of logs", (line for text in logs for line in text.split("\n")), _ANY_PUBLIC_IPV4, tools)
        _false_alarms("Logs", logs)
    _speed(reports, int(options.megabytes * 1e6), tools)
    _growth(int(options.megabytes * 1e6) // 200)
    return 0


def _as_a_ticket(text: str) -> str:
    return Redactor()(text)


def is_removed(value: str, kind: str, before: str, after: str) -> bool:
    """A run that the text also has outside the value proves nothing. An email's domain is kept on purpose."""
    private = value.partition("@")[0] if kind == "EMAIL_ADDRESS" else value
    elsewhere = before.replace(private, "\0")
    runs = (private[at : at + SURVIVING_RUN] for at in range(max(1, len(private) - SURVIVING_RUN + 1)))
    return private not in after and all(after.count(run) <= elsewhere.count(run) for run in runs)


def _recall(rows: list[dict[str, Any]], tools: dict[str, Scrub]) -> None:
    total: Counter[str] = Counter()
    removed: Counter[tuple[str, str]] = Counter()
    for row in rows:
        spans = [
            (span["type"], row["text"][span["start"] : span["end"]]) for span in row["spans"] if span["type"] in KINDS
        ]
        total.update(kind for kind, _ in spans)
        for name, scrub in tools.items() if spans else ():
            after = scrub(row["text"])
            removed.update((name, kind) for kind, value in spans if is_removed(value, kind, row["text"], after))
    for kind in filter(total.get, KINDS):
        _print_row(f"{kind} removed, of {total[kind]}", (f"{removed[name, kind] / total[kind]:.1%}" for name in tools))


def _recall_of_generated(tools: dict[str, Scrub]) -> None:
    chance = random.Random(0)
    for kind, (alphabet, lengths) in _GENERATED.items():
        for length in lengths:
            secrets = ["".join(chance.choices(alphabet, k=length)) for _ in range(SECRETS_OF_EACH_KIND)]
            texts = {secret: chance.choice(_UNLABELLED).format(secret) for secret in secrets}
            removed = (
                sum(is_removed(secret, kind, text, scrub(text)) for secret, text in texts.items())
                for scrub in tools.values()
            )
            _print_row(f"Unlabelled, {length} of {kind}", (f"{count / len(texts):.1%}" for count in removed))


def _damage(what: str, lines: Iterable[str], public_ip: re.Pattern[str], tools: dict[str, Scrub]) -> None:
    clean = [line for line in dict.fromkeys(lines) if not _PLAINLY_PERSONAL.search(line)]
    changed = [{line for line in clean if scrub(line) != line} for scrub in tools.values()]
    cleaner = {line for line in clean if not public_ip.search(line)}
    for label, chosen in ((f"{what} changed", set(clean)), ("The same without public IPs", cleaner)):
        if chosen:
            _print_row(f"{label}, of {len(chosen):,}", (f"{len(each & chosen) / len(chosen):.2%}" for each in changed))


def _false_alarms(what: str, texts: list[str]) -> None:
    flagged = 0
    for text in texts:
        redactor = Redactor()
        redactor(text)
        flagged += redactor.found_credential
    _print_row(f"{what} said to leak a credential, of {len(texts):,}", [str(flagged)])


def _speed(reports: list[str], size: int, tools: dict[str, Scrub]) -> None:
    inputs = {
        "bug reports": reports,
        "short strings": log(LogStyle(errors=0), size // 20).split(),
        "a clean log": _pages(log(LogStyle(errors=0.05, trace=PYTHON_TRACE), size)),
        "a log, 1 line in 20 personal": _pages(log(LogStyle(errors=0.05, personal=0.05), size)),
        "a log, every line personal": _pages(log(LogStyle(errors=0.05, personal=1), size // 4)),
    }
    for label, texts in inputs.items():
        if texts:
            speeds = (_rate(scrub, texts if scrub is _as_a_ticket else _start_of(texts)) for scrub in tools.values())
            _print_row(f"MB/s on {label}", (f"{speed:.3g}" for speed in speeds))


def _growth(size: int) -> None:
    """Linear time shows as a ratio near 1, and quadratic time as one near 8."""
    rates = {
        unit: [_rate(_as_a_ticket, [unit * (size * times // len(unit))], 1) for times in (1, 8)] for unit in _HOSTILE
    }
    _print_row("Hostile input: the lowest MB/s", [f"{min(large for _, large in rates.values()):.3g}"])
    _print_row(
        "Hostile input: time a byte at 8x the size, at worst", [f"{max(s / big for s, big in rates.values()):.1f}x"]
    )


def _rate(scrub: Scrub, texts: Sequence[str], rounds: int = 3) -> float:
    return megabytes_a_second(partial(_scrub_all, scrub, texts), sum(len(text.encode()) for text in texts), rounds)


def _scrub_all(scrub: Scrub, texts: Sequence[str]) -> None:
    for text in texts:
        scrub(text)


def _pages(text: str) -> list[str]:
    """Presidio slows down on long texts, so both tools get a log 100 lines at a time."""
    lines = text.splitlines(keepends=True)
    return ["".join(lines[start : start + 100]) for start in range(0, len(lines), 100)]


def _start_of(texts: Sequence[str]) -> Sequence[str]:
    return texts[: min(2000, max(1, len(texts) * PEER_BYTES // sum(map(len, texts))))]


def _presidio() -> Scrub:
    """At its fastest and most precise: only the kinds that we remove too, and no model to find names."""
    os.environ["TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS"] = ""  # or its email check downloads a list of domain endings
    import spacy
    from presidio_analyzer import AnalyzerEngine
    from presidio_analyzer.nlp_engine import SpacyNlpEngine
    from presidio_anonymizer import AnonymizerEngine

    language = SpacyNlpEngine()
    language.nlp = {"en": spacy.blank("en")}
    analyzer, anonymizer = AnalyzerEngine(nlp_engine=language), AnonymizerEngine()

    def scrub(text: str) -> str:
        found = analyzer.analyze(text, "en", entities=list(KINDS), score_threshold=0.3)
        return str(anonymizer.anonymize(text, found).text)

    return scrub


def _rows(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8-sig") as lines:
        return [json.loads(line) for line in lines if line.strip()]


def _print_row(label: str, cells: Iterable[str]) -> None:
    print(f"{label:<56}" + "".join(f"{cell:>10}" for cell in cells), flush=True)
