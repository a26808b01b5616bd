"""`make verify`: the long search for a history that breaks an invariant."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor

from .search import FAILING_BACK, MODES, MOVING_POLICIES, POLICIES, Found, exhaust, wander_mixed

_SEEDS_A_JOB = 250


def _search(job):
    """The states that it has checked, and the first violation."""
    try:
        if isinstance(job, range):
            return sum(map(wander_mixed, job)), None
        return exhaust(*job), None
    except Found as found:
        return 0, str(found)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--depth", type=int, default=2, help="disturbances in each history of the small fleet"
    )
    parser.add_argument("--seeds", type=int, default=2500, help="random histories of larger fleets")
    options = parser.parse_args()
    jobs = {f"{mode}, {name}": (mode, POLICIES[name], options.depth) for mode in MODES for name in POLICIES}
    for name, policy in MOVING_POLICIES.items():  # the failback counts as one of the disturbances
        jobs |= {f"{mode}, {name}": (mode, policy, options.depth - 1, None, FAILING_BACK) for mode in MODES}
    for first in range(0, options.seeds, _SEEDS_A_JOB):
        jobs[f"random, from seed {first}"] = range(first, min(first + _SEEDS_A_JOB, options.seeds))
    states, violations = 0, 0
    with ProcessPoolExecutor() as pool:
        for name, (count, violation) in zip(jobs, pool.map(_search, jobs.values()), strict=True):
            print(f"{name}: {violation or f'{count} states'}", flush=True)
            states, violations = states + count, violations + bool(violation)
    print(f"{states} states checked; {violations} searches found a violation")
    return int(bool(violations))


if __name__ == "__main__":
    sys.exit(main())
