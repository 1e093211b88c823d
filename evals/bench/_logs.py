"""Made-up logs of any size, the same on every run, with a known number of errors in them."""

import json
import random
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

_ROUTES = ("/v2/invoices", "/v2/invoices/export", "/v2/customers", "/healthz", "/v2/payments/refund")
_CHATTER = (
    "GET {route} 200 in {n}ms request_id={id}",
    "cache miss for invoice {n}, loading it from the replica at 10.0.{octet}.7:5432",
    "job {id} finished: {n} rows written, errors=0",
    "worker {octet} took batch {n} from the queue billing.default",
    "rendered template invoices/show.html in {n}ms for account {n}",
)
_FAULTS = (
    "could not reach the tax service after {n}ms",
    "payment {id} was declined by the gateway",
    "deadlock on table invoices, retry {octet}",
)
PYTHON_TRACE = """Traceback (most recent call last):
  File "/app/billing/views.py", line 88, in export
    return render(rows)
  File "/app/billing/money.py", line 12, in to_minor
    places = MINOR_UNITS[currency]
KeyError: 'JPY'"""
JAVA_TRACE = "java.lang.IllegalStateException: the session is closed" + "".join(
    f"\n\tat com.example.billing.Step{step}.run(Step{step}.java:{step + 20})" for step in range(30)
)


@dataclass(frozen=True)
class LogStyle:
    errors: float  # the share of entries
    personal: float = 0.0  # the share of the others that name an email and a public address
    trace: str = ""  # under every fourth error
    as_json: bool = False


def entries(style: LogStyle, size: int) -> Iterator[tuple[str, bool]]:
    """Each entry with its line end, and whether it is an error, until there are about `size` characters."""
    chance = random.Random(size)
    written = count = errors = 0
    while written < size:
        count += 1
        is_error = chance.random() < style.errors
        errors += is_error
        fields = {"n": chance.randrange(9999), "octet": chance.randrange(255), "id": f"{chance.getrandbits(64):016x}"}
        message = chance.choice(_FAULTS if is_error else _CHATTER).format(route=chance.choice(_ROUTES), **fields)
        if not is_error and chance.random() < style.personal:
            message += " for user{n}@customer.example from 203.0.113.{octet}".format(**fields)
        when = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1_796_000_000 + count // 50))
        level, trace = "ERROR" if is_error else "INFO", style.trace if is_error and errors % 4 == 1 else ""
        if style.as_json:
            record = {"time": when, "level": level.lower(), "logger": "billing", "version": "4.18.0", "msg": message}
            entry = json.dumps(record | ({"stack": trace} if trace else {})) + "\n"
        else:
            entry = f"{when} {level} [pool-{count % 8}] billing.api: {message}\n" + (trace and f"{trace}\n")
        written += len(entry)
        yield entry, is_error


def log(style: LogStyle, size: int) -> str:
    return "".join(entry for entry, _ in entries(style, size))


def megabytes_a_second(work: Callable[[], object], size: int, rounds: int = 3) -> float:
    """By processor time, in the best round."""
    seconds = []
    for _ in range(rounds):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return size / 1e6 / max(min(seconds), 1e-9)
