"""`python -m agent watch` as a real process, and a PostgreSQL server for it."""

import base64
import hmac
import json
import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import httpx2

SECRET = "made-up-signing-secret"
WAIT_SECONDS = 90
# The product's own pauses, shortened. Nothing else differs from `python -m agent`.
IMPATIENT = """
import agent.cli.main, agent.watch.queue as queue, agent.watch.watcher as watcher, agent.watch.worker as worker
import servers.common.retry as retry
worker.RETRY_SECONDS, worker.OUTAGE_RETRY_SECONDS, worker.PROBE_KEPT_SECONDS = (0.1,) * 3, 0.1, 0
watcher.HEARTBEAT_SECONDS, queue.DEAD_AFTER_SECONDS, retry.TRIES = 0.3, 3, 1
agent.cli.main.main()
"""


def until(condition, seconds=WAIT_SECONDS):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def signed(body, secret=SECRET):
    timestamp = "2027-01-04T10:00:00Z"
    signature = base64.b64encode(hmac.digest(secret.encode(), timestamp.encode() + body, "sha256")).decode()
    return {"X-Zendesk-Webhook-Signature": signature, "X-Zendesk-Webhook-Signature-Timestamp": timestamp}


class WatchProcess:
    def __init__(self, env, *arguments, impatient=True):
        start = ["-c", IMPATIENT] if impatient else ["-m", "agent"]
        command = [sys.executable, *start, "watch", "--format=json", "--listen=127.0.0.1:0", *map(str, arguments)]
        inherited = {name: os.environ[name] for name in ("PATH", "TRIAGE_CACHE_DIR") if name in os.environ}
        env = inherited | {"ZENDESK_WEBHOOK_SECRET": SECRET} | env
        self.process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        self.reports, self.logs = [], []
        self.http = httpx2.Client(trust_env=False, timeout=WAIT_SECONDS)
        self._readers = [
            threading.Thread(target=lambda stream=stream, lines=lines: lines.extend(map(_parsed, stream)))
            for stream, lines in ((self.process.stdout, self.reports), (self.process.stderr, self.logs))
        ]
        for reader in self._readers:
            reader.start()

    def __enter__(self):
        try:
            until(lambda: self.logged("watching") or self.process.poll() is not None)
            assert self.logged("watching"), self.logs
        except BaseException:
            self.__exit__()
            raise
        self.url = re.search(r"http://\S+", self.logged("watching")[0]["message"])[0]
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.wait()
        self.http.close()

    def wait(self):
        status = self.process.wait(WAIT_SECONDS)
        for reader in self._readers:
            reader.join()
        self.process.stdout.close()
        self.process.stderr.close()
        return status

    @property
    def triaged(self):
        return [int(report["ticket"]["id"]) for report in self.reports]

    def logged(self, event):
        return [line for line in self.logs if line.get("event") == event]

    def send_webhook(self, ticket_id):
        body = json.dumps({"ticket_id": str(ticket_id)}).encode()
        self.http.post(f"{self.url}/webhook", content=body, headers=signed(body)).raise_for_status()

    def health(self):
        response = self.http.get(f"{self.url}/healthz")
        assert response.headers["connection"] == "close"
        return response.json()

    def wait_until_idle(self):
        time.sleep(0.5)  # /healthz keeps its answer this long
        until(lambda: self.health()["depth"] == 0)


def _parsed(line):
    try:
        return json.loads(line)
    except ValueError:
        return {"unparsed": line}


def postgres_programs():
    """The folder that holds initdb, or None."""
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"), reverse=True)]
    return next((Path(each).resolve().parent for each in found if each), None)


@contextmanager
def postgres():
    """Yields the URL of a new server on loopback."""
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    with tempfile.TemporaryDirectory() as folder, socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
        free.close()
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [postgres_programs() / program, "-D", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=triage", "--auth=trust", "--no-sync", "--encoding=UTF8", "--locale=C")
        run("pg_ctl", "start", "-w", "-l", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder} -F")
        try:
            yield f"postgresql://triage@127.0.0.1:{port}/postgres"
        finally:
            run("pg_ctl", "stop", "-m", "immediate")
