"""How much sooner `spread` finishes a cold build, against one runner in the same run.

First g++ builds part of weft on runners that are each pinned to a core. Then the compiler is a stand-in that sleeps
before it compiles a few lines, so that one machine can play many runners. Its baseline is the sum of the sleeps, which
one runner cannot beat.
"""

import contextlib
import os
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from programs import ROOT  # noqa: E402
from slow_builds import MAKE, SlowBuild  # noqa: E402

from daemon import Daemon  # noqa: E402

# Seconds, as g++ 12 took for the files of weft's common/.
RECORDED = """
    4.8 5.1 2.1 1.8 2.6 2.1 2.2 1.7 2.4 1.2 2.2 6.1 0.9 0.7 4.0 1.9 4.0
    7.3 0.9 3.7 6.1 4.9 4.0 1.5 2.0 1.0 2.9 3.3 1.5 5.7 1.8 2.6 1.7
    """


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


def report(runners: int, times: tuple[float, float], alone: float) -> None:
    length, paid = times
    print(f"{runners:2} runners: {length:6.1f} s, {alone / length:5.2f} times as fast, {paid / 60:.1f} runner minutes")


def main() -> None:
    quick = "--quick" in sys.argv
    with tempfile.TemporaryDirectory() as folder:
        if not quick and len(os.sched_getaffinity(0)) > 1 and "--stand-in" not in sys.argv:
            print("g++ -O2 on weft's common/, each runner pinned to a core")
            alone = build_pinned(1, Path(folder) / "one")
            report(1, alone, alone[0])
            report(2, build_pinned(2, Path(folder) / "two"), alone[0])
        for runners in [4] if quick else [4, 16]:
            # Every runner starts every command, so the sleeps must grow for one machine to keep up with them all.
            seconds = [float(time) * runners / 4 for time in RECORDED.split()] * (1 if quick else 3)
            print(f"{len(seconds)} files, for which a stand-in compiler sleeps {sum(seconds):.0f} s in all")
            place = Path(folder) / str(runners)
            place.mkdir()
            report(runners, build_with_stand_in(seconds, runners, place), sum(seconds))


if __name__ == "__main__":
    main()
