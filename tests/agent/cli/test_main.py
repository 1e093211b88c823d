"""What only a real process shows."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

AGENT = [sys.executable, "-m", "agent"]


def imported_by(*arguments):
    ran = subprocess.run([sys.executable, "-X", "importtime", *AGENT[1:], *arguments], capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}


def on_a_terminal(*arguments, **env):
    ours, theirs = pty.openpty()
    with subprocess.Popen([*AGENT, *arguments], stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"} | env):
        os.close(theirs)
        shown = b""
        with suppress(OSError):  # Linux ends a terminal with an error
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_help_loads_no_library_and_a_plain_triage_no_model_sdk():
    assert {"mcp", "pydantic", "asyncio"}.isdisjoint(imported_by("--help"))
    triage = imported_by("triage", "1042", "--demo")
    assert "mcp" in triage
    assert {"anthropic", "openai", "agents"}.isdisjoint(triage)


def test_a_terminal_gets_colour_a_progress_bar_and_readable_errors(monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    shown = on_a_terminal("triage", "1042", "99", "--demo")
    assert all(part in shown for part in ("\x1b[1;31mREGRESSION", "Triaging", "error: ticket 99:"))
    assert "\x1b[1" not in on_a_terminal("triage", "1042", "--demo", NO_COLOR="1")


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "closed pipe"])
def test_being_stopped_leaves_no_traceback_and_no_child(how):
    command = [*AGENT, "triage", *["1042"] * 3000, "--demo", "--format", "json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True) as process:
        assert process.stdout.readline().startswith(b"{")
        if how == "closed pipe":
            process.stdout.close()
        else:
            process.send_signal(how)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == (141 if how == "closed pipe" else 130)
    assert b"Traceback" not in errors
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)
