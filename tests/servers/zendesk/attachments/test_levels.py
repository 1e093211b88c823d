"""Each logger's way to state a level. The message has no word that gives the level away."""

# ruff: noqa: E501 - a record keeps its own line

import json

import pytest

from servers.zendesk.attachments import levels

DISK = "No space left on device"
CALM = "Listening on port 8080"

# A record with LEVEL and TEXT to fill in, then a routine level and a level of error or worse.
LINES = {
    "monolog": ("[2026-12-02T09:00:00.123456+00:00] app.LEVEL: TEXT [] []", "INFO", "EMERGENCY"),
    "monolog json": ('{"message":"TEXT","context":{},"level":LEVEL,"channel":"app","datetime":"2026-12-02T09:00:00+00:00"}', 200, 550),
    "whole floats": ('{"message":"TEXT","level":LEVEL}', 200.0, 500.0),
    "journald": ('{"__REALTIME_TIMESTAMP":"1796202000000000","PRIORITY":"LEVEL","_COMM":"billing","MESSAGE":"TEXT"}', 6, 2),
    "mongodb": ('{"t":{"$date":"2026-12-02T09:00:00.000+00:00"},"s":"LEVEL",  "c":"STORAGE",  "id":22435,   "ctx":"conn1","msg":"TEXT"}', "I", "F"),
    "old mongodb": ("2026-12-02T09:00:00.000+0000 LEVEL  STORAGE  [conn1] TEXT", "I", "F"),
    "gelf": ('{"version":"1.1","host":"web1","short_message":"TEXT","timestamp":1796202000.1,"level":LEVEL}', 6, 0),
    "opentelemetry": ('{"timeUnixNano":"1796202000000000000","severityNumber":LEVEL,"body":{"stringValue":"TEXT"}}', 9, 21),
    "otlp": ('{"resourceLogs":[{"scopeLogs":[{"logRecords":[{"severityNumber":LEVEL,"body":{"stringValue":"TEXT"}}]}]}]}', 9, 17),
    "ecs": ('{"@timestamp":"2026-12-02T09:00:00.000Z","log":{"level":"LEVEL"},"message":"TEXT","ecs":{"version":"8.11.0"}}', "info", "fatal"),
    "datadog": ('{"id":"AQAA","content":{"timestamp":"2026-12-02T09:00:00.000Z","attributes":{"status":"LEVEL"},"message":"TEXT"}}', "info", "emergency"),
    "syslog": ("<LEVEL>1 2026-12-02T09:00:00Z web1 billing 77 - - TEXT", 134, 130),
    "pino": ('{"level":LEVEL,"time":1796202000000,"msg":"TEXT"}', 30, 60),
    "serilog": ('{"@t":"2026-12-02T09:00:00Z","@l":"LEVEL","@m":"TEXT"}', "Information", "Fatal"),
    "google cloud": ('{"severity":"LEVEL","jsonPayload":{"message":"TEXT"}}', "NOTICE", "ALERT"),
    "loguru": ('{"text":"x","record":{"level":{"name":"LEVEL","no":1},"message":"TEXT"}}', "INFO", "CRITICAL"),
    "log4j": ('{"instant":{"epochSecond":1796202000},"thread":"main","level":"LEVEL","message":"TEXT"}', "INFO", "FATAL"),
    "postgresql": ('{"timestamp":"2026-12-02 09:00:00.000 UTC","error_severity":"LEVEL","message":"TEXT"}', "INFO", "PANIC"),
    "application insights": ('{"timestamp":"2026-12-02T09:00:00Z","severityLevel":LEVEL,"message":"TEXT"}', 1, 4),
    "windows event": ('{"Id":7031,"Level":LEVEL,"ProviderName":"Billing","Message":"TEXT"}', 4, 1),
}  # fmt: skip
TABLES = {
    "event viewer": ("Level,Date and Time,Source,Event ID,Task Category", 'LEVEL,12/2/2026 9:00:00 AM,Billing,1000,None,"TEXT\nMore"', "Information", "Critical"),
    "german event viewer": ("Ebene;Datum und Uhrzeit;Quelle;Ereignis-ID;Aufgabenkategorie", "LEVEL;02.12.2026 09:00:00;Billing;1000;Keine;TEXT", "Informationen", "Fehler"),
    "powershell": ('#TYPE System.Diagnostics.EventLogEntry\n"EventID","EntryType","Message"', '"1000","LEVEL","TEXT"', "Information", "Error"),
    "datadog csv": ("Date,Host,Service,Status,Content", "2026-12-02T09:00:00.000Z,web1,billing,LEVEL,TEXT", "info", "critical"),
    "journald export": ("", "__CURSOR=s=1\nPRIORITY=LEVEL\nMESSAGE=TEXT\n", 6, 3),
}  # fmt: skip
FORMS = {name: ("", *form) for name, form in LINES.items()} | TABLES


def log(name, *, fails):
    header, record, routine, fatal = FORMS[name]
    entries = [(routine, CALM)] * 60 + [(fatal, DISK)] * fails + [(routine, CALM)]
    records = [record.replace("LEVEL", str(level)).replace("TEXT", text) for level, text in entries]
    return "\n".join([*filter(None, [header]), *records]) + "\n"


@pytest.mark.parametrize("name", FORMS)
def test_a_fatal_record_is_found_by_its_level(read, name):
    [group] = read(log(name, fails=True)).groups
    assert DISK in group.message
    assert group.count == 1


@pytest.mark.parametrize("name", FORMS)
def test_a_log_of_routine_levels_has_no_errors(read, name):
    digest = read(log(name, fails=False))
    assert digest.groups == []
    assert digest.more.startswith("No errors found")


@pytest.mark.parametrize("name", ["monolog json", "journald", "gelf", "ecs", "datadog", "opentelemetry"])
@pytest.mark.parametrize(
    "saved",
    [
        lambda records: json.dumps(records, indent=2),
        lambda records: json.dumps({"data": records}),
        lambda records: "\n".join(json.dumps(record, indent=2) for record in records),
    ],
    ids=["array", "reply", "indented"],
)
def test_records_are_read_however_they_were_saved(read, name, saved):
    records = [json.loads(line) for line in log(name, fails=True).splitlines()]
    assert [group.message for group in read(saved(records)).groups] == [DISK]


@pytest.mark.parametrize(
    "line", ['{"urgency":"red","what":"TEXT"}', "09:00:00 ** TEXT", '{"level":"schlimm","msg":"TEXT"}']
)
def test_no_errors_found_is_not_said_of_levels_that_are_not_understood(read, line):
    known = f"09:00:00 INFO {CALM}\n" * 60
    digest = read(known + line.replace("TEXT", DISK) + "\n" + known)
    assert "not every line has a level that is understood" in digest.more


@pytest.mark.parametrize(
    ("encoding", "message"),
    [("cp1252", "Währung für Rechnung ungültig, bitte prüfen"), ("cp932", "請求書の書き出しに失敗しました")],
)
def test_a_log_in_a_windows_encoding_is_read(read, encoding, message):
    content = f"09:00:00 INFO {CALM}\n" * 20_000 + f"09:00:01 ERROR {message}\n"
    assert [group.message for group in read(content.encode(encoding)).groups] == [message]


@pytest.mark.parametrize("word", "|".join(words for level, words in levels._LEVELS.items() if level).split("|"))
@pytest.mark.parametrize("line", ["lvl={} msg=TEXT", "09:00:00 [{}] TEXT", "09:00:00 {upper} TEXT"])
def test_every_level_that_is_understood_is_also_searched_for(read, line, word):
    assert read(line.format(word, upper=word.upper()).replace("TEXT", DISK)).groups
