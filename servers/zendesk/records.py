"""Tickets as Zendesk writes them: unredacted, and only the fields that we read. None of this leaves the server."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from servers.common.text.strings import encodable

LARGEST_ID = 2**63 - 1  # SQLite's, and far above Zendesk's


def _in_utc(time: datetime) -> datetime:
    return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)


Text = Annotated[str, AfterValidator(encodable)]
Word = Annotated[Text, Field(max_length=100)]
Time = Annotated[datetime, AfterValidator(_in_utc)]
Id = Annotated[int, Field(ge=-LARGEST_ID, le=LARGEST_ID)]


class RawModel(BaseModel):
    model_config = ConfigDict(defer_build=True, coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_is_absent(cls, data: Any) -> Any:
        """Zendesk sends null for nearly any field, whatever its specification says."""
        return {key: value for key, value in data.items() if value is not None} if isinstance(data, dict) else data


class User(RawModel):
    id: Id | None = None
    name: Text = ""
    alias: Text = ""
    email: Text = ""
    phone: Text = ""
    role: Text = ""


class NamedRecord(RawModel):
    """A group of agents, or an organisation of customers."""

    kind: Literal["group", "organization"]
    id: Id
    name: Text = ""


def named_records(reply: Mapping[str, Any]) -> list[NamedRecord]:
    """The groups and organisations that a reply of the API lists."""
    listed = ((kind, each) for kind in ("group", "organization") for each in reply.get(f"{kind}s") or ())
    return [NamedRecord.model_validate({**each, "kind": kind}) for kind, each in listed if not each.get("deleted")]


class ViaParty(RawModel):
    name: Text = ""
    address: Text = ""
    phone: Text = ""
    ticket_id: int | None = None
    ticket_ids: list[int] = Field(default_factory=list)


class ViaSource(RawModel):
    rel: Text = ""
    sender: ViaParty | None = Field(None, alias="from")
    to: ViaParty | None = None


class Via(RawModel):
    """How a ticket or comment arrived: by email, by phone, from a merge and so on."""

    channel: Text = ""
    source: ViaSource | None = None


class CallData(RawModel):
    answered_by_name: Text = ""
    transcription_text: Text = ""


class RawAttachment(RawModel):
    id: Id | None = None
    file_name: Text = "attachment"
    size: int = 0
    content_url: Text = ""
    inline: bool = False
    deleted: bool = False
    malware_scan_result: Text = ""
    malware_access_override: bool = False
    data: bytes | None = Field(None, exclude=True, repr=False)  # from a file or an export


class RawComment(RawModel):
    id: Id | None = None
    author_id: Id | None = None
    public: bool = True
    created_at: Time | None = None
    body: Text = ""
    plain_body: Text = ""
    html_body: Text = ""
    attachments: list[RawAttachment] = Field(default_factory=list)
    via: Via | None = None
    data: CallData | None = None


class FieldValue(RawModel):
    id: Text
    value: bool | Text | list[Text] = ""


class FieldOption(RawModel):
    name: Text = ""
    value: Text = ""


class TicketField(RawModel):
    id: Text
    title: Text = ""
    custom_field_options: list[FieldOption] = Field(default_factory=list)


class RawTicket(RawModel):
    id: Id
    url: Text = ""
    subject: Text = ""
    description: Text = ""
    status: Word = "new"
    type: Word | None = None
    priority: Word | None = None
    tags: list[Text] = Field(default_factory=list)
    created_at: Time | None = None
    updated_at: Time | None = None
    requester_id: Id | None = None
    submitter_id: Id | None = None
    assignee_id: Id | None = None
    organization_id: Id | None = None
    group_id: Id | None = None
    collaborator_ids: list[Id] = Field(default_factory=list)
    problem_id: Id | None = None
    followup_ids: list[Id] = Field(default_factory=list)
    via_followup_source_id: Id | None = None
    custom_fields: list[FieldValue] = Field(default_factory=list)
    via: Via | None = None

    def user_ids(self) -> set[int]:
        return set(filter(None, (self.requester_id, self.submitter_id, self.assignee_id, *self.collaborator_ids)))


@dataclass(frozen=True)
class TicketRecord:
    """All that a back end knows of one ticket."""

    ticket: RawTicket
    comments: Sequence[RawComment] = ()  # oldest first, each with an id, and without the notes that we wrote
    users: Sequence[User] = ()
    fields: Mapping[str, TicketField] = field(default_factory=dict)
    url: str | None = None  # the ticket's page in Zendesk's web interface
    names: Sequence[NamedRecord] = ()  # of its group and organisation, where known
    was_triaged: bool = False  # so we may have set its fields, and someone may have undone that

    def name_of(self, kind: str, number: int | None) -> str:
        return next((each.name for each in self.names if (each.kind, each.id) == (kind, number)), "")

    def attachments(self) -> Iterator[tuple[RawComment, RawAttachment]]:
        return ((comment, attachment) for comment in self.comments for attachment in comment.attachments)


def page_url(address: str, ticket_id: int) -> str | None:
    """The ticket's page in Zendesk's web interface, given any URL on its account."""
    try:
        parts = urlsplit(address)
    except ValueError:
        return None
    if parts.scheme not in ("http", "https") or not parts.hostname:
        return None
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}/agent/tickets/{ticket_id}"
