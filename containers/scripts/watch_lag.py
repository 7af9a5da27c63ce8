#!/usr/bin/python3 -IS
"""watch_lag.py SECONDS: prints the delay and exits once a trivial step has been that late.

The step is to wake up and run a program, as daemons do. All nodes share one kernel, so one watch serves them.
"""

import os
import sys
import time

PAUSE_SECONDS = 0.05


def main() -> None:
    delay = 0.0
    while delay < float(sys.argv[1]):
        due = time.monotonic() + PAUSE_SECONDS
        time.sleep(PAUSE_SECONDS)
        os.waitpid(os.posix_spawn("/usr/bin/true", ["true"], {}), 0)
        delay = time.monotonic() - due
    print(delay)


if __name__ == "__main__":
    main()
