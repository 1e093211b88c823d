import pytest

from agent.classify.model import WEIGHTS_FILE, configured_model, shipped_model
from agent.classify.wording import read_wording
from servers.common.errors import ConfigError
from servers.common.settings import Settings

EXPOSED = "My dashboard shows another company's customers, with their addresses and bank details."
ROUTINE = "The weekly chart labels its columns with the wrong day. The table under it is right."


def read(*comments, subject=""):
    return read_wording(shipped_model(), subject, comments)


def flags(wording):
    return {finding.flag for finding in wording.findings} - {None}


def test_the_reason_quotes_the_sentence_that_says_it():
    [finding] = read(f"Hello, I hope you are well. {EXPOSED} Thanks in advance.").findings
    assert (finding.flag, finding.quote) == ("security_report", EXPOSED)


@pytest.mark.parametrize(
    "comments",
    [(ROUTINE, EXPOSED), (EXPOSED, "I am out of the office until Monday, with no access to email.")],
    ids=["in a later comment", "before an automatic reply"],
)
def test_the_rest_of_a_thread_does_not_hide_a_serious_statement(comments):
    assert flags(read(*comments)) == {"security_report"}


def test_saying_what_was_checked_raises_nothing():
    [finding] = read(f"{ROUTINE} We checked for a typo in the settings, and there is none.").findings
    assert finding.situation.priority == "normal"


@pytest.mark.parametrize(
    ("last", "closes"),
    [("All good, please close.", True), ("Thanks, but it still fails with the same error.", False)],
)
def test_closing_is_read_from_the_last_comment(last, closes):
    assert read(ROUTINE, last).asks_to_close is closes


@pytest.mark.parametrize(
    "text",
    [
        "",
        "12345 !!!",
        "Отчёт пустой, программа показывает белый лист.",
        "ไม่สามารถเข้าสู่ระบบได้ Chrome",
        "मैं लॉग इन नहीं कर पा रहा",
    ],
)
def test_no_words_or_an_unknown_language_is_not_judged(text):
    assert not read(text).findings


def test_a_team_s_own_weights_are_used_and_damaged_ones_refused(tmp_path):
    settings = Settings(env={"TRIAGE_WEIGHTS": str(tmp_path)})
    assert configured_model(settings) is shipped_model()
    shipped_model().write(tmp_path)
    assert configured_model(settings) is not shipped_model()
    (tmp_path / WEIGHTS_FILE).write_text("not weights")
    with pytest.raises(ConfigError, match="not a file of weights"):
        configured_model(settings)
