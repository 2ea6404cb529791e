"""The compile store against no cache and against ccache with a local folder, and admission against a fixed -j.

Each build is a job, from a fresh checkout in a folder that no earlier one had. Its time is that of its compile step.
"""

import argparse
import contextlib
import os
import shutil
import statistics
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "system"))

from compile_jobs import write_files  # noqa: E402
from programs import ROOT, wait_until  # noqa: E402
from toolchains import run  # noqa: E402

from daemon import Daemon  # noqa: E402

# The options of each for CMake, and its target: an archive or objects, since no cache keeps a link.
PROJECTS = {
    "weft's common/": ("-DWEFT_DAEMON=OFF -DWEFT_STATIC=OFF", "weft_common"),
    "CUB sort and scan": (
        "-S tests/bench/kernels -DCMAKE_CUDA_ARCHITECTURES=80",
        "CMakeFiles/kernels.dir/sort.cu.o CMakeFiles/kernels.dir/scan.cu.o",
    ),
}
# Each constant of the table costs g++ memory as it is evaluated.
HUNGRY = """
    constexpr long fill(int n) { long* cells = new long[200000]{}; long sum = 0;
      for (int round = 0; round < 8; ++round) for (int i = 0; i < 200000; ++i) sum += cells[i] += n;
      delete[] cells; return sum; }
    long hungry_%d() { constexpr long sum = fill(1); return sum; }
    """
SMALL = '#include <map>\n#include <string>\nint small_%d() { return std::map<std::string, int>{{"a", 1}}.size(); }\n'


class Builds:
    def __init__(self, daemon):
        self.daemon = daemon
        self.checkout = "--repository", ROOT, "--commit", run("git", "rev-parse", "HEAD", cwd=ROOT).strip()
        self.folders_taken = 0

    def start(self, project, **keys):
        options, target = PROJECTS[project]
        configure = f'cmake -B "$WEFT_JOB_DIR" -G Ninja -DCMAKE_BUILD_TYPE=Release {options}'
        # With this, ccache alone hits across folders too.
        base = 'export CCACHE_BASEDIR="${PWD%/*}"\n' if "env" in keys else ""
        steps = [
            {"name": "configure", "run": configure},
            {"name": "compile", "run": f'{base}ninja -C "$WEFT_JOB_DIR" -j1 {target}'},
        ]
        return self.daemon.submit({"tasks": {"build": {"steps": steps} | keys}}, *self.checkout)

    def seconds(self, started):
        assert self.daemon.wait(started, 3600)["state"] == "passed", self.daemon.log(started, "build")[-2000:]
        return self.daemon.job(started, "build")["attempts"][-1]["steps"][-1]["seconds"]

    def use_new_folders(self):
        work = self.daemon.data / "work"
        wait_until(lambda: len(list(work.iterdir())) == self.folders_taken, what="the sessions to end")
        for _ in range(2):
            (work / f"weft-{self.folders_taken}").mkdir()
            self.folders_taken += 1


def report(name, ratio, target, met):
    print(f"  {name}: {ratio:.3f} (target: {target}){'' if met else ' MISSED'}", flush=True)
    return met


def compare_caches(builds, project, rounds):
    launchers = {f"CMAKE_{language}_COMPILER_LAUNCHER": "ccache" for language in ("CXX", "CUDA")}
    local = launchers | {"CCACHE_DIR": str(builds.daemon.folder / "ccache")}
    # Side by side, with one compile each, so that both meet the same drift.
    plain, cold = map(builds.seconds, [builds.start(project), builds.start(project, cache=True)])
    builds.seconds(builds.start(project, env=local))
    times = []
    for _ in range(rounds):
        builds.use_new_folders()
        fetching = builds.start(project, cache=True)
        times.append((builds.seconds(fetching), builds.seconds(builds.start(project, env=local))))
        compiles = builds.daemon.job(fetching, "build")["compiles"]
        assert compiles["compiled"] + compiles["uncacheable"] == 0, compiles
    warm, ccache = map(statistics.median, zip(*times, strict=True))
    print(f"{project}, {compiles['fetched']} files: no cache {plain:.1f}s, cold {cold:.1f}s, ", end="")
    print(f"warm {warm:.3f}s, warm local ccache {ccache:.3f}s")
    return [
        report("cold / no cache", cold / plain, "at most 1.05", cold <= 1.05 * plain),
        report("warm / cold", warm / cold, "at most 0.03", warm <= 0.03 * cold),
        report("warm / local ccache", warm / ccache, "at most 1.5", warm <= 1.5 * ccache),
    ]


def compare_admission(folder):
    """The pool's memory holds one hungry compile and not two, so the only safe -j is 1."""
    sources = {f"hungry{n}.cpp": HUNGRY % n for n in range(3)} | {f"small{n}.cpp": SMALL % n for n in range(60)}
    objects = " ".join(name.replace(".cpp", ".o") for name in sources)
    make = (
        f'make -C "$WEFT_JOB_DIR" VPATH="$PWD" CXXFLAGS="-std=c++20 -fconstexpr-ops-limit=1000000000 $LEVEL" {objects}'
    )

    def build(daemon, jobs, level, cache):
        ended = daemon.run(
            {"tasks": {"build": {"run": f"{make} -j{jobs}", "cache": cache, "env": {"LEVEL": level}}}}, timeout=3600
        )
        return daemon.job(ended, "build")

    def daemon_with(name, pool):
        daemon = Daemon(folder / name, {"pools": {"local": {"kind": "local"} | pool}}, {"XDG_CACHE_HOME": folder})
        write_files(daemon.source, sources)
        return contextlib.closing(daemon.start())

    with daemon_with("fixed", {}) as daemon:
        fixed = build(daemon, 1, "-O2", False)
    limit = fixed["peak_memory_bytes"] * 17 // 10
    results = []
    with daemon_with("admitted", {"memory": f"{limit >> 20}MiB"}) as daemon:
        print(f"admission, 3 hungry and 60 small files in {limit >> 20}MiB: -j1 {fixed['seconds']:.1f}s")
        for name, level in ("with no record", "-O2"), ("with a record", "-O2 -fno-ident"):
            job = build(daemon, len(sources), level, True)
            assert job["compiles"]["compiled"] == len(sources), job["compiles"]
            ratio, peak = fixed["seconds"] / job["seconds"], job["peak_memory_bytes"] / limit
            results.append(report(f"-j1 / admitted, {name}", ratio, "at least 1.5", ratio >= 1.5))
            results.append(report("  peak memory / limit", peak, "under 1", peak < 1))
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only CUB, and one warm round")
    parser.add_argument("--only", choices=["caches", "admission"])
    options = parser.parse_args()
    projects = [
        name
        for name in PROJECTS
        if ("CUB" not in name and not options.quick) or ("CUB" in name and shutil.which("nvcc"))
    ]
    version = run("ccache", "--version").splitlines()[0]
    print(f"{version}, {len(os.sched_getaffinity(0))} cores, load {os.getloadavg()[0]:.1f}")
    met = []
    with tempfile.TemporaryDirectory() as folder:
        config = "pools: {local: {kind: local, sessions: 2}}"
        with contextlib.closing(Daemon(Path(folder) / "caches", config, {"XDG_CACHE_HOME": folder}).start()) as daemon:
            builds = Builds(daemon)
            for project in projects if options.only != "admission" else []:
                met += compare_caches(builds, project, 1 if options.quick else 5)
        if options.only != "caches" and not options.quick:
            met += compare_admission(Path(folder))
    return int(not all(met) and not options.quick)


if __name__ == "__main__":
    sys.exit(main())
