from agent.investigate.errors import add_error
from servers.common.text.schema import Frame, ParsedError
from servers.zendesk.schema import AttachmentDigest
from tests.fakes.evidence import evidence_of

NOISE = ParsedError(type="TimeoutError", message="smtp", frames=[Frame(file="mail/send.py", function="deliver")])
EXPORT = ParsedError(type="KeyError", message="'JPY'", frames=[Frame(file="invoices/export.py", function="row")])


def test_of_a_log_s_errors_the_one_that_the_ticket_speaks_of_comes_first():
    log = AttachmentDigest(name="app.log", errors=[NOISE, EXPORT])
    evidence = evidence_of("Invoice export fails", "See the log.", attachments=[log])
    assert evidence.errors == [EXPORT, NOISE]
    assert evidence.citations[0].excerpt == "app.log: KeyError: 'JPY' at invoices/export.py"


def test_a_bare_mention_takes_the_frames_of_the_whole_trace():
    evidence = evidence_of("Export fails", "It says:\nKeyError: 'JPY'")
    assert add_error(evidence, EXPORT)
    assert not add_error(evidence, EXPORT)
    assert evidence.errors == [EXPORT]
