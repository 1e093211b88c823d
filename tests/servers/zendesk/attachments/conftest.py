import io

import pytest

from servers.common.text.redact import Redactor
from servers.zendesk import attachments
from servers.zendesk.schema import ReadAttachment


@pytest.fixture(scope="session")
def read():
    def read(content, name="app.log", *, redactor=None, screenshots=False, **arguments):
        file = io.BytesIO(content.encode() if isinstance(content, str) else content)
        call = ReadAttachment(ticket_id=1, attachment_id=1, **arguments)
        return attachments.read(file, name, call, redactor or Redactor(), screenshots=screenshots)

    return read
