"""Long runs of `watch` against the loopback Zendesk: python -m tests.agent.watch.soak NAME. Memory is read on Linux."""

import json
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from tests.fakes.quota import FixedWindow
from tests.fakes.watching import WatchProcess, postgres, until
from tests.fakes.zendesk import FakeZendesk

WRITTEN = Path(__file__).parents[3] / "evals/fit/tickets/model_written"
TEXTS = [json.loads(line) for file in sorted(WRITTEN.glob("*.jsonl")) for line in file.read_text().split("\n") if line]
chance = random.Random(1)


@contextmanager
def account():
    """Its rate limits are lifted, or they alone would set the pace."""
    with FakeZendesk().serving() as zendesk, tempfile.TemporaryDirectory() as folder:
        zendesk.real_time = True
        zendesk.quota, zendesk.update_quota = FixedWindow(10**9, 60), FixedWindow(10**9, 60)
        yield zendesk, zendesk.env | {"TRIAGE_QUEUE_URL": f"sqlite:///{folder}/queue.db", "TRIAGE_CACHE_DIR": folder}


def started(env):
    return WatchProcess(env, "--query=status:open", "--apply", impatient=False)


def arrive(zendesk, ticket_id):
    text = chance.choice(TEXTS)
    zendesk.add_ticket(ticket_id, text["subject"], text["body"], organization_id=chance.randrange(500))


def settle(zendesk, workers):
    """Prints how many tickets have each number of notes, once all have one and the queue is empty."""
    began = time.monotonic()
    until(lambda: all(zendesk.notes(each) for each in list(zendesk.tickets)), seconds=1800)
    print(f"The last note came after {time.monotonic() - began:.0f} s.")
    until(lambda: workers[-1].health()["depth"] == 0, seconds=1800)
    print("Tickets by their number of notes:", dict(Counter(len(zendesk.notes(each)) for each in zendesk.tickets)))
    print("Set aside:", workers[-1].health()["set_aside"])


def latency():
    with account() as (zendesk, env), started(env) as watch:
        seconds = []
        for ticket_id in range(1, 101):
            arrive(zendesk, ticket_id)
            began = time.monotonic()
            watch.send_webhook(ticket_id)
            until(lambda ticket_id=ticket_id: zendesk.notes(ticket_id))
            seconds.append(time.monotonic() - began)
            time.sleep(chance.random() / 2)
        percentiles = statistics.quantiles(seconds, n=100)
        print(f"Webhook to note: median {percentiles[49]:.2f} s, 95th percentile {percentiles[94]:.2f} s.")


def send_unreliably(zendesk, workers, tickets):
    """Five tickets a second. A fifth of the webhooks are lost, a fifth come three times, and all are shuffled."""
    for first in range(1, tickets, 10):
        webhooks = []
        for ticket_id in range(first, first + 10):
            arrive(zendesk, ticket_id)
            webhooks += [ticket_id] * chance.choice((0, 1, 1, 1, 3))
        for ticket_id in chance.sample(webhooks, len(webhooks)):
            with suppress(httpx2.HTTPError, RuntimeError):  # its worker has been killed
                chance.choice(workers).send_webhook(ticket_id)
        time.sleep(2)


def crashes():
    with account() as (zendesk, env):
        workers = [started(env).__enter__()]
        sender = threading.Thread(target=send_unreliably, args=(zendesk, workers, 1000))
        sender.start()
        for kill in range(10):
            if kill == 3:
                zendesk.fail("", 503, times=10**9)
                threading.Timer(120, zendesk.faults.clear).start()
            time.sleep(chance.uniform(10, 30))
            workers[0].__exit__()
            workers[0] = started(env).__enter__()
        sender.join()
        try:
            settle(zendesk, workers)
        finally:
            workers[0].__exit__()


def failover():
    with account() as (zendesk, env), postgres() as url:
        env |= {"TRIAGE_QUEUE_URL": url}
        with started(env) as first, started(env) as second:

            def kill_while_busy():
                zendesk.delay = 2
                time.sleep(5)
                first.process.kill()
                zendesk.delay = 0

            killer = threading.Timer(150, kill_while_busy)
            killer.start()
            send_unreliably(zendesk, [first, second], 1000)
            killer.join()
            settle(zendesk, [first, second])
            print("Reports by each worker:", len(first.reports), len(second.reports), second.logged("jobs_recovered"))


def memory():
    with account() as (zendesk, env), started(env) as watch:
        for ticket_id in range(1, 10_001):
            arrive(zendesk, ticket_id)
            watch.send_webhook(ticket_id)
            until(lambda ticket_id=ticket_id: len(watch.reports) > ticket_id - 16)
            zendesk.tickets.pop(ticket_id - 200, None)  # the fake's search reads every ticket
            zendesk.requests.clear()
            if ticket_id % 1000 == 0:
                status = Path(f"/proc/{watch.process.pid}/status").read_text()
                print(f"After {ticket_id:,}: {int(status.partition('VmRSS:')[2].split()[0]) >> 10} MB", flush=True)


if __name__ == "__main__":
    {each.__name__: each for each in (latency, crashes, failover, memory)}[sys.argv[1]]()
