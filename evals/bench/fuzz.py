"""Crashes, hangs and superlinear cost in everything that parses a customer's bytes."""

import multiprocessing
import resource
import signal
import sys
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from multiprocessing.connection import Connection
from pathlib import Path
from random import Random
from typing import NamedTuple

from evals.bench._fuzz_targets import TARGETS, FuzzTarget
from evals.bench._mutations import Growth, growth, mutated
from servers.common.errors import SourceError
from servers.common.usage import UsageParser, positive

GROWN_SHARE = 0.15
SIZES = (2_000, 8_000, 32_000, 128_000, 512_000)  # bytes of repeated fragments
SUSPICIOUS_RATIO = 6  # of the times at two neighbouring sizes: 4 is linear, and 16 quadratic
SUPERLINEAR_RATIO = 10
NOISE_SECONDS = 0.002
TELLING_SECONDS = 0.4  # a ratio of shorter times proves nothing


class FuzzCaps(NamedTuple):
    seconds: float = 10  # of CPU, for one input
    megabytes: int = 1000  # of address space, for the child process


class FuzzFinding(NamedTuple):
    number: int  # with the seed, this gives the input again
    what: str
    content: bytes


@dataclass
class FuzzRun:
    inputs: int = 0
    seconds: float = 0
    findings: dict[str, FuzzFinding] = field(default_factory=dict)  # the first of each kind


def main(argv: list[str]) -> int:
    parser = UsageParser(prog="python -m evals bench fuzz", description=__doc__)
    add = parser.add_argument
    add("--only", action="append", choices=TARGETS, help="a target to run; repeatable (default: all)")
    add("--seconds", type=positive, default=300, help="of CPU time for each target (default 300)")
    add("--seed", type=int, default=0)
    add("--samples", type=Path, metavar="DIR", help="more inputs to start from, in a folder named after each target")
    add("--out", type=Path, metavar="DIR", help="where to save the input of each finding")
    options = parser.parse_args(argv)

    failed = False
    print(f"{'Target':<12}{'Inputs':>10}{'CPU seconds':>13}{'Findings':>10}")
    for name in options.only or TARGETS:
        own = [path.read_bytes() for path in sorted(options.samples.glob(f"{name}/*"))] if options.samples else []
        target = replace(TARGETS[name], samples=[*TARGETS[name].samples, *own])
        run = fuzz(target, options.seed, FuzzCaps(), seconds=options.seconds)
        print(f"{name:<12}{run.inputs:>10,}{run.seconds:>13.0f}{len(run.findings):>10}", flush=True)
        for finding in run.findings.values():
            failed = True
            print(f"  input {finding.number}, {len(finding.content):,} bytes: {finding.what}", flush=True)
            if options.out:
                options.out.mkdir(parents=True, exist_ok=True)
                (options.out / f"{name}-{options.seed}-{finding.number}").write_bytes(finding.content)
    return int(failed)


def fuzz(target: FuzzTarget, seed: int, caps: FuzzCaps, *, seconds: float = 1e9, inputs: int = sys.maxsize) -> FuzzRun:
    """Runs inputs in a child process until either count is reached. A child that dies is a finding, and is replaced."""
    run = FuzzRun()
    context = multiprocessing.get_context("spawn")
    while run.inputs < inputs and run.seconds < seconds:
        reader, writer = context.Pipe(duplex=False)
        work = _FuzzWorker(target, seed, caps, writer)
        child = context.Process(target=work.run, args=(range(run.inputs, inputs), seconds - run.seconds), daemon=True)
        before = _cpu_seconds(resource.RUSAGE_CHILDREN)
        child.start()
        writer.close()
        latest = _collect(reader, run)
        child.join()
        run.seconds += _cpu_seconds(resource.RUSAGE_CHILDREN) - before
        if latest is None:
            raise ChildProcessError("The fuzzer's child process ran no input.")
        if not child.exitcode:
            break
        timed_out = child.exitcode == -signal.SIGPROF
        what = f"over {caps.seconds:g} s of CPU" if timed_out else f"the process died with status {child.exitcode}"
        run.findings[f"{what} {latest.number}"] = latest._replace(what=what)
    return run


def _collect(reader: Connection, run: FuzzRun) -> FuzzFinding | None:
    """Returns the last input. The child sends each before it runs, with no `what`, since it may not live to tell."""
    latest = None
    with reader:
        while True:
            try:
                latest = reader.recv()
            except EOFError:
                return latest
            run.inputs = latest.number + 1
            if latest.what:
                run.findings.setdefault(latest.what, latest)


def _cpu_seconds(who: int) -> float:
    usage = resource.getrusage(who)
    return usage.ru_utime + usage.ru_stime


@dataclass
class _FuzzWorker:
    target: FuzzTarget
    seed: int
    caps: FuzzCaps
    parent: Connection
    number: int = 0

    def run(self, numbers: range, seconds: float) -> None:
        if sys.platform == "linux":  # macOS does not enforce it
            resource.setrlimit(resource.RLIMIT_AS, (self.caps.megabytes << 20,) * 2)
        for self.number in numbers:
            random = Random(f"{self.seed}:{self.number}")
            if random.random() < GROWN_SHARE:
                self._grow(growth(random, self.target.samples, self.target.fragments), random)
            else:
                self._time(mutated(random, self.target.samples, self.target.fragments))
            if time.process_time() + _cpu_seconds(resource.RUSAGE_CHILDREN) >= seconds:
                return

    def _grow(self, grown: Growth, random: Random) -> None:
        """Quadruples the input while its time grows faster. Some start large, where a fast quadratic loop shows."""
        sizes = SIZES[random.choices((0, 1, 2), (20, 4, 1))[0] :]
        smaller = grown.to(sizes[0])
        before = self._time(smaller)
        for size in sizes[1:]:
            larger = grown.to(size)
            seconds = self._time(larger)
            if seconds < NOISE_SECONDS or seconds < SUSPICIOUS_RATIO * before:
                return
            # Measured again, since a limit that is reached, a cache or the collector can make one time jump.
            if seconds > TELLING_SECONDS:
                if self._time(larger) > SUPERLINEAR_RATIO * self._time(smaller) and self._doubling_triples(grown, size):
                    self._report(f"superlinear in {b' '.join(grown.fragments)[:60]!r}", larger)
                return
            smaller, before = larger, seconds

    def _doubling_triples(self, grown: Growth, size: int) -> bool:
        return self._time(grown.to(2 * size)) > 3 * self._time(grown.to(size))

    def _time(self, content: bytes) -> float:
        self._report("", content)
        began = time.process_time()
        signal.setitimer(signal.ITIMER_PROF, self.caps.seconds)  # its default action ends even a loop in C
        failure = _failure_of(self.target.parse, content)
        signal.setitimer(signal.ITIMER_PROF, 0)
        seconds = time.process_time() - began
        if failure:
            self._report(failure, content)
        return seconds

    def _report(self, what: str, content: bytes) -> None:
        self.parent.send(FuzzFinding(self.number, what, content))


def _failure_of(parse: Callable[[bytes], object], content: bytes) -> str | None:
    try:
        parse(content)
    except SourceError:  # a refusal that names its cause
        return None
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}"
    return None
