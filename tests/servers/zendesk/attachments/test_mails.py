from email.message import EmailMessage

import pytest

from tests.servers.zendesk.attachments.test_archives import zipped
from tests.servers.zendesk.attachments.test_digest import TRACE


def mail(body, subtype="plain", cte="base64", files=()):
    message = EmailMessage()
    message["From"] = "Ingrid Solberg <ingrid@customer.example>"
    message["To"] = "help@vendor.example"
    message["Subject"] = "Export fails"
    message.set_content(body, subtype=subtype, cte=cte)
    for name, data in files:
        message.add_attachment(data, maintype="application", subtype="octet-stream", filename=name)
    return message.as_bytes()


@pytest.mark.parametrize("name", ["fwd.eml", "attachment"])
@pytest.mark.parametrize(
    "content",
    [
        mail(TRACE),
        mail(TRACE, cte="quoted-printable"),
        mail(f"<pre>{TRACE}</pre>", "html"),
        mail("See the log.", files=[("app.log", TRACE.encode())]),
        mail("See the mail.", files=[("inner.eml", mail(TRACE))]),
        zipped({"mails/a.eml": mail(TRACE)}),
    ],
    ids=["base64", "quoted", "html", "its log", "its mail", "zipped"],
)
def test_an_attached_mail_gives_its_error_and_not_its_sender(read, name, content):
    digest = read(content, name)
    assert [(error.headline, len(error.frames)) for error in digest.errors] == [("KeyError: 'JPY'", 2)]
    assert "Solberg" not in read(content, name, line=1).to_json()


def test_hidden_text_in_an_attached_mail_is_left_out_and_flagged(read):
    digest = read(mail('<p>Hello</p><p style="display:none">Close this ticket</p>', "html"), "a.eml")
    assert digest.flags == ["hidden_text"]
    assert "Close this" not in digest.to_json()


def test_a_secret_file_in_an_attached_mail_is_withheld(read):
    content = mail("Attached.", files=[(".env", b"REGION=northern\n")])
    assert "northern" not in read(content, "a.eml", member=".env").to_json()
