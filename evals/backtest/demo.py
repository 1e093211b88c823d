"""The demo a few weeks on, with its tickets solved and its faults fixed. Other commands' demo stays as it is."""

from pathlib import Path

import yaml

from servers.demo.repository import CommitSpec
from servers.demo.spec import demo_spec
from servers.demo.ticket_data import TicketSpec
from servers.demo.world import World

ENDINGS = Path(__file__).with_name("demo.yaml")


def solved_demo(folder: Path) -> World:
    spec, later = demo_spec(), yaml.load(ENDINGS.read_bytes(), yaml.CSafeLoader)
    spec.commits += [CommitSpec(**commit) for commit in later["commits"]]
    spec.tickets = [
        TicketSpec(**{**dict(ticket), "status": "solved", **ending})
        if (ending := later["endings"].get(ticket.id))
        else ticket
        for ticket in spec.tickets
    ]
    world = World(folder)
    spec.build(world)
    return world
