"""Reads a ticket from plain text or Markdown, which may start with front matter or with a saved mail's headers."""

import re
import tomllib
from email.utils import getaddresses

from servers.common.errors import SourceError
from servers.zendesk.records import RawComment, RawTicket, TicketRecord, User
from servers.zendesk.schema import FILE_TICKET_ID
from servers.zendesk.thread.reading import LONGEST_LABEL

PREAMBLE_CHARACTERS = 8000  # how far front matter or headers may reach

_CONTROL = re.compile(r"\0+|[\1-\6\x0e-\x1a]")
_TITLE_MARK = re.compile(r"(?:\x1b\[[\d;]*m)*(?:#{1,6}\s+)?(?:(?:subject|title):\s*)?", re.I)
_TEMPLATE_COMMENTS = re.compile(r"(?:<!--.*?-->\s*+)++", re.S)
_UNDERLINE = re.compile(r"(?:={3,}|-{3,})[ \t]*(?:\n|$)")
_FRONT_MATTER = re.compile(r"(?P<fence>---|\+\+\+)[ \t]*\n(?P<block>(?:.*\n)*?)(?:(?P=fence)|\.\.\.)[ \t]*(?:\n|$)")
_FORWARD_MARK = re.compile(r"(?:-{2,}[^\n-]*-*|_{5,}|Begin forwarded message:)[ \t]*\n+")
_HEADER = re.compile(r"(?:\*\*)?(?P<label>\w[\w -]{0,30}?)(?:\*\*)? ?:(?:\*\*)?(?P<value>.*(?:\n[ \t]+\S.*)*)(?:\n|$)")
# As mail programs label them in English, German, French, Spanish, Portuguese, Italian and Dutch.
_SUBJECT_LABELS = ("subject", "betreff", "objet", "asunto", "assunto", "oggetto", "onderwerp")
_CUSTOMER_LABELS = ("from", "von", "de", "da", "van", "reply-to", "cc")
_ENVELOPE_LABELS = (
    *("to", "an", "à", "para", "a", "aan"),
    *("date", "sent", "datum", "gesendet", "envoyé", "fecha", "enviado", "enviado el", "data", "inviato", "verzonden"),
)


def read_text(name: str, text: str) -> TicketRecord:
    text = re.sub(r"\r\n?", "\n", text).strip()
    if not text:
        raise SourceError("invalid", f"{name} is empty. Put the subject on its first line and the report below.")
    sample = text[:PREAMBLE_CHARACTERS]
    if "\0" in sample and len(_CONTROL.findall(sample)) * 50 > len(sample):  # a log may hold a stray zero
        raise SourceError("invalid", f"{name} is not text. Save the report as plain text or Markdown.")
    return _after_front_matter(text) or _after_headers(text) or _ticket(*_split_subject(text))


def _ticket(subject: str, body: str, users: list[User] | None = None) -> TicketRecord:
    return TicketRecord(RawTicket(id=FILE_TICKET_ID, subject=subject), [RawComment(id=1, body=body)], users or [])


def _split_subject(text: str) -> tuple[str, str]:
    """An issue template's opening comments are no subject, so they go below the report."""
    comments = _TEMPLATE_COMMENTS.match(text, 0, PREAMBLE_CHARACTERS)
    if comments and text[comments.end() :]:
        text = f"{text[comments.end() :]}\n\n{comments[0]}"
    first, _, body = text.partition("\n")
    subject = first[len(mark[0]) :] if (mark := _TITLE_MARK.match(first)) else first
    if underline := _UNDERLINE.match(body):
        body = body[underline.end() :]
    # With no blank line below it, the first line may be the start of a trace or of a key that is redacted only whole.
    elif not body.strip() or len(subject) > LONGEST_LABEL or (subject == first and body.split("\n", 1)[0].strip()):
        body = f"{subject}\n{body}"
    return subject, body


def _after_front_matter(text: str) -> TicketRecord | None:
    """The front matter goes below the report, as it may hold a version or an error."""
    if not (found := _FRONT_MATTER.match(text, 0, PREAMBLE_CHARACTERS)):
        return None
    subject, body = _title(found["block"], is_toml=found["fence"] == "+++"), text[found.end() :].strip()
    if not subject:
        subject, body = _split_subject(body or found["block"])
    return _ticket(subject, f"{body}\n\n{found['block']}")


def _title(block: str, *, is_toml: bool) -> str:
    import yaml

    try:
        values = tomllib.loads(block) if is_toml else yaml.load(block, yaml.BaseLoader)  # which builds only strings
    except (ValueError, RecursionError, yaml.YAMLError):
        # Typed by hand, as in `title: KeyError: JPY`.
        values = dict(re.findall(r"(?m)^(\w+) ?[:=](.*)", block))
    pairs = values.items() if isinstance(values, dict) else ()
    titles = (value for key, value in pairs if key.lower() in ("title", "subject") and isinstance(value, str))
    return next(titles, "").strip()


def _after_headers(text: str) -> TicketRecord | None:
    """Reads a mail that was saved or copied as text. Labelled lines that are not a mail's stay in the report."""
    end = mark.end() if (mark := _FORWARD_MARK.match(text, 0, PREAMBLE_CHARACTERS)) else 0
    subject, users, kept, labels = "", [], [], set()
    while end < PREAMBLE_CHARACTERS and (header := _HEADER.match(text, end)):
        label, value, end = header["label"].lower(), " ".join(header["value"].split()), header.end()
        if label in labels or header.end() - header.start() > PREAMBLE_CHARACTERS:
            kept.append(header[0])
        elif label in _SUBJECT_LABELS:
            subject = value
        elif label in _CUSTOMER_LABELS:
            users += _people(value)
        elif label not in _ENVELOPE_LABELS:
            kept.append(header[0])
        labels.add(label)
    body = "".join(kept) + text[end:]
    if subject and users:
        return _ticket(subject, body if body.strip() else subject, users)
    if subject and not labels.isdisjoint(_ENVELOPE_LABELS):
        return _ticket(subject, text)
    if any("@" in user.email for user in users) and body.strip():
        return _ticket(*_split_subject(body.strip()), users)
    return None


def _people(header: str) -> list[User]:
    """Outlook separates people with semicolons, and may give a name alone or as `Name [mailto:address]`."""
    people = []
    for listed in re.sub(r"[][()]|mailto:", " ", header).split(";"):
        if listed.count("@") > 1:
            people += [User(name=name, email=address) for name, address in getaddresses([listed.replace(":", " ")])]
        else:
            words = re.findall(r'[^\s<>"]+', listed)
            name = " ".join(word for word in words if "@" not in word)
            people.append(User(name=name, email=next((word for word in words if "@" in word), "")))
    return people
