"""Seeded inputs of any size for the speed benchmark: threads, databases, log bundles and repositories."""

import base64
import gzip
import io
import json
import random
import subprocess
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from email.message import EmailMessage
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from servers.demo.spec import recorded_trace
from servers.demo.ticket_data import GROUPS, CommentSpec, Person, TicketSpec, export_row
from servers.demo.world import DATA

FILES, COMMITS = 2_750, 32_000  # about Django's Python files and commits
_AGENT = Person(name="Sam Example", email="sam@vendor.example", agent=True)
_FIRST_ARRIVAL = datetime(2026, 12, 2, 9, tzinfo=UTC)
_SYMPTOMS = ("fails", "is wrong", "crashes", "times out", "shows an error")


@cache
def _vocabulary() -> tuple[list[str], list[float]]:
    """Made-up words with Zipf's frequencies, the demo's own among the common ones."""
    seeded = random.Random(0)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    made_up = ["".join(seeded.choices(syllables, k=seeded.randint(2, 4))) for _ in range(30_000)]
    real = ["invoice", "export", "customer", "total", "currency", "payment", "reminder", "webhook", "search", "renewal"]
    words = made_up[:20] + real + made_up[20:]
    return words, list(accumulate(1 / (rank + 3) for rank in range(len(words))))


def words(seeded: random.Random, count: int, between: str = " ") -> str:
    vocabulary, weights = _vocabulary()
    return between.join(seeded.choices(vocabulary, cum_weights=weights, k=count))


def ticket(number: int, comments: int = 3, *, solved: bool = False) -> dict[str, Any]:
    """A bug report against the demo's product. Every third has a stack trace, and no two have the same words."""
    seeded = random.Random(number)
    traces = sorted(file.stem for file in (DATA / "traces").iterdir()) if number % 3 == 0 else []
    opening = f"We are on 4.{seeded.randint(16, 18)}.0. {words(seeded, 60)}."
    opening += f"\n\n{recorded_trace(seeded.choice(traces))}" if traces else ""
    replies = [CommentSpec(text=words(seeded, 40), quotes=place % 10 > 0) for place in range(1, comments)]
    subject = f"{words(seeded, 4)} {seeded.choice(_SYMPTOMS)}"
    return _row(number, subject, [CommentSpec(text=opening), *replies], solved=solved)


def report_of_one_fault(number: int, *, solved: bool = False) -> dict[str, Any]:
    """One of many, each in its own words. Half have the stack trace, in a later comment."""
    seeded = random.Random(number)
    feature = seeded.choice(("Invoice export", "Exporting invoices", "CSV download", "Monthly invoice report"))
    subject = f"{feature} {seeded.choice(_SYMPTOMS)} for {seeded.choice(('yen', 'Japan', 'our Tokyo office', 'JPY'))}"
    texts = [f"{subject}. {words(seeded, 30)}.", recorded_trace("export-jpy") if number % 2 else words(seeded, 20)]
    return _row(number, subject, [CommentSpec(text=text) for text in texts], solved=solved)


def _row(number: int, subject: str, comments: list[CommentSpec], *, solved: bool) -> dict[str, Any]:
    """Each is from another customer, and they arrive in order, 480 a day."""
    requester = Person(name="Robin Example", email=f"robin{number}@customer.example")
    created_at = _FIRST_ARRIVAL + number * timedelta(minutes=3)
    spec = TicketSpec(id=number, subject=subject, comments=comments, requester=requester, created_at=created_at)
    if solved:
        spec.comments.append(CommentSpec(by=_AGENT, text="This is fixed in 4.18.1. Please upgrade, and try again."))
        spec.status, spec.group = "solved", random.Random(subject).choice(GROUPS)
    return export_row(spec)


def mail(replies: int) -> bytes:
    """A reply in HTML, which quotes all the earlier ones, each inside the next."""
    seeded = random.Random(replies)
    html = ""
    for _ in range(replies):
        quoted = f"<div>On 1 Dec 2026, Sam Example wrote:</div><blockquote>{html}</blockquote>" if html else ""
        html = f'<p style="font-family: Arial">{words(seeded, 60)}.</p>{quoted}'
    message = EmailMessage()
    message["From"], message["Subject"] = "robin@customer.example", "Invoice export fails"
    message.set_content(html, subtype="html")
    return message.as_bytes()


def write_export(file: Path, rows: Iterable[dict[str, Any]]) -> Path:
    with file.open("w", encoding="utf-8") as output:
        output.writelines(json.dumps(row) + "\n" for row in rows)
    return file


def ticket_with_bundle(megabytes: int) -> dict[str, Any]:
    """One line in 200 is an error, and a trace comes with each megabyte."""
    seeded = random.Random(megabytes)
    lines = [
        f"2026-12-01T09:{line // 60 % 60:02}:{line % 60:02}Z {'INFO' if line % 200 else 'ERROR'} "
        f"worker-{line % 8} request={seeded.getrandbits(16):04x} {words(random.Random(line % 600), 8)}\n"
        for line in range(10_000)
    ]
    trace = recorded_trace(min(file.stem for file in (DATA / "traces").iterdir()))
    block = f"{''.join(lines)[: 1 << 20].rpartition(chr(10))[0]}\n{trace}\n".encode()
    packed = io.BytesIO()
    packed.writelines([gzip.compress(block)] * -(-(megabytes << 20) // len(block)))
    row = ticket(1, comments=1)
    attachment = {"id": 1, "file_name": "app.log.gz", "content_base64": base64.b64encode(packed.getvalue()).decode()}
    row["comments"][0]["attachments"] = [attachment]
    return row


def repository(folder: Path, djangos: float) -> Path:
    """Python files of about 6 KB, then a history of one-file commits."""
    seeded = random.Random(1)
    count = max(10, round(FILES * djangos))
    folders = [f"app/p{number // 400}/q{number // 20 % 20}" for number in range(count)]
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", folder], check=True)
    with subprocess.Popen(["git", "-C", folder, "fast-import", "--quiet"], stdin=subprocess.PIPE, text=True) as git:
        assert git.stdin
        for number in range(max(count + 1, round(COMMITS * djangos))):
            if number < count:
                path, text = f"{folders[number]}/{words(seeded, 1)}_{number}.py", _module(seeded)
            else:
                path, text = f"{seeded.choice(folders)}/settings.py", f"LIMIT = {number}\n"
            message = words(seeded, 8)
            git.stdin.write(
                f"commit refs/heads/main\ncommitter Bench <bench@example.com> {1_500_000_000 + 600 * number} +0000\n"
                f"data {len(message)}\n{message}\nM 644 inline {path}\ndata {len(text)}\n{text}\n"
            )
    return folder


def _module(seeded: random.Random) -> str:
    def function() -> str:
        body = "".join(f"    {words(seeded, 1)}_ = {words(seeded, 2, '_')}({words(seeded, 1)}_)\n" for _ in range(8))
        return f'def {words(seeded, 2, "_")}(value):\n    """{words(seeded, 10)}."""\n{body}    return value\n\n\n'

    return "".join(function() for _ in range(14))
