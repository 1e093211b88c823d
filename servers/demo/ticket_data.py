"""Turns a short description of a ticket into a row of a Zendesk JSON export."""

import base64
import io
import json
import textwrap
import zipfile
import zlib
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from pydantic import AwareDatetime, BaseModel

API_URL = "https://support.tallywick.example/api/v2"
GROUPS = ("Support", "Billing", "Key accounts", "Product")


class Person(BaseModel, extra="forbid"):
    name: str
    email: str
    phone: str | None = None
    organization: str | None = None
    agent: bool = False


class AttachmentSpec(BaseModel, extra="forbid"):
    name: str
    text: str = ""
    base64: str | None = None
    files: dict[str, str] = {}  # makes it a zip archive


class CommentSpec(BaseModel, extra="forbid"):
    text: str
    html: str | None = None
    by: Person | None = None  # the requester, if left out
    at: AwareDatetime | None = None  # an hour after the one before, if left out
    private: bool = False
    quotes: bool = False  # ends with the last public comment, as a mail client would add it
    attachments: list[AttachmentSpec] = []


class TicketSpec(BaseModel, extra="forbid"):
    id: int
    subject: str
    comments: list[CommentSpec]  # the first is the description
    requester: Person = Person(name="Robin Example", email="robin@customer.example")
    created_at: AwareDatetime = datetime(2026, 12, 2, 9, tzinfo=UTC)
    status: str = "open"
    type: str | None = None
    priority: str | None = None
    tags: list[str] = []
    group: str | None = None
    assignee: Person | None = None
    problem_id: int | None = None
    updated_at: AwareDatetime | None = None  # the last comment's time, if left out


def write_export(tickets: Iterable[TicketSpec], file: Path) -> None:
    rows = [{"groups": [_named(name) for name in GROUPS], "tickets": []}, *map(export_row, tickets)]
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))


def export_row(spec: TicketSpec) -> dict[str, Any]:
    """Comments are numbered id * 1000 + 1 and up, and so are attachments. A person's id comes from their email."""
    comments: list[dict[str, Any]] = []
    at, quotable, attachment_id = spec.created_at, "", spec.id * 1000
    for number, comment in enumerate(spec.comments, 1):
        author = comment.by or spec.requester
        at = comment.at or at + timedelta(hours=number > 1)
        body = comment.text.rstrip("\n") + (quotable if comment.quotes else "")
        if not comment.private:
            quoted = textwrap.indent(body, "> ", lambda _: True)
            quotable = f"\n\nOn {at:%Y-%m-%d} at {at:%H:%M}, {author.name} <{author.email}> wrote:\n{quoted}"
        comments.append(
            {
                "id": spec.id * 1000 + number,
                "type": "Comment",
                "author_id": _id(author.email),
                "created_at": at.isoformat(),
                "public": not comment.private,
                "body": body,
                "html_body": comment.html,
                "attachments": [_attachment(each, attachment_id + n) for n, each in enumerate(comment.attachments, 1)],
            }
        )
        attachment_id += len(comment.attachments)
    people = {person.email: person for person in (spec.requester, *(each.by for each in spec.comments)) if person}
    return spec.model_dump(include={"id", "subject", "status", "type", "priority", "tags", "problem_id"}) | {
        "url": f"{API_URL}/tickets/{spec.id}.json",
        "created_at": spec.created_at.isoformat(),
        "updated_at": (spec.updated_at or at).isoformat(),
        "description": comments[0]["body"] if comments else "",
        "requester_id": _id(spec.requester.email),
        "requester": _user(spec.requester),
        "organization": _named(spec.requester.organization),
        "group": _named(spec.group),
        "assignee": spec.assignee and _user(spec.assignee),
        "users": [_user(person) for person in people.values()],
        "comments": comments,
    }


def _user(person: Person) -> dict[str, Any]:
    return person.model_dump(include={"name", "email", "phone"}) | {
        "id": _id(person.email),
        "role": "agent" if person.agent else "end-user",
        "organization_id": _id(person.organization),
    }


def _named(name: str | None) -> dict[str, Any] | None:
    return {"id": _id(name), "name": name} if name else None


def _id(name: str | None) -> int | None:
    return zlib.crc32(name.encode()) if name else None


def _attachment(spec: AttachmentSpec, attachment_id: int) -> dict[str, Any]:
    content = (
        _zipped(spec.files) if spec.files else base64.b64decode(spec.base64) if spec.base64 else spec.text.encode()
    )
    encoded = base64.b64encode(content).decode()
    return {"id": attachment_id, "file_name": spec.name, "size": len(content), "content_base64": encoded}


def _zipped(files: dict[str, str]) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)  # a ZipInfo has a fixed date
    return output.getvalue()
