#!/usr/bin/python3 -I
"""Asks the negotiator for a cycle, as a schedd does after a submission.

With quick timers the schedd must not ask: see config/quick-timers.conf.
If this fails, the next cycle is a second away.
"""

import htcondor2

RESCHEDULE = 421

if __name__ == "__main__":
    # The bindings of version 23 do not look for the system's tokens by themselves.
    htcondor2.param["SEC_TOKEN_DIRECTORY"] = htcondor2.param["SEC_TOKEN_SYSTEM_DIRECTORY"]
    for negotiator in htcondor2.Collector().query(htcondor2.AdType.Negotiator):
        htcondor2.send_command(negotiator, RESCHEDULE, None)
