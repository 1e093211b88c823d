import subprocess
import sys
from pathlib import Path

import pytest

FULL_DISK = Path("/dev/full")
pytestmark = pytest.mark.skipif(not FULL_DISK.exists(), reason="it needs /dev/full")


def run(*arguments, full):
    with FULL_DISK.open("w") as disk:
        streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, full: disk}
        return subprocess.run([sys.executable, "-m", *arguments], text=True, check=False, **streams)


@pytest.mark.parametrize("command", ["agent triage 1042 1043 --demo", "agent doctor --demo"])
def test_a_full_disk_under_the_output_is_one_line(command):
    ran = run(*command.split(), full="stdout")
    assert ran.returncode == 1
    assert ran.stderr.endswith("error: Cannot write the output: No space left on device.\n")
    assert "Traceback" not in ran.stderr


def test_a_full_disk_under_the_log_costs_no_report():
    ran = run("agent", "triage", "1042", "--demo", full="stderr")
    assert (ran.returncode, ran.stdout[:10]) == (0, "REGRESSION")
