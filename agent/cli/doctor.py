"""`doctor`: reaches each source for real, and says for each that it works or what to fix."""

import asyncio
from argparse import Namespace
from collections.abc import Mapping
from typing import NamedTuple

from agent.cli.setup import configs_from, model_from, settings_from, team_from
from agent.connect.failure import CallFailed
from agent.connect.servers import connect
from agent.process import Exit, Process
from servers.common.errors import ConfigError
from servers.common.schema import ROLES, Role
from servers.common.text.clean import visible
from servers.common.ticket_fields import groups_advice, is_group

_HOW_TO_TURN_ON = {
    "zendesk": "Set ZENDESK_SUBDOMAIN, ZENDESK_CLIENT_ID and ZENDESK_CLIENT_SECRET, or TRIAGE_TICKETS_DB.",
    "git": "Pass --repo PATH, or set TRIAGE_REPOS.",
    "sentry": "Set SENTRY_URL, SENTRY_ORG and SENTRY_AUTH_TOKEN, or TRIAGE_SENTRY_STUB.",
}


class SourceCheck(NamedTuple):
    name: str
    state: str
    detail: str
    status: Exit = Exit.OK
    groups: Mapping[int, str] = {}


async def execute(options: Namespace, process: Process) -> Exit:
    checks = [*(_check_role(role, options, process) for role in ROLES), _check_model(options, process)]
    results = await asyncio.gather(*checks)
    groups = next((each.groups for each in results if each.groups), {})
    results += [*_check_team(options, process, groups), *await _check_extras(options, process)]
    width = max(len(each.name) for each in results)
    for each in results:
        print(visible(f"{each.name:<{width}}  {each.state:<6}  {each.detail}"), file=process.stdout)
    return Exit.worst([each.status for each in results])


async def _check_role(role: Role, options: Namespace, process: Process) -> SourceCheck:
    try:
        async with connect(settings_from(options, process), configs_from(options, process), roles=[role]) as servers:
            if not servers.has(role):
                return SourceCheck(role, "off", _HOW_TO_TURN_ON[role])
            try:
                status = await servers.connections[role].status()
                return SourceCheck(role, "ok", status.detail, groups=status.groups)
            except CallFailed as failure:
                return SourceCheck(role, "FAILED", str(failure), Exit.FAILED if role == "zendesk" else Exit.PARTIAL)
    except ConfigError as error:
        return SourceCheck(role, "FAILED", str(error), Exit.USAGE)


async def _check_model(options: Namespace, process: Process) -> SourceCheck:
    try:
        async with model_from(options, process) as model:
            if model is None:
                return SourceCheck("model", "off", "Rules alone will judge. Pass --model, or set TRIAGE_MODEL.")
            return SourceCheck("model", "ok", await model.check())
    except ConfigError as error:
        return SourceCheck("model", "FAILED", str(error), Exit.USAGE)
    except CallFailed as failure:
        return SourceCheck("model", "FAILED", str(failure), Exit.PARTIAL)


def _check_team(options: Namespace, process: Process, groups: Mapping[int, str]) -> list[SourceCheck]:
    try:
        team = team_from(options, process)
    except ConfigError as error:
        return [SourceCheck("team", "FAILED", str(error), Exit.USAGE)]
    if not team:
        return []
    named = dict.fromkeys([*team.intake_groups, *(rule.group for rule in team.rules if rule.group)])
    unknown = [each for each in named if not any(is_group(each, *group) for group in groups.items())]
    if unknown and groups:
        detail = f"There is no group {' or '.join(map(repr, unknown))}. {groups_advice(groups)}"
        return [SourceCheck("team", "FAILED", detail, Exit.USAGE)]
    unchecked = " Its groups were not checked, as the ticket source lists none." if unknown else ""
    return [SourceCheck("team", "ok", f"{len(team.rules)} {'rule' if len(team.rules) == 1 else 'rules'}.{unchecked}")]


async def _check_extras(options: Namespace, process: Process) -> list[SourceCheck]:
    try:
        async with connect(settings_from(options, process), configs_from(options, process), roles=()) as servers:
            tools, failures = await servers.extras.tools(), await servers.extras.failures()
    except ConfigError as error:
        return [SourceCheck("config", "FAILED", str(error), Exit.USAGE)]
    pinned: dict[str, list[str]] = {}
    for tool in tools:
        pinned.setdefault(tool.server, []).append(tool.name)
    working = [SourceCheck(server, "ok", f"Pinned: {', '.join(names)}.") for server, names in pinned.items()]
    return working + [SourceCheck(each.server, "FAILED", str(each), Exit.PARTIAL) for each in failures]
