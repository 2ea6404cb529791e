"""How fast weft gets through jobs that do nothing, against `xargs -P2`, and whether a long queue slows it.

Both start `bash -eo pipefail -c true`, two at a time. weft also supervises each job and commits its result to disk.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from daemon import Daemon  # noqa: E402

CONFIG = "pools: {local: {kind: local, sessions: 2}}"


def spec(jobs: int, share: str = "${{ matrix.lane }}") -> dict[str, Any]:
    matrix = {"lane": [0, 1], "tens": list(range(jobs // 20)), "ones": list(range(10))}
    return {"matrix": matrix, "tasks": {"noop": {"share": share, "run": "true"}}}


def xargs_rate(jobs: int) -> float:
    start = time.perf_counter()
    subprocess.run(["xargs", "-P2", "-n1", "bash", "-eo", "pipefail", "-c", "true"], input=b"x\n" * jobs, check=True)
    return jobs / (time.perf_counter() - start)


def run_rate(daemon: Daemon, jobs: int, **keys: str) -> float:
    """From starting `weft run` to its exit."""
    path = daemon.spec(spec(jobs, **keys))
    start = time.perf_counter()
    daemon.weft("run", path, timeout=600)
    seconds = time.perf_counter() - start
    assert daemon.json("status", "last")["counts"]["passed"] == jobs
    return jobs / seconds


def rate_with_queue(daemon: Daemon, jobs: int, queued: int) -> float:
    """Over the first `jobs` of a run that has `queued` more behind them."""
    run = daemon.weft("run", daemon.spec(spec(jobs + queued)), "--detach").stdout.decode().strip()

    def passed() -> int:
        now = daemon.get(f"/runs/{run}?limit=0")
        assert now["counts"]["failed"] == 0
        return now["counts"]["passed"]

    first, start = passed(), time.perf_counter()
    while (done := passed() - first) < jobs * 0.8:
        time.sleep(0.05)
    seconds = time.perf_counter() - start
    daemon.weft("cancel", run)
    return done / seconds


def measure(jobs: int, queued: int) -> tuple[float, ...]:
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, CONFIG).start()
        try:
            return (
                xargs_rate(jobs),
                run_rate(daemon, jobs),
                run_rate(daemon, jobs, share=""),
                rate_with_queue(daemon, jobs, 0),
                rate_with_queue(daemon, jobs, queued),
            )
        finally:
            daemon.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one round at a small size, to see that it works")
    jobs, queued, rounds = (100, 1000, 1) if parser.parse_args().quick else (500, 10_000, 5)
    results = [measure(jobs, queued) for _ in range(rounds)]
    xargs, whole, alone, short, long = (statistics.median(rates) for rates in zip(*results, strict=True))
    print(f"{jobs} no-op jobs on 2 sessions, median of {rounds}")
    for label, rate, ratio in [
        ("xargs -P2", xargs, ""),
        ("weft run, with `share`", whole, f"{whole / xargs:.0%} of xargs (target: 35%)"),
        ("weft run, a session for each job", alone, f"{alone / xargs:.0%} of xargs (target: 25%)"),
        ("weft, once under way", short, f"{short / xargs:.0%} of xargs"),
        (f"the same with {queued:,} more queued", long, f"{long / short:.0%} of the line above (target: 100%)"),
    ]:
        print(f"  {label:<36}{rate:6.0f} jobs/s  {ratio}")


if __name__ == "__main__":
    main()
