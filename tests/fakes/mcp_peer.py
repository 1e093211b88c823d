"""A 2025-11-25 MCP server that fails as a script tells it to, as a real process: `mcp_peer.py FOLDER [PORT]`.

It uses the standard library alone, so it starts in milliseconds. Its script and its record of calls are files in
FOLDER, so they outlive a restart. The nth tool call does what the nth step of the script says; the last step repeats.
"""

import json
import os
import queue
import signal
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

TICKET = json.dumps({"id": 1, "subject": "Export fails", "status": "open"})


class Peer:
    """Scripts, starts and observes the server, from a test."""

    def __init__(self, folder):
        self.folder = folder
        self.process = None
        self.port = 0
        folder.mkdir()
        self.script("ok")

    def script(self, *steps, **settings):
        (self.folder / "script").write_text(json.dumps({"steps": steps or ["ok"], **settings}))

    def records(self, name):
        file = self.folder / name
        return [json.loads(line) for line in file.read_text().split("\n")[:-1]] if file.exists() else []

    def stdio(self, **fields):
        return {"command": sys.executable, "args": ["-S", __file__, str(self.folder)], **fields}

    def http(self, type="http", **fields):
        if not self.process:
            self.start()
        return {"type": type, "url": f"http://127.0.0.1:{self.port}/{type}", **fields}

    def start(self):
        command = [sys.executable, "-S", __file__, self.folder, str(self.port)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.port = int(self.process.stdout.readline())

    def stop(self):
        if self.process:
            self.process.kill()
            self.process.communicate()

    def running_pids(self):
        return [start["pid"] for start in self.records("starts") if _is_alive(start["pid"])]


def _is_alive(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    return True


def script():
    return json.loads((Path(sys.argv[1]) / "script").read_text())


def record(name, value):
    with (Path(sys.argv[1]) / name).open("a+") as file:
        print(json.dumps(value), file=file, flush=True)
        file.seek(0)
        return len(file.readlines())


def crash():
    print("Traceback (most recent call last):", file=sys.stderr)
    print(f"KeyError: 'boom' with {os.environ.get('API_TOKEN')}", file=sys.stderr, flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def hang():
    time.sleep(60)


def answer(message, headers=None):
    """Returns a line of text, the arguments of an HTTP error response, or None for a notification."""
    if "id" not in message:
        return None
    reply = {"error": {"code": -32601, "message": "Method not found"}}
    if message["method"] == "initialize":
        info = {"name": "peer", "version": "1"}
        reply = {"result": {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": info}}
    elif message["method"] == "tools/list":
        tools, page = script().get("tools", []), int(message.get("params", {}).get("cursor", 0))
        reply = {"result": {"tools": tools[page : page + 1]}}
        reply["result"] |= {"nextCursor": str(page + 1)} if tools[page + 1 :] else {}
    elif message["method"] == "tools/call":
        steps = script()["steps"]
        number = record("calls", {**message["params"], "headers": headers, "at": time.time()})
        match steps[min(number, len(steps)) - 1]:
            case "die":
                crash()
            case "hang":
                hang()
            case "outlive_stdin":
                sys.stdin.read()
                record("stdin_closed", True)
                hang()
            case "garbage":
                return "<html>not JSON"
            case int(status):
                return status, {}
            case [int(status), dict(body)]:
                return status, {"Content-Type": "application/json"}, json.dumps(body)
            case [int(status), wait]:
                return status, {"Retry-After": wait}
            case dict(result):
                reply = {"result": result}
            case text:
                reply = {"result": {"content": [{"type": "text", "text": TICKET if text == "ok" else text}]}}
    return json.dumps({"jsonrpc": "2.0", "id": message["id"], **reply})


class Handler(BaseHTTPRequestHandler):
    events = queue.SimpleQueue()

    def do_GET(self):
        if self.path != "/sse":
            return self.send(405)
        events = Handler.events = queue.SimpleQueue()
        self.send(200, {"Content-Type": "text/event-stream"}, "event: endpoint\ndata: /messages\n\n")
        while True:
            self.wfile.write(f"event: message\ndata: {events.get()}\n\n".encode())

    def do_POST(self):
        message = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = str(os.getpid())
        if script().get("token") and self.headers["Authorization"] != f"Bearer {script()['token']}":
            return self.send(401)
        if self.headers.get("Mcp-Session-Id", session) != session:
            return self.send(404)
        reply = answer(message, {name.lower(): value for name, value in self.headers.items()})
        if isinstance(reply, tuple):
            return self.send(*reply)
        if reply and self.path == "/http":
            return self.send(200, {"Content-Type": "application/json", "Mcp-Session-Id": session}, reply)
        if reply:
            Handler.events.put(reply)
        return self.send(202)

    def send(self, status, headers=None, body=""):
        self.send_response(status)
        for name, value in (headers or {}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())


def main():
    record("starts", {"pid": os.getpid(), "env": dict(os.environ)})
    if sys.argv[2:]:
        server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[2])), Handler)
        print(server.server_port, flush=True)
        server.serve_forever()
    match script().get("start"):
        case "die":
            crash()
        case "hang":
            hang()
        case "chat":
            print("Starting up...", flush=True)
    for line in sys.stdin:
        if reply := answer(json.loads(line)):
            print(reply, flush=True)


if __name__ == "__main__":
    main()
