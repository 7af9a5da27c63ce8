"""Runs the benchmarks that are named on the command line."""

import argparse

from benchmarks import clock, overhead, versus
from containers.engine import engine_summary

BENCHMARKS = {
    "suite": versus.suite,
    "single": versus.single,
    "domain": versus.domain,
    "nodes": versus.nodes,
    "start": overhead.start,
    "interfaces": overhead.interfaces,
    "latency": overhead.latency,
    "follow": overhead.follow,
    "imports": overhead.imports,
    "lease": clock.lease,
    "fidelity": clock.fidelity,
}

parser = argparse.ArgumentParser(prog="ci/bench")
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
parser.add_argument("--rounds", type=int, help="repeats of each measurement, in place of its default")
options = parser.parse_args()
if unknown := set(options.names) - set(BENCHMARKS):
    parser.error(f"unknown: {', '.join(unknown)}")

print(engine_summary())
for name in options.names or [name for name in BENCHMARKS if name != "fidelity"]:
    for line in BENCHMARKS[name](**({"rounds": options.rounds} if options.rounds else {})):
        print(f"{name:11}{line}", flush=True)
