"""Calls a second that one HTTP replica holds on loopback, beside the bare SDK serving an empty tool."""

import argparse
import json
import os
import secrets
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

PROTOCOL = "2026-07-28"
META = {"io.modelcontextprotocol/protocolVersion": PROTOCOL, "io.modelcontextprotocol/clientCapabilities": {}}


@dataclass(frozen=True)
class ToolRequest:
    server: str
    tool: str
    body: bytes


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="python -m evals bench load", description=__doc__)
    parser.add_argument("--callers", type=int, default=32, choices=range(1, 257), metavar="N")
    parser.add_argument("--seconds", type=int, default=10, choices=range(1, 301), metavar="S", help="for each row")
    options = parser.parse_args(argv)

    token = secrets.token_hex(32)
    with tempfile.TemporaryDirectory() as folder:
        env = {name: value for name, value in os.environ.items() if not name.startswith("TRIAGE_")}
        env |= {
            "TRIAGE_CACHE_DIR": folder,
            "TRIAGE_AUDIT_LOG": str(Path(folder, "audit.jsonl")),
            "TRIAGE_SERVER_TOKENS": f"load:read:{token}",
            "TRIAGE_RATE_LIMIT": "1000000/second",
        }
        mix = _calls_of_a_batch(env)
        reads = [request for request in mix if request.tool == "get_ticket"]
        with (
            serving(["evals.bench._bare_server"], env) as bare,
            serving(["servers", "all", "--demo", "--http", "--port", "0"], env) as ours,
        ):
            print(f"| {options.callers} callers | Calls a second | Median ms | 99th percentile ms | Failed |")
            print("|---|--:|--:|--:|--:|")
            rows = [
                ("Bare SDK, an empty tool, no token or audit", bare, reads),
                ("One replica, `get_ticket`", ours, reads),
                (f"One replica, the {len(mix)} calls of triaging the demo", ours, mix),
            ]
            failures = [_measure(*row, token, options.callers, options.seconds) for row in rows]
    return 1 if any(failures) else 0


def _calls_of_a_batch(env: Mapping[str, str]) -> list[ToolRequest]:
    command = [sys.executable, "-m", "agent", "triage", "--demo", "--query", "status<closed", "--verbose"]
    log = subprocess.run(command, env=env, capture_output=True, text=True, check=True, timeout=120).stderr
    events = (json.loads(line) for line in log.splitlines() if line.startswith("{"))
    calls = [event for event in events if event["event"] == "tool_call" and event["outcome"] == "ok"]
    requests = []
    for call in calls:
        params = {"name": call["tool"], "arguments": json.loads(call["arguments"]), "_meta": META}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
        requests.append(ToolRequest(call["server"], call["tool"], body.encode()))
    return requests


@contextmanager
def serving(arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[int]:
    command = [sys.executable, "-m", *arguments]
    with (
        ThreadPoolExecutor(1) as drain,
        subprocess.Popen(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT) as server,
    ):
        assert server.stdout
        try:
            port = json.loads(next(line for line in server.stdout if b'"listening"' in line))["port"]
            drain.submit(server.stdout.read)
            yield port
        finally:
            server.terminate()


def _measure(label: str, port: int, requests: Sequence[ToolRequest], token: str, callers: int, seconds: int) -> int:
    """Print a row, and return how many calls failed. A plain client keeps the cost of calling out of the figure."""

    def send(connection: HTTPConnection, request: ToolRequest) -> tuple[float, bool]:
        headers = {
            "authorization": f"Bearer {token}",
            "content-type": "application/json",
            "accept": "application/json, text/event-stream",
            "mcp-protocol-version": PROTOCOL,
            "mcp-method": "tools/call",
            "mcp-name": request.tool,
        }
        began = time.perf_counter()
        connection.request("POST", f"/{request.server}/mcp", request.body, headers)
        answered = b'"isError":false' in connection.getresponse().read()
        return time.perf_counter() - began, answered

    def caller(number: int) -> list[tuple[float, bool]]:
        calls: list[tuple[float, bool]] = []
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            while time.perf_counter() < start + seconds:
                calls.append(
                    send(connection, requests[(number * len(requests) // callers + len(calls)) % len(requests)])
                )
        return calls

    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as warming:
        for request in requests:
            send(warming, request)
    start = time.perf_counter()
    with ThreadPoolExecutor(callers) as pool:
        calls = [call for made in pool.map(caller, range(callers)) for call in made]
    elapsed = time.perf_counter() - start
    failed = sum(not answered for _, answered in calls)
    percentiles = statistics.quantiles([took * 1000 for took, _ in calls], n=100)
    rate = (len(calls) - failed) / elapsed
    print(f"| {label} | {rate:,.0f} | {percentiles[49]:.0f} | {percentiles[98]:.0f} | {failed} |", flush=True)
    return failed
