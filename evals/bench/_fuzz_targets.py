"""What the fuzzer runs: each parser, called as the product calls it."""

import asyncio
import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from agent.classify.model import shipped_model
from agent.investigate.classification import classify
from agent.investigate.evidence import Evidence
from agent.rules.judge import judge
from evals.bench import _fuzz_samples as samples
from servers.common.text.redact import Redactor, redact_code
from servers.common.text.traces import parse_errors
from servers.zendesk import attachments, query
from servers.zendesk.backends.files.source import FileSource
from servers.zendesk.schema import FILE_TICKET_ID, ReadAttachment
from servers.zendesk.thread.html import render
from servers.zendesk.thread.pages import page_of
from servers.zendesk.thread.reading import read


@dataclass(frozen=True)
class FuzzTarget:
    parse: Callable[[bytes], object]
    samples: Sequence[bytes]
    fragments: Sequence[bytes] = ()


def _as_text(parse: Callable[[str], object], content: bytes) -> object:
    return parse(content.decode(errors="replace"))


def _redact(text: str) -> None:
    Redactor(names=["Dana Reyes"], contacts=["dana@customer.example"])(text)
    redact_code(text)


def _attachment(content: bytes) -> None:
    search = "error" if len(content) % 8 == 7 and len(content) < 2_000 else None  # a grown input keeps to one view
    call = ReadAttachment(ticket_id=1, attachment_id=1, search=search)
    attachments.read(io.BytesIO(content), "file", call, Redactor(), screenshots=True).to_json()


def _ticket_file(name: str, content: bytes) -> None:
    """From the file to the report, so that the agent's own patterns read the text too."""
    cleaned = read(asyncio.run(FileSource(name, content).fetch(FILE_TICKET_ID)))
    cleaned.candidate()
    evidence = Evidence(page_of(cleaned, 1), name)
    classify(evidence, shipped_model())
    judge(evidence).model_dump_json()


TARGETS = {
    "html": FuzzTarget(partial(_as_text, render), samples.HTML, samples.HTML_FRAGMENTS),
    "mail": FuzzTarget(partial(_ticket_file, "a.eml"), samples.MAIL, samples.MAIL_FRAGMENTS),
    "traces": FuzzTarget(partial(_as_text, parse_errors), samples.TRACES, samples.TRACE_FRAGMENTS),
    "logs": FuzzTarget(_attachment, samples.LOGS, samples.LOG_FRAGMENTS),
    "archives": FuzzTarget(_attachment, samples.ARCHIVES, samples.ARCHIVE_FRAGMENTS),
    "pdf": FuzzTarget(_attachment, samples.PDFS, samples.PDF_FRAGMENTS),
    "queries": FuzzTarget(partial(_as_text, query.parse), samples.QUERIES, samples.QUERY_FRAGMENTS),
    "redaction": FuzzTarget(partial(_as_text, _redact), samples.PERSONAL, samples.PERSONAL_FRAGMENTS),
    "tickets": FuzzTarget(partial(_ticket_file, "a.json"), samples.TICKETS, samples.TICKET_FRAGMENTS),
}
