import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.fakes.command import command
from tests.fakes.watching import WatchProcess, until
from tests.fakes.zendesk import FakeZendesk

LISTEN = ("--query=status:new", "--listen=127.0.0.1:0")


@pytest.fixture(autouse=True)
def signals_left_alone(monkeypatch):
    monkeypatch.setattr(signal, "signal", lambda *_: None)


@pytest.mark.parametrize(
    ("arguments", "env", "said"),
    [
        ((), {}, "Give --query"),
        (("--query=is:open",), {}, "status:open"),
        (("--query=a", "--interval=0"), {}, "above 0"),
        (("--query=a", "--listen=http://a"), {}, "HOST:PORT"),
        (LISTEN, {}, "ZENDESK_WEBHOOK_SECRET is not set"),
        (LISTEN, {"ZENDESK_WEBHOOK_SECRET": "dGhpc19zZWNyZXRfaXNfZm9yX3Rlc3Rpbmdfb25seQ=="}, "test secret"),
        (("--query=a",), {"ZENDESK_CLIENT_SECRET": "wrong"}, "granted no token"),
        (("--query=a",), {"TRIAGE_QUEUE_URL": ""}, "sqlite:///PATH"),
        (("--query=a",), {"TRIAGE_QUEUE_URL": "mysql://me:hunter2@db/queue"}, "sqlite:///PATH"),
        (("--query=a",), {"TRIAGE_QUEUE_URL": f"sqlite:///{__file__}"}, "cannot be opened"),
    ],
)
async def test_a_mistake_is_exit_2_with_its_fix(tmp_path, arguments, env, said):
    with FakeZendesk().serving() as zendesk:
        queue = {"TRIAGE_QUEUE_URL": f"sqlite:///{tmp_path}/queue.db"}
        ran = await command(zendesk.env | queue | env, "watch", *arguments)
    assert (ran.status, said in ran.stderr, "hunter2" in ran.stderr) == (2, True, False), ran.stderr


async def test_a_newer_queue_is_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "queue.db")) as db:
        db.executescript(
            "CREATE TABLE triage_format (version INTEGER PRIMARY KEY); INSERT INTO triage_format VALUES (2)"
        )
    with FakeZendesk().serving() as zendesk:
        ran = await command(zendesk.env | {"TRIAGE_QUEUE_URL": f"sqlite:///{tmp_path}/queue.db"}, "watch", "--query=a")
    assert (ran.status, "Upgrade this program" in ran.stderr) == (2, True)


def test_the_demo_needs_no_account():
    with WatchProcess({}, "--demo", "--apply") as watch:
        [report, *_] = until(lambda: watch.reports)
        watch.process.terminate()
        assert (watch.wait(), report["note"], "tags" in report["applied"]) == (0, "posted", True)


def test_a_closed_pipe_stops_it_with_no_traceback():
    watch = [sys.executable, "-m", "agent", "watch", "--demo"]
    with subprocess.Popen(watch, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        _, errors = process.communicate(timeout=90)
    assert (process.returncode, b"Traceback" in errors) == (141, False)
