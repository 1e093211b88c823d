"""Indexes the tickets of an import. That is most of its work, so a large import shares it among processes."""

import multiprocessing
import os
import signal
import sqlite3
import threading
from collections import deque
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

from servers.common.errors import SourceError
from servers.zendesk.backends.sqlite import index
from servers.zendesk.backends.sqlite.layout import parsed_record
from servers.zendesk.thread.reading import read

BATCH_CHARACTERS = 1 << 19
TICKET_OVERHEAD = 100  # in characters, so that deletions fill a batch too
BATCHES_ALONE = 3  # a smaller import ends before a process could start
BATCHES_A_PROCESS = 3  # enough that none waits for work
TICKETS_A_STEP = 32  # a step's patterns stay in the processor's cache from one ticket to the next

Batch = dict[int, str | None]  # by id, each ticket's JSON, or None if it was deleted
IndexedBatch = dict[int, index.IndexRows | None]


class Indexer:
    """Applies changes in the order given, holding a bounded number of them."""

    def __init__(self, db: sqlite3.Connection, processes: int) -> None:
        self._db = db
        self._processes = processes
        self._pool: ProcessPoolExecutor | None = None
        self._batch: Batch = {}
        self._characters = 0
        self._waiting: deque[Future[IndexedBatch]] = deque()

    def update(self, ticket_id: int, record_json: str | None) -> None:
        self._batch[ticket_id] = record_json
        self._characters += len(record_json or "") + TICKET_OVERHEAD
        if self._characters < BATCH_CHARACTERS * (1 if self._pool else BATCHES_ALONE):
            return
        if self._processes and not self._pool:
            context = multiprocessing.get_context("spawn")  # a forked child must not inherit an open database
            self._pool = ProcessPoolExecutor(self._processes, context, initializer=_follow_parent)
        self._send(most_waiting=self._processes * BATCHES_A_PROCESS)

    def flush(self) -> None:
        self._send(most_waiting=0)

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)

    def _send(self, most_waiting: int) -> None:
        batch, self._batch, self._characters = self._batch, {}, 0
        if not self._pool:
            self._store(_indexed(batch))
            return
        try:
            self._waiting.append(self._pool.submit(_indexed, batch))
            while len(self._waiting) > most_waiting:
                self._store(self._waiting.popleft().result())
        except BrokenExecutor:
            advice = "Check that the machine has memory free, and import again."
            raise SourceError("unavailable", f"One of the import's processes was killed. {advice}") from None

    def _store(self, batch: IndexedBatch) -> None:
        index.store(self._db, [rows for rows in batch.values() if rows])
        for ticket_id, rows in batch.items():
            if not rows:
                index.remove(self._db, ticket_id)


def _indexed(batch: Batch) -> IndexedBatch:
    indexed: IndexedBatch = dict.fromkeys(batch)
    texts = [text for text in batch.values() if text]
    for start in range(0, len(texts), TICKETS_A_STEP):
        records = [parsed_record(text) for text in texts[start : start + TICKETS_A_STEP]]
        cleaned = [read(record) for record in records]
        indexed |= {each.record.ticket.id: index.rows_of_cleaned(each) for each in cleaned}
    return indexed


def _follow_parent() -> None:
    """Leaves Ctrl-C to the parent, and ends this process when the parent ends, even by SIGKILL."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()
