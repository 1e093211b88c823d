"""Arguments in, exit status out. Nothing heavy is imported until the arguments are known to be good."""

import gc
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from agent.cli.arguments import parse
from agent.process import Exit, Process
from servers.common.errors import ConfigError
from servers.common.usage import run_and_exit


def main() -> NoReturn:
    run_and_exit(_run_in_this_process)


def _run_in_this_process() -> int:
    process = Process(os.environ, sys.stdin.buffer, sys.stdout, sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that children are stopped too
    try:
        options = parse(None, process.stdin)
        with _importing():
            import asyncio

            from agent.cli.dispatch import command_module, dispatch

            command_module(options)
        status: int = asyncio.run(dispatch(options, process))
    except ConfigError as error:
        status = _refuse(error, process)
    gc.freeze()  # spares the interpreter a last collection on its way out
    return status


@contextmanager
def _importing() -> Iterator[None]:
    """Imports make most of a run's objects, and collecting among them finds nothing, now or later."""
    gc.disable()
    yield
    gc.freeze()
    gc.set_threshold(50_000)
    gc.enable()


async def run(argv: Sequence[str], process: Process) -> int:
    """Run a command inside this process, as tests and evals do."""
    from agent.cli.dispatch import dispatch

    try:
        return await dispatch(parse(argv, process.stdin), process)
    except ConfigError as error:
        return _refuse(error, process)


def _refuse(error: ConfigError, process: Process) -> Exit:
    from servers.common.text.clean import visible

    print(f"error: {visible(str(error))}", file=process.stderr)
    return Exit.USAGE
