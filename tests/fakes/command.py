"""Runs the agent's real command line inside the test's process."""

import io
import json
import os
from dataclasses import dataclass

from agent.cli import run
from agent.process import Process


@dataclass
class Ran:
    status: int
    stdout: str
    stderr: str

    @property
    def reports(self):
        return [json.loads(line) for line in self.stdout.splitlines()]

    @property
    def report(self):
        [report] = self.reports
        return report

    @property
    def logs(self):
        return [json.loads(line) for line in self.stderr.splitlines()]


async def agent(*argv, env=None, stdin=b""):
    process = Process({**os.environ, **(env or {})}, io.BytesIO(stdin), io.StringIO(), io.StringIO())
    status = await run([str(each) for each in argv], process)
    return Ran(status, process.stdout.getvalue(), process.stderr.getvalue())
