"""Collects Apple's crash reports, which are no logs: the error and its frames lie far apart."""

from servers.common.text.redact import Redactor
from servers.common.text.redact.rules import re2_pattern
from servers.common.text.schema import ParsedError
from servers.common.text.traces import parse_errors
from servers.zendesk.attachments.blocks import TextBlock

MOST_PARSED = 20
HEAD_BYTES = 8192

_EXCEPTION = r"Exception Type:\s+EXC_|\"type\" ?: ?\"EXC_"
_REPORT_START = (
    r"\s*(?:\{[^\n]*\"bug_type\"|\{\s*\"(?:uptime|procName)\"|Incident Identifier:|Process:|-+\s+Translated Report)"
)


class CrashCollector:
    def __init__(self, redactor: Redactor) -> None:
        self.errors: list[ParsedError] = []
        self._redactor = redactor
        self._parsed = 0

    def scan(self, block: TextBlock) -> bool:
        """True if the block is a crash report and nothing else."""
        if self._parsed >= MOST_PARSED or not re2_pattern(_EXCEPTION).search(block.data, block.start, block.end):
            return False
        self._parsed += 1
        errors = parse_errors(self._redactor(block.data.decode(errors="replace")))
        crashes = [error for error in errors if (error.type or "").startswith("EXC_")]
        self.errors += crashes
        return bool(crashes and re2_pattern(_REPORT_START).match(block.data[:HEAD_BYTES]))
