"""How much sooner `spread` finishes a cold build, against one runner in the same run.

The compiler is a stand-in that sleeps before it compiles a few lines, so that one machine can play many runners.
"""

import contextlib
import os
import random
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from slow_builds import MAKE, SlowBuild  # noqa: E402

from daemon import Daemon  # noqa: E402


def build(runners: int, seconds: list[float]) -> tuple[float, float]:
    """The run's length, and the runners' time, in seconds."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        slow = SlowBuild(folder)
        variables = {"PATH": f"{slow.path}:{os.defpath}", "XDG_CACHE_HOME": folder / "home"}
        pool = {"kind": "local", "sessions": runners, "cpus": 1, "price-per-minute": 60}
        with contextlib.closing(Daemon(folder / "daemon", {"pools": {"local": pool}}, variables).start()) as daemon:
            slow.write(daemon.source, seconds)
            run = daemon.wait(
                daemon.submit({"tasks": {"build": {"cache": True, "spread": runners, "run": MAKE}}}), 3600
            )
            assert run["state"] == "passed" and len(slow.finished()) == len(seconds) + 1
            return run["seconds"], daemon.get("/trends")["series"][0]["price"]


def main() -> None:
    chance = random.Random(1)
    seconds = [round(chance.uniform(1, 5), 1) for _ in range(16 if "--quick" in sys.argv else 96)]
    print(f"{len(seconds)} files, for which a stand-in compiler sleeps {sum(seconds):.0f} s in all")
    alone = None
    for runners in (1, 2, 4, 16):
        length, paid = build(runners, seconds)
        alone = alone or length
        print(
            f"{runners:2} runners: {length:6.1f} s, {alone / length:4.1f} times as fast, {paid / 60:.1f} runner minutes"
        )


if __name__ == "__main__":
    main()
