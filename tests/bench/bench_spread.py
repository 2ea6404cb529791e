"""How much sooner `spread` finishes a cold build, against one runner in the same run.

First g++ builds part of weft on runners that are each pinned to a core. Then the compiler is a stand-in that sleeps
before it compiles a few lines, so that one machine can play many runners.
"""

import contextlib
import functools
import os
import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from programs import ROOT  # noqa: E402
from slow_builds import MAKE, SlowBuild  # noqa: E402

from daemon import Daemon  # noqa: E402


@contextlib.contextmanager
def pool_of(runners: int, folder: Path, path: str) -> Iterator[Daemon]:
    pool = {"kind": "local", "sessions": runners, "cpus": 1, "price-per-minute": 60}
    variables = {"PATH": path, "XDG_CACHE_HOME": folder / "home"}
    with contextlib.closing(Daemon(folder / "daemon", {"pools": {"local": pool}}, variables).start()) as daemon:
        yield daemon


def timed(daemon: Daemon, runners: int, script: str) -> tuple[float, float]:
    """The run's length, and the runners' time, in seconds."""
    run = daemon.wait(daemon.submit({"tasks": {"build": {"cache": True, "spread": runners, "run": script}}}), 3600)
    assert run["state"] == "passed", daemon.log(run, "build")[-2000:]
    return run["seconds"], daemon.get("/trends")["series"][0]["price"]


def build_pinned(runners: int, folder: Path) -> tuple[float, float]:
    cores = " ".join(map(str, sorted(os.sched_getaffinity(0))))
    script = f"""
        cores=({cores}); taskset -cp "${{cores[${{WEFT_HELPER:-0}}]}}" $$
        cmake -S {ROOT} -B "$WEFT_JOB_DIR" -G Ninja -DCMAKE_BUILD_TYPE=Release -DWEFT_DAEMON=OFF -DWEFT_STATIC=OFF
        cmake --build "$WEFT_JOB_DIR" --target weft_common
        """
    with pool_of(runners, folder, os.defpath) as daemon:
        return timed(daemon, runners, script)


def build_with_stand_in(seconds: list[float], runners: int, folder: Path) -> tuple[float, float]:
    slow = SlowBuild(folder)
    with pool_of(runners, folder, f"{slow.path}:{os.defpath}") as daemon:
        slow.write(daemon.source, seconds)
        times = timed(daemon, runners, MAKE)
    assert len(slow.finished()) == len(seconds) + 1
    return times


def compare(build: Callable[[int, Path], tuple[float, float]], counts: list[int]) -> None:
    alone = None
    for runners in counts:
        with tempfile.TemporaryDirectory() as folder:
            length, paid = build(runners, Path(folder))
        alone = alone or length
        print(
            f"{runners:2} runners: {length:6.1f} s, {alone / length:5.2f} times as fast, {paid / 60:.1f} runner minutes"
        )


def main() -> None:
    quick = "--quick" in sys.argv
    if not quick and len(os.sched_getaffinity(0)) > 1:
        print("g++ -O2 on weft's common/, each runner pinned to a core")
        compare(build_pinned, [1, 2])
    chance = random.Random(1)
    seconds = [round(chance.uniform(1, 5), 1) for _ in range(16 if quick else 96)]
    print(f"{len(seconds)} files, for which a stand-in compiler sleeps {sum(seconds):.0f} s in all")
    compare(functools.partial(build_with_stand_in, seconds), [1, 2, 4, 16])


if __name__ == "__main__":
    main()
