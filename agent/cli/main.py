"""Arguments in, exit status out. Nothing heavy is imported until the arguments are known to be good."""

import gc
import os
import signal
import sys
from collections.abc import Sequence
from typing import NoReturn

from agent.cli.arguments import parse
from agent.process import Exit, Process
from servers.common.errors import ConfigError


def main() -> NoReturn:
    process = Process(os.environ, sys.stdin.buffer, sys.stdout, sys.stderr)
    sys.stdout.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    gc.set_threshold(50_000)  # imports make most objects, and collecting among them finds nothing
    signal.signal(signal.SIGTERM, lambda *_: signal.raise_signal(signal.SIGINT))  # so that children are stopped too
    try:
        options = parse(None, process.stdin)
        import asyncio

        from agent.cli.dispatch import dispatch

        status: int = asyncio.run(dispatch(options, process))
    except ConfigError as error:
        status = _refuse(error, process)
    except KeyboardInterrupt:
        status = 128 + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or the last flush would fail again
        status = 141
    gc.freeze()  # spares the interpreter a last collection on its way out
    sys.exit(status)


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
