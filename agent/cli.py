"""Arguments in, exit status out. Nothing heavy is imported until the arguments are known to be good."""

import gc
import os
import signal
import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn

from agent.arguments import parser
from agent.process import Exit, Process
from servers.errors import ConfigError


def main() -> NoReturn:
    process = Process(os.environ, sys.stdin.buffer, sys.stdout, sys.stderr)
    options = parser().parse_args()
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make most objects, and collecting among them finds nothing
    try:
        import asyncio

        signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that children are stopped
        status: int = asyncio.run(_execute(options, process))
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
        status = 141
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(status)


async def run(argv: Sequence[str], process: Process) -> int:
    """Run a command inside this process, as tests and evals do."""
    from contextlib import redirect_stderr, redirect_stdout

    try:
        with redirect_stdout(process.stdout), redirect_stderr(process.stderr):
            options = parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    return await _execute(options, process)


async def _execute(options: Namespace, process: Process) -> Exit:
    from agent.commands.dispatch import dispatch
    from servers.text.clean import visible

    try:
        return await dispatch(options, process)
    except ConfigError as error:
        process.stderr.write(f"error: {visible(str(error))}\n")
        return Exit.USAGE
