"""`pin`: show and hash the tools of the extra servers."""

from argparse import Namespace

from agent.cli.setup import configs_from
from agent.connect.pins import pin
from agent.process import Exit, Process
from servers.common.errors import ConfigError


async def execute(options: Namespace, process: Process) -> Exit:
    if not (configs := configs_from(options, process)):
        raise ConfigError("pin needs a config. Pass --mcp-config FILE.")
    return await pin(configs, process)
