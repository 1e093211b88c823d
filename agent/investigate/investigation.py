"""The servers as one ticket's investigation sees them: a failed call is recorded, and the work goes on."""

from dataclasses import dataclass

from agent.connect.failure import CallFailed
from agent.connect.servers import Servers
from agent.investigate.evidence import Evidence
from agent.report.schema import Problem
from servers.common.schema import Call, R


@dataclass(frozen=True)
class Investigation:
    servers: Servers
    evidence: Evidence

    async def call(self, call: Call[R]) -> R | None:
        self.evidence.tool_calls += 1
        try:
            return await self.servers.call(call)
        except CallFailed as failure:
            self.record(failure)
            return None

    def record(self, failure: CallFailed) -> None:
        problem = Problem(server=failure.server, message=str(failure))
        if problem not in self.evidence.problems:
            self.evidence.problems.append(problem)
