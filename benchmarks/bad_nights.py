"""Simulate nights of edits, removals, outages, moves on a drive, takedowns, kills and wrong clocks.

bad_nights.py [--nights 60] [--seed 1]
"""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

# The root comes first, or tests/kesou would be taken for the package.
sys.path += [str(Path(__file__).parents[1] / folder) for folder in (".", "tests")]

from support.simulation import Simulation

LESSONS_BY_SITE = (3, 5, 2, 3, 12, 30, 60)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=60)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        simulation = Simulation(Path(folder), options.seed, LESSONS_BY_SITE)
        faults = simulation.run(options.nights)
    print(", ".join(f"{count} {event}" for event, count in sorted(simulation.events.items())))
    delays = simulation.delays[sum(LESSONS_BY_SITE) :]
    print(f"{len(delays)} changes showed after a median of {statistics.median(delays)} days, at most {max(delays)}")
    print(*faults, f"{len(faults)} faults", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
