"""Starts the log and hands over to the command, which is imported only now."""

import logging
import secrets
from argparse import Namespace
from importlib import import_module
from types import ModuleType

import structlog

from agent.process import Exit, Process
from servers.common.logs import logging_to


async def dispatch(options: Namespace, process: Process) -> Exit:
    # On a terminal the report and the progress bar already say what an info line would.
    level = logging.DEBUG if options.verbose else logging.WARNING if process.stderr.isatty() else logging.INFO
    with logging_to(process.stderr, level), structlog.contextvars.bound_contextvars(run=secrets.token_hex(4)):
        try:
            status: Exit = await command_module(options).execute(options, process)
        except BaseExceptionGroup as group:
            raise _only_error(group) from None
    return status


def command_module(options: Namespace) -> ModuleType:
    return import_module(f"agent.cli.{options.command}")


def _only_error(error: BaseException) -> BaseException:
    """Unwrap an error from the exception groups that our task groups and the MCP client's put round it."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error
