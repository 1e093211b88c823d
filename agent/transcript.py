"""A run's record, as JSON lines. Each line is on disk before the run goes on, so a crash loses nothing."""

import json
import re
import tempfile
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import structlog

from agent.investigate.evidence import Evidence
from agent.report.schema import Report
from servers.common.text.clean import visible
from servers.common.text.redact import redact
from servers.common.text.strings import map_strings

VERSION = 1

log = structlog.get_logger()


class Transcript:
    """With no folder it records nothing. A failed write is logged, and never costs the report."""

    def __init__(self, folder: Path | None, label: str, model: str) -> None:
        self._folder = folder
        self._name = re.sub(r"[^\w-]+", "_", redact(label))[-60:]
        self._path: Path | None = None
        self.add("run", version=VERSION, label=label, model=model)

    def add(self, event: str, **fields: Any) -> None:
        if self._folder is None:
            return
        now = datetime.now(UTC)
        line = json.dumps({"event": event, "at": now.isoformat(), **map_strings(fields, _redacted)}, ensure_ascii=False)
        try:
            self._path = self._path or _new_file(self._folder, f"{self._name}-{now:%Y%m%dT%H%M%SZ}-")
            with self._path.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            log.error("transcript_not_saved", folder=str(self._folder), cause=error.strerror)
            self._folder = None


def save_rules_run(folder: Path, evidence: Evidence, report: Report) -> None:
    transcript = Transcript(folder, evidence.label, "none")
    transcript.add("ticket", ticket=evidence.ticket.model_dump(mode="json", exclude_defaults=True))
    transcript.add("report", report=report.model_dump(mode="json"))


def _new_file(folder: Path, prefix: str) -> Path:
    """Readable by its owner alone, and never an earlier run's file."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder, prefix=prefix, suffix=".jsonl", delete=False) as file:
        return Path(file.name)


def _redacted(text: str) -> str:
    return "[image]" if text.startswith("data:image/") else redact(visible(text))
