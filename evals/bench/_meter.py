"""Runs a command, then ends standard error with its seconds and the peak megabytes of its largest process."""

import os
import signal
import sys
import time

if __name__ == "__main__":
    began = time.perf_counter()
    child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ)
    signal.signal(signal.SIGTERM, lambda *_: os.kill(child, signal.SIGTERM))
    _, status, usage = os.wait4(child, 0)
    megabytes = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    print(time.perf_counter() - began, megabytes, file=sys.stderr)
    sys.exit(os.waitstatus_to_exitcode(status))
