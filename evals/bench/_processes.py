"""Runs the product's commands as whole processes, and times them."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from evals.bench._generated import write_export
from evals.bench.load import serving
from servers.common.schema import ROLES
from servers.demo.cache import demo_world

IMPORT_MCP = "from mcp import Client; from mcp.server.mcpserver import MCPServer"
INTERFACES = ("in-process", "stdio", "HTTP")
Env = Mapping[str, str]


@dataclass(frozen=True)
class TimedProcess:
    seconds: float
    megabytes: float
    stdout: str
    stderr: str


class Installation:
    """One release of the product, with a folder for its caches and inputs."""

    def __init__(self, folder: Path, other_python: Path | None = None) -> None:
        self.folder = folder
        self._python = other_python.absolute() if other_python else sys.executable
        self._cwd = folder if other_python else None  # `python -m` would find this release in the current folder
        ours = ("TRIAGE_", "ZENDESK_", "SENTRY_", "PYTHONDONTWRITEBYTECODE")
        self._env = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self._env["TRIAGE_CACHE_DIR"] = str(folder / "cache")
        demo = demo_world(folder / "demo")
        self.code = {"TRIAGE_REPOS": str(demo.repository)}
        self.code_and_sentry = self.code | {"TRIAGE_SENTRY_STUB": str(demo.sentry_stub)}

    def python(
        self, *arguments: object, env: Env | None = None, expect: int = 0, stop_after: tuple[str, int] | None = None
    ) -> TimedProcess:
        """`stop_after` is a log event, and a count of it. A run that fails is fast, so it ends the benchmark."""
        # Linux counts a parent's memory in its child's peak, so a small process starts the one that is measured.
        meter = Path(__file__).with_name("_meter.py")
        command = [sys.executable, "-S", *map(str, (meter, self._python, *arguments))]
        event, events_left = stop_after or ("", 0)
        log = []
        with tempfile.TemporaryFile("w+") as output:
            env = {**self._env, **(env or {})}
            with subprocess.Popen(
                command, env=env, cwd=self._cwd, stdout=output, stderr=subprocess.PIPE, text=True
            ) as process:
                for line in process.stderr or ():
                    log.append(line)
                    if events_left and f'"event": "{event}"' in line:
                        events_left -= 1
                        if not events_left:
                            process.terminate()
            output.seek(0)
            stdout, stderr = output.read(), "".join(log[:-1])
        if process.returncode != expect:
            raise SystemExit(f"error: {' '.join(command[4:9])} ended with {process.returncode}: {stderr[-500:]}")
        seconds, megabytes = map(float, log[-1].split())
        return TimedProcess(seconds, megabytes, stdout, stderr)

    def triage(self, *arguments: object, env: Env | None = None) -> TimedProcess:
        return self.python("-m", "agent", "triage", *arguments, "--format", "json", env=env)

    def database(self, name: str, rows: Iterable[dict[str, object]]) -> tuple[dict[str, str], TimedProcess]:
        """Imports the rows. Returns the variable that names the database, and the import's time."""
        export, database = write_export(self.folder / "export.json", rows), self.folder / f"{name}.db"
        return {"TRIAGE_TICKETS_DB": str(database)}, self.python("-m", "servers", "import", export, "--db", database)

    @contextmanager
    def through(self, interface: str, sources: Env) -> Iterator[Env]:
        """The variables with which the agent reaches these sources through an interface."""
        if interface == "in-process":
            yield sources
        elif interface == "stdio":
            env = {**sources, "TRIAGE_CACHE_DIR": self._env["TRIAGE_CACHE_DIR"]}
            command = {"command": sys.executable, "env": env}
            yield self._config({role: {**command, "args": ["-m", "servers", role]} for role in ROLES})
        else:
            token = secrets.token_hex(16)
            env = {**self._env, **sources, "TRIAGE_SERVER_TOKENS": f"bench:read:{token}"}
            with serving(["servers", "all", "--http", "--port", "0"], env) as port:
                entry = {"type": "http", "headers": {"Authorization": f"Bearer {token}"}}
                yield self._config({role: {**entry, "url": f"http://127.0.0.1:{port}/{role}/mcp"} for role in ROLES})

    def _config(self, servers: Mapping[str, object]) -> Env:
        (config := self.folder / "mcp.json").write_text(json.dumps({"mcpServers": servers}))
        return {"TRIAGE_MCP_CONFIG": str(config)}
