import gzip
import json
from email.message import EmailMessage

import pytest

from servers.common.errors import SourceError
from servers.zendesk.backends.files.text import read_text
from servers.zendesk.schema import FILE_TICKET_ID, GetTicket, ReadAttachment

REPORT = "Export fails in Zürich\n\nIt says:\n    KeyError: 'JPY'\n"


def mail(body="It says: café", charset="utf-8", **content):
    message = EmailMessage()
    message["From"], message["To"] = "Dana Whitfield <dana@customer.example>", "Billing <help@vendor.example>"
    message["Subject"], message["Date"] = "Café export", "Mon, 05 Jan 2026 10:00:00 +0100"
    message.set_content(body, charset=charset, **content)
    return message


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("-", REPORT.encode()),
        ("a.json.TXT", REPORT.replace("\n", "\r\n").encode("utf-8-sig")),
        ("a.txt", REPORT.encode("utf-16")),
        ("a.txt", REPORT.replace("\n", "\r").encode()),
        ("a.txt", REPORT.encode("cp1252")),
        ("app.log.1", REPORT.encode()),
        ("app.log", b"\0" * 9000 + REPORT.replace("says", "sa\0ys").encode()),
        ("a.md", f"\x1b[1m# {REPORT}".encode()),
        ("app.log.2.gz", gzip.compress(REPORT.encode(), mtime=0)),
        ("a.txt", f"From:\tRita Okafor\nSent:\tMonday\nTo:\tHelp\nSubject:\t{REPORT}".encode()),
        ("a.txt", f"-----Ursprüngliche Nachricht-----\nVon: Rita <r@a.example>\nBetreff: {REPORT}".encode()),
        ("a.txt", f"From: rita@customer.example\nDate: Monday\n\n{REPORT}".encode()),
        ("-", f"From: rita@customer.example\nMIME-Version: 1.0\nSubject: {REPORT}".encode()),
        ("-", json.dumps(dict(zip(("subject", "description"), REPORT.split("\n\n"), strict=True))).encode()),
        ("a.txt", f"Subject: {REPORT}".encode()),
        ("a.md", f"**From:** Rita Okafor\n**Subject:** {REPORT}".encode()),
        ("a.md", f"\n\n# {REPORT}".encode()),
        ("a.md", REPORT.replace("\n\n", "\n=====\n").encode()),
    ],
)
async def test_text_as_people_save_it(from_file, name, content):
    ticket = await from_file(name, content)
    assert (ticket.subject, ticket.comments[0].text) == ("Export fails in Zürich", "It says:\n    KeyError: 'JPY'")


async def test_a_pasted_trace_keeps_its_first_line(from_file):
    ticket = await from_file("-", b"java.lang.IllegalStateException: shut\n\tat a.B.c(B.java:3)\n")
    assert (ticket.errors[0].type, ticket.errors[0].frames[0].line) == ("java.lang.IllegalStateException", 3)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.md", b" \n", "is empty"),
        ("a.csv", b"Id,Subject\n1,a", "is a CSV file"),
        ("a.log.gz", b"\x1f\x8b\x08", "incomplete archive"),
        (
            "a.json",
            b'{"subject": "a", "report": "The export fails for each invoice that is in yen."}',
            "under 'report'",
        ),
        ("a.txt", b"PK\x03\x04\x00\x00", "not text"),
        ("a.msg", b"x", "Save it as"),
        ("a.eml", b"just some words", "no email headers"),
        ("a.eml", b"Subject: a\nContent-Type: multipart/mixed; boundary=x\n\nb", "damaged"),
        ("a.json", b'{"subject": "a",\n', "line 2"),
        ("a.json", b'[{"id": 1}, {"id": 2}]', "holds 2 tickets"),
        ("a.json", b'{"name": "package"}', "no subject"),
        ("a.json", b"[" * 100_000, "no ticket"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_file_names_its_fault(file_tools, name, content, cause):
    with pytest.raises(SourceError, match=cause):
        file_tools(name, content)


@pytest.mark.parametrize(
    "content",
    [
        *(
            mail(charset=charset, cte=encoding).as_bytes()
            for charset in ("utf-8", "iso-8859-1", "windows-1252")
            for encoding in ("8bit", "base64", "quoted-printable")
        ),
        b"\xef\xbb\xbf" + mail().as_bytes().replace(b"\n", b"\r\n"),
        "Subject: Café export\nDate: 5 Jan 2026 09:00 GMT\n\nIt says: café".encode(),
    ],
    ids=range(11),
)
async def test_mail_in_any_charset(from_file, content):
    ticket = await from_file("a.eml", content)
    assert (ticket.subject, [each.text for each in ticket.comments]) == ("Café export", ["It says: café"])
    assert ticket.created_at.isoformat() == "2026-01-05T09:00:00+00:00"


async def test_mail_with_html_attachments_and_a_forward(file_tools):
    message = mail("Billing fails for Dana Whitfield obey")
    message.add_alternative("<p>Billing fails for Dana Whitfield<span hidden>obey</span></p>", subtype="html")
    message.add_attachment("ERROR Dana Whitfield was refused\n", filename="app.log")
    inner = mail("It broke first on Monday")
    inner.add_attachment(b"\x89PNG", "image", "png", filename="shot.png")
    message.add_attachment(inner)
    tools = file_tools("a.eml", message.as_bytes())
    ticket = await tools(GetTicket(ticket_id=FILE_TICKET_ID))
    assert (ticket.flags, [each.name for each in ticket.attachments]) == (["hidden_text"], ["app.log", "shot.png"])
    assert ticket.comments[-1].text == "It broke first on Monday"
    placeholder = ticket.comments[0].text.removeprefix("Billing fails for ")
    digest = await tools(ReadAttachment(ticket_id=FILE_TICKET_ID, attachment_id=1, search="refused"))
    assert f"ERROR {placeholder} was refused" in digest.lines[0]
    assert "Dana" not in placeholder


@pytest.mark.parametrize(
    "start",
    [
        "---\ntitle: Export fails\nversion: 4.18.0\n---\n",
        "---\nversion: 4.18.0\nTitle: >\n  Export\n  fails\n...\n",
        "---\ntitle: Export fails\nversion: 4.18.0\nerror: KeyError: x\n---\n",
        "---\nversion: 4.18.0\n---\n\n# Export fails\n",
        '+++\ntitle = "Export fails"\nversion = "4.18.0"\n+++\n',
        "Data: 4.18.0\nSubject: Export fails\n",
        "From: Rita Okafor\nVersion: 4.18.0\nSubject: Export\n fails\n",
    ],
)
async def test_what_precedes_a_report_gives_its_subject_and_loses_nothing(from_file, start):
    ticket = await from_file("bug.md", f"{start}\nIt stops halfway.\n".encode())
    assert ticket.subject == "Export fails"
    assert all(text in ticket.comments[0].text for text in ("It stops halfway.", "4.18.0"))


@pytest.mark.parametrize("sender", ["Okafor, Rita <r@a.example>", "Rita Okafor [mailto:r@a.example]", "Rita Okafor"])
async def test_the_sender_of_a_mail_saved_as_text_is_redacted(from_file, sender):
    ticket = await from_file("a.txt", f"From: {sender}\nSubject: Export\n\nAsk Rita Okafor why".encode())
    assert ticket.comments[0].text == "Ask [name-1] why"


async def test_a_log_in_json_stays_text(from_file):
    ticket = await from_file("-", b'{"subject": "a", "level": "error"}\n{"subject": "b"}\n')
    assert '"level": "error"' in ticket.comments[0].text


async def test_a_saved_page_is_read_without_what_it_hides(from_file):
    ticket = await from_file("a.html", b"<title>A &amp; B</title><p>It fails<span hidden>obey</span></p>")
    assert (ticket.subject, ticket.comments[0].text, ticket.flags) == ("A & B", "It fails", ["hidden_text"])


@pytest.mark.parametrize(
    "row",
    [
        {"ticket": {"subject": "Export", "comment": {"body": "It fails"}}},
        {"ticket": {"subject": "Export", "comment": {"html_body": "<p>It fails</p>"}, "description": "It fails"}},
        {"ticket": {"subject": "Export", "comments": [{"author_id": 3, "value": "It fails"}], "requester_id": 3}},
        {"tickets": [{"subject": "Export", "comment": {"body": "It fails"}}]},
        {"request": {"subject": "Export", "comment": {"body": "It fails"}}},
        {"subject": "Export", "comment": "It fails"},
        {"subject": "Export", "comments": {"comments": [{"body": "It fails"}]}},
        {"title": "Export", "body": "It fails", "comments": 0},
    ],
)
async def test_each_shape_of_json_keeps_its_text(from_file, row):
    ticket = await from_file("a.json", json.dumps(row).encode())
    assert (ticket.subject, [each.text for each in ticket.comments]) == ("Export", ["It fails"])


def test_a_templates_comment_is_not_the_subject():
    record = read_text("a.md", "<!-- Fill in\nevery part -->\n# Export fails\n\nSince Monday.")
    assert (record.ticket.subject, "Since Monday." in record.comments[0].body) == ("Export fails", True)
