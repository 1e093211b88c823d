import json

from evals.bench import redaction


def test_a_value_counts_as_removed_only_when_no_run_of_it_is_left():
    before = "call 415 555 0142"
    assert redaction.is_removed("415 555 0142", "PHONE_NUMBER", before, "call [phone]")
    assert not redaction.is_removed("415 555 0142", "PHONE_NUMBER", before, "call [phone] 0142")


def test_misses_and_damage_are_counted(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(redaction, "_HOSTILE", ("a",))
    texts = ("+1 415 555 0142", "5550142")
    rows = [{"text": text, "spans": [{"start": 0, "end": len(text), "type": "PHONE_NUMBER"}]} for text in texts]
    (personal := tmp_path / "personal.jsonl").write_text("\n".join(map(json.dumps, rows)))
    (reports := tmp_path / "reports.jsonl").write_text(json.dumps({"body": "INFO ready\nERROR password=hunter22"}))

    assert redaction.main(["--personal", str(personal), "--reports", str(reports), "--megabytes", "0.02"]) == 0
    table = {line[:56].strip(): line[56:66].strip() for line in capsys.readouterr().out.splitlines()}
    assert table["PHONE_NUMBER removed, of 2"] == "50.0%"
    assert table["Log and trace lines changed, of 2"] == "50.00%"
    assert table["Reports said to leak a credential, of 1"] == "1"
