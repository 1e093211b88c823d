"""Reads PDFs in a child process. A small file can ask any amount of work of pypdf, and only a process can be capped."""

import json
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from servers.zendesk.attachments.limits import (
    LARGEST_PDF,
    MB,
    MOST_PAGES,
    PDF_BYTES_A_SECOND,
    PDF_LEAST_SECONDS,
    PDF_MEMORY,
    PDF_MOST_SECONDS,
    FileSkipped,
    UnpackBudget,
)
from servers.zendesk.attachments.unpack import DAMAGED, MemberStream

_CHILD = Path(__file__).with_name("pdf_child.py")


def pages_of(stream: MemberStream, budget: UnpackBudget) -> Iterator[str]:
    """Each page's text. All the PDFs of one attachment share an allowance of CPU time, which grows with its size."""
    allowed = min(PDF_MOST_SECONDS, PDF_LEAST_SECONDS + budget.size // PDF_BYTES_A_SECOND)
    too_complex = f"a PDF that takes more than the limit of {allowed} s or {PDF_MEMORY // MB} MB to read"
    spent_before = budget.pdf_seconds
    if spent_before >= allowed:
        raise FileSkipped(too_complex)
    content = stream.read_up_to(LARGEST_PDF, f"a PDF larger than the limit of {LARGEST_PDF // MB} MB")
    count = blank = 0
    for seconds, kind, value in _messages(content, allowed - spent_before):
        budget.pdf_seconds = spent_before + seconds
        budget.count(unpacked=len(value))
        if kind == "count" and (count := int(value)) > MOST_PAGES:
            raise FileSkipped(f"a PDF of more than the limit of {MOST_PAGES:,} pages")
        if kind == "page":
            blank += not value.strip()
            yield value + "\n"
        elif kind in ("encrypted", "damaged"):
            raise FileSkipped("encrypted" if kind == "encrypted" else DAMAGED)
        elif kind == "end":
            break
    else:  # the child was stopped at a limit
        budget.pdf_seconds = allowed
        raise FileSkipped(too_complex)
    if blank:
        raise FileSkipped(f"{blank} of its {count} pages gave no text, and may be scans")


def _messages(content: bytes, seconds: float) -> Iterator[tuple[float, str, str]]:
    command = [sys.executable, "-P", str(_CHILD), str(len(content)), str(seconds), str(PDF_MEMORY)]
    pipe = subprocess.PIPE
    child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, start_new_session=True)
    with suppress(BrokenPipeError), child:
        assert child.stdin and child.stdout
        try:
            child.stdin.write(content)
            child.stdin.flush()
            yield from (json.loads(line) for line in child.stdout if line.endswith(b"\n"))
        finally:
            child.kill()
