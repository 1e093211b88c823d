"""The solved tickets read from an account so far, and their cache file. It holds hashes of redacted words, no text."""

import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Self
from urllib.parse import quote
from zipfile import BadZipFile

import numpy as np

from servers.zendesk.precedent.features import VERSION, SolvedTicket
from servers.zendesk.precedent.router import MOST_TICKETS
from servers.zendesk.records import TicketRecord

KEPT_SECONDS = 30 * 86_400  # a search does not list deleted or reopened tickets, so the file is made anew this often


@dataclass
class SolvedHistory:
    tickets: dict[int, SolvedTicket] = field(default_factory=dict)
    read_from: str = ""  # when the oldest ticket read was created
    read_to: str = ""  # the latest update among those read
    lacks_older: bool = True
    begun: float = field(default_factory=time.time)

    def add(self, solved: Iterable[SolvedTicket], listed: Sequence[TicketRecord], *, are_oldest: bool) -> None:
        """`solved` are those of the `listed` tickets that can be learnt from."""
        self.tickets.update((ticket.id, ticket) for ticket in solved)
        self.tickets = dict(sorted(self.tickets.items())[-MOST_TICKETS:])
        self.read_to = max([self.read_to, *_stamps(each.ticket.updated_at for each in listed)])
        if are_oldest:
            self.read_from = min(_stamps(each.ticket.created_at for each in listed), default=self.read_from)

    @classmethod
    def load(cls, path: Path | None) -> Self:
        """Empty if the file is missing, damaged or old."""
        with suppress(OSError, EOFError, ValueError, KeyError, BadZipFile):
            if path:
                with path.open("rb") as file:
                    saved = dict(np.load(file))
                columns = (saved["ids"].tolist(), saved["groups"].tolist(), np.split(saved["features"], saved["ends"]))
                tickets = {each[0]: SolvedTicket(*each) for each in zip(*columns, strict=False)}
                if time.time() - saved["begun"] < KEPT_SECONDS:
                    read_from, read_to = saved["span"].tolist()
                    return cls(tickets, read_from, read_to, bool(saved["lacks_older"]), float(saved["begun"]))
        return cls()

    def save(self, path: Path | None) -> None:
        """A cache that cannot be written only costs the next run some requests."""
        if not path:
            return
        ids, groups, features = zip(*self.tickets.values(), strict=True)
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                np.savez(
                    written := Path(folder, path.name),
                    ids=ids,
                    groups=groups,
                    features=np.concatenate(features),
                    ends=np.cumsum([len(each) for each in features]),
                    span=[self.read_from, self.read_to],
                    lacks_older=self.lacks_older,
                    begun=self.begun,
                )
                written.replace(path)


def history_file(cache_dir: Path, host: str) -> Path:
    return cache_dir / "routing" / f"{quote(host, safe='')}-{VERSION}.npz"


def _stamps(times: Iterable[datetime | None]) -> list[str]:
    """As Zendesk's search takes them. They sort as text."""
    return [f"{each:%Y-%m-%dT%H:%M:%SZ}" for each in times if each]
