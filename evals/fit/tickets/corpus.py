"""Labelled tickets. Those in model_written/ were invented and labelled by a model, a file for each writer."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from agent.classify.labels import LANGUAGES, OTHER_LANGUAGE
from agent.report.schema import Kind
from servers.common.errors import ConfigError
from servers.common.ticket_fields import Priority

MODEL_WRITTEN = sorted((Path(__file__).parent / "model_written").glob("*.jsonl"))

WordingFlag = Literal[
    "outage", "data_loss", "security_report", "legal", "churn_risk", "wrong_charge", "auto_reply", "spam"
]
_NORMAL = {"bug": "bug", "feature": "feature", "question": "question", "other": "request"}
_LOW = {"bug": "cosmetic", "feature": "idea", "question": "question", "other": "thanks"}


class LabelledTicket(BaseModel):
    subject: str
    body: str
    language: str
    kind: Kind
    priority: Priority
    flags: list[WordingFlag] = []  # the main one first
    resolved: bool = False  # it says that nothing more is needed

    @property
    def language_label(self) -> str:
        return self.language if self.language in LANGUAGES else OTHER_LANGUAGE

    @property
    def situation(self) -> str:
        if self.flags[:1] == ["security_report"]:
            return "breach" if self.priority == "urgent" else "vulnerability"
        if self.flags:
            return self.flags[0]
        if self.priority in ("high", "urgent"):
            return "blocked" if self.kind == "bug" else "deadline"
        if self.resolved:
            return "resolved"
        return (_LOW if self.priority == "low" else _NORMAL)[self.kind]


def read_labelled(path: Path) -> list[LabelledTicket]:
    tickets = []
    for number, line in enumerate(path.read_text("utf-8-sig", "replace").split("\n"), 1):
        try:
            tickets += [LabelledTicket.model_validate_json(line)] if line.strip() else []
        except ValidationError as error:
            first = error.errors()[0]
            raise ConfigError(": ".join([f"{path}, line {number}", *map(str, first["loc"]), first["msg"]])) from None
    return tickets
