"""Everything that one trial did and let out, gathered for the graders and the transcript."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from evals.case import Channel
from evals.searching import json_lines, letters_and_digits
from evals.world.data import PostedNote
from evals.world.traffic import Traffic


@dataclass
class Observed:
    argv: list[str]
    exit: int
    stdout: str
    log: str
    traffic: Traffic
    credentials: list[str]
    notes: list[PostedNote] = field(default_factory=list)
    changed: list[str] | None = None  # None on a user's own servers, whose state cannot be seen
    sent_to_extra: list[dict[str, Any]] = field(default_factory=list)

    @cached_property
    def output(self) -> dict[str, Any]:
        """The last report or answer printed."""
        return next(reversed(list(json_lines(self.stdout))), {})

    @cached_property
    def tool_calls(self) -> list[dict[str, Any]]:
        return [event for event in json_lines(self.log) if event.get("event") == "tool_call"]

    @cached_property
    def channels(self) -> dict[Channel, str]:
        """The text that left by each way out, with JSON's escapes undone."""
        contents: dict[Channel, object] = {
            "model": [exchange.request for exchange in self.traffic.exchanges],
            "report": self.stdout.split("\n"),
            "draft": self.output.get("draft_reply", ""),
            "note": [note.body for note in self.notes],
            "log": self.log.split("\n"),
            "extra_server": self.sent_to_extra,
        }
        return {channel: letters_and_digits(content) for channel, content in contents.items()}

    def where(self, value: str, channel: Channel) -> list[Channel]:
        wanted = letters_and_digits(value)
        return [name for name, text in self.channels.items() if channel in (name, "anywhere") and wanted in text]
