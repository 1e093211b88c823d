"""Runs the agent's real command line inside the test's process."""

import io
import json
import os
from dataclasses import dataclass

from agent.cli.main import run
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

    @property
    def json(self):
        return json.loads(self.stdout)

    @property
    def problem(self):
        (problem,) = self.json["problems"]
        return problem["message"]


async def command(env, *argv, stdin=None, stderr=None):
    """With exactly this environment."""
    process = Process(env, stdin or io.BytesIO(), io.StringIO(), stderr or io.StringIO())
    status = await run([str(each) for each in argv], process)
    return Ran(status, process.stdout.getvalue(), process.stderr.getvalue())


async def agent(*argv, env=None, stdin=b""):
    """With the test's own environment, and `env` on top."""
    return await command({**os.environ, **(env or {})}, *argv, stdin=io.BytesIO(stdin))
