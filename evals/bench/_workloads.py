"""What the speed benchmark times at any size. Each gives its processes by name; the name ends with what is counted."""

from collections.abc import Callable

from evals.bench import _generated as generated
from evals.bench._processes import Installation, TimedProcess
from servers.demo.ticket_data import GROUPS
from servers.demo.world import DATA

Timings = dict[str, TimedProcess]
Workload = Callable[[Installation, int], Timings]


def thread(product: Installation, size: int) -> Timings:
    env, _ = product.database(f"thread{size}", [generated.ticket(1, size)])
    return {"One ticket: comments": product.triage(1, env=env | product.code)}


def mail(product: Installation, size: int) -> Timings:
    (file := product.folder / "ticket.eml").write_bytes(generated.mail(size))
    return {"One .eml file: quoted replies": product.triage(file, env=product.code)}


def bundle(product: Installation, size: int) -> Timings:
    env, _ = product.database(f"bundle{size}", [generated.ticket_with_bundle(size)])
    return {"One ticket: MB of logs": product.triage(1, env=env | product.code)}


def repository(product: Installation, size: int) -> Timings:
    env, _ = product.database(f"repository{size}", map(generated.ticket, (1, 2)))
    env["TRIAGE_REPOS"] = str(generated.repository(product.folder / f"code{size}.git", size / generated.FILES))
    return {
        "First ticket, no index: source files": product.triage(1, env=env),
        "Another ticket: source files": product.triage(2, env=env),
    }


def database(product: Installation, size: int) -> Timings:
    """The older half is solved, so that routing learns from it."""
    rows = (generated.ticket(number, solved=number <= size // 2) for number in range(1, size + 1))
    env, imported = product.database(f"tickets{size}", rows)
    return {"Import: tickets": imported, "One ticket: tickets stored": product.triage(size, env=env | product.code)}


def batch(product: Installation, size: int) -> Timings:
    env, _ = product.database(f"batch{size}", map(generated.ticket, range(1, size + 1)))
    return {"A batch: tickets": product.triage(*range(1, size + 1), env=env | product.code_and_sentry)}


def incident(product: Installation, size: int) -> Timings:
    reports = (generated.report_of_one_fault(number) for number in range(1, size + 1))
    groups = [{"id": number, "name": name} for number, name in enumerate(GROUPS, 1)]
    env, _ = product.database(f"incident{size}", [{"groups": groups, "tickets": []}, *reports])
    arguments = (*range(1, size + 1), "--apply", "--team", DATA / "team.toml")
    return {"An incident, with `--apply`: tickets": product.triage(*arguments, env=env | product.code_and_sentry)}


def watch(product: Installation, size: int) -> Timings:
    """A first start, and then one that catches up on the tickets that came meanwhile."""
    env, _ = product.database(f"watch{size}", [generated.ticket(1)])
    env |= product.code_and_sentry | {"TRIAGE_QUEUE_URL": f"sqlite:///{product.folder}/queue{size}.db"}
    command = ("-m", "agent", "watch", "--query", "status<solved", "--apply", "--format", "json")
    product.python(*command, env=env, stop_after=("watching", 1))
    product.database(f"watch{size}", map(generated.ticket, range(2, size + 2)))
    return {"`watch --apply`: tickets waiting": product.python(*command, env=env, stop_after=("triaged", size))}


def backtest(product: Installation, size: int) -> Timings:
    env, _ = product.database(f"backtest{size}", (generated.ticket(each, solved=True) for each in range(1, size + 1)))
    command = ("-m", "evals", "backtest", "--query", "status:solved", "--limit", size)
    return {"`backtest`: tickets": product.python(*command, "--out", product.folder / "out", env=env | product.code)}
