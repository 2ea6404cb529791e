"""A real LTO experiment on examples/demo: interleaved runs with LTO off and on, and what `weft advise lto` says."""

import argparse
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from programs import ROOT  # noqa: E402

from daemon import Daemon  # noqa: E402


def kept_bytes(daemon: Daemon, run: dict) -> int:
    """Of the build's artifacts, by downloading them."""
    base = f"/jobs/{daemon.job(run, 'build-vec')['id']}/artifacts"
    return sum(len(daemon.request("GET", f"{base}/{one['path']}").body) for one in daemon.get(base)["artifacts"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="two runs each way, not four")
    repeat = 2 if parser.parse_args().quick else 4
    with tempfile.TemporaryDirectory() as scratch:
        daemon = Daemon(scratch, "pools: {local: {kind: local, sessions: 1, cap: 10m}}").start()
        try:
            spec = ROOT / "examples" / "demo" / "weft.yml"
            experiment = "--ab", "lto=on,off", "--repeat", repeat, "--cold"
            daemon.weft("run", spec, "--where", "simd=vec", *experiment, timeout=3600)
            print(daemon.weft("advise", "lto").stdout.decode())
            [group] = daemon.json("advise", "lto")["groups"]
            [build] = [job for job in group["jobs"] if job["name"] == "build-vec"]
            runs = daemon.get("/runs")["runs"]
            for side, lto in (("a", "off"), ("b", "on")):
                size = statistics.median(kept_bytes(daemon, run) for run in runs if run["params"]["lto"] == lto)
                print(f"lto={lto}: {size:.0f} bytes downloaded, {build['bytes'][side]} in the advice")
                assert size == build["bytes"][side]
        finally:
            daemon.close()


if __name__ == "__main__":
    main()
