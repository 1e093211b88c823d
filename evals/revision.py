"""Which code was evaluated."""

import json
import subprocess
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, distribution
from pathlib import Path

ROOT = Path(__file__).parents[1]


def revision() -> str:
    """The checkout's commit; once installed, the commit that it was installed from, or else the version."""
    if (ROOT / ".git").exists():  # a virtual environment may sit inside some other project's checkout
        describe = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
        if commit := subprocess.run(describe, cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip():
            return commit
    with suppress(PackageNotFoundError):
        package = distribution("ticket-triage-agent")
        origin = json.loads(package.read_text("direct_url.json") or "{}")
        return str(origin.get("vcs_info", {}).get("commit_id", package.version))[:12]
    return "unknown"
