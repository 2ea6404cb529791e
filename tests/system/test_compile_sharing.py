"""Claims between jobs, admission within one, and who may read what."""

import hashlib
import os
import signal
import sys

import pytest
from compile_jobs import BUILD_GREETER, GREETER, cached, counts, last_line, misses, warnings, write_files
from programs import wait_until

# gcc, with a hook before each real compile.
HOOKED_GCC = '#!/bin/sh\ncase " $* " in *" -c "*) . ./hook.sh;; esac\nexec /usr/bin/gcc "$@"\n'
# The first to compile waits, and says who it is.
HOLD = "if mkdir held; then echo $$ > held/new; mv held/new held/pid; until [ -e go ]; do %s; done; fi 2> /dev/null\n"
ONE_COMPILE = 'weft launch ./gcc -c main.c -o "$WEFT_JOB_DIR/main.o"'


def start_holder_and_waiter(daemon, while_holding, **keys):
    write_files(daemon.source, GREETER | {"gcc": HOOKED_GCC, "hook.sh": HOLD % while_holding})
    holder = daemon.submit(cached(ONE_COMPILE, retries=0, **keys))
    wait_until((daemon.source / "held" / "pid").exists, what="the first compile")
    waiter = daemon.submit(cached(ONE_COMPILE, stall="2s"))
    wait_until(lambda: daemon.json("cache")["waits"] > 0, what="the second to wait")
    return holder, waiter, int((daemon.source / "held" / "pid").read_text())


def test_a_job_waits_for_the_holder_without_stalling(start_store):
    store = start_store(pool={"lease": "8s"})
    holder, waiter, _ = start_holder_and_waiter(store, "sleep 0.05")
    # The pauses between looks grow: so many take longer than the waiter's `stall`.
    wait_until(lambda: store.json("cache")["waits"] > 40, what="the wait to last")
    (store.source / "go").touch()
    assert [counts(store, store.wait(run)) for run in (holder, waiter)] == [(1, 0, 0), (0, 1, 0)]


@pytest.mark.parametrize("victim", ["compiler", "agent"])
def test_a_holder_that_dies_loses_its_claim(start_store, victim):
    daemon = start_store(pool={"lease": "4s"})
    _, waiter, process = start_holder_and_waiter(daemon, "sleep 0.05")
    while victim == "agent" and b"\0agent\0" not in open(f"/proc/{process}/cmdline", "rb").read():
        process = int(open(f"/proc/{process}/stat").read().rpartition(")")[2].split()[1])
    os.kill(process, signal.SIGKILL)
    assert counts(daemon, daemon.wait(waiter)) == (1, 0, 0)


def test_a_holder_that_stalls_loses_its_claim(start_store):
    daemon = start_store(pool={"lease": "4s"})
    # The job as a whole keeps printing, so only its compile is stalled.
    write_files(daemon.source, GREETER | {"gcc": HOOKED_GCC, "hook.sh": HOLD % "sleep 600"})
    holder = daemon.submit(cached("while sleep 0.2; do echo; done &\n" + ONE_COMPILE, stall="4s"))
    wait_until((daemon.source / "held" / "pid").exists, what="the first compile")
    assert counts(daemon, daemon.run(cached(ONE_COMPILE))) == (1, 0, 0)
    assert daemon.job(holder, "build")["state"] == "running"


def overlaps(text):
    """The most commands that ran at once, from lines of + and -."""
    running = most = 0
    for line in text.split():
        running += 1 if line == "+" else -1
        most = max(most, running)
    return most


def many_sources(count, hook):
    return {f"s{n}.c": f"int s{n};\n" for n in range(count)} | {"gcc": HOOKED_GCC, "hook.sh": hook}


ALL_AT_ONCE = """
    for source in s*.c; do weft launch ./gcc -c $source -o "$WEFT_JOB_DIR/$source.o" & started+=($!); done
    for pid in "${started[@]}"; do wait "$pid"; done
    """


def test_no_more_compiles_run_than_there_are_cores_and_fewer_after_a_memory_kill(store):
    write_files(store.source, many_sources(6, "echo + >> $WEFT_ATTEMPT.log; sleep 0.3; echo - >> $WEFT_ATTEMPT.log\n"))
    killed = '[ $WEFT_ATTEMPT = 2 ] || { echo "cc1plus: out of memory allocating 65536 bytes"; exit 1; }'
    spec = cached(ALL_AT_ONCE.replace("-c ", "-O$WEFT_ATTEMPT -c ") + killed, retries=0)
    run = store.run(spec, code=1)
    assert store.job(run, "build")["cause"] == "out-of-memory"
    store.json("rerun", run["id"])
    assert [overlaps((store.source / f"{attempt}.log").read_text()) for attempt in (1, 2)] == [2, 1]


def test_hungry_compiles_never_run_together_once_they_are_known(start_store):
    daemon = start_store(pool={"memory": "400MiB", "cpus": 4})
    # Two children each, so that only the sum over the tree shows the need.
    eat = f"{sys.executable} -S -c 'import time; hoard = b\"x\" * (110 << 20); time.sleep(1.5)'"
    hook = f"echo + >> $LEVEL.log; {eat} & {eat}; wait; echo - >> $LEVEL.log\n"
    write_files(daemon.source, many_sources(2, hook))
    first, second = (daemon.run(cached(ALL_AT_ONCE.replace("-c ", "-O$LEVEL -c "), env={"LEVEL": n})) for n in "12")
    assert counts(daemon, first) == counts(daemon, second) == (2, 0, 0)
    assert warnings(daemon, first) == ["memory ran short, so weft ended a compile or link and ran it again later"]
    assert warnings(daemon, second) == [] and overlaps((daemon.source / "2.log").read_text()) == 1


def test_a_compile_inside_a_compile_needs_no_second_core(start_store):
    daemon = start_store(pool={"cpus": 1})
    inner = 'env -i PATH="$PATH" weft launch /usr/bin/gcc -c s1.c -o "$WEFT_JOB_DIR/inner.o"\n'
    write_files(
        daemon.source, many_sources(2, inner) | {"Makefile": "all:\n\t$(MAKE) -C $(WEFT_JOB_DIR) VPATH=$(PWD) s1.o"}
    )
    script = 'weft launch ./gcc -c s0.c -o "$WEFT_JOB_DIR/s0.o"; test -f "$WEFT_JOB_DIR/inner.o"; weft launch make all'
    assert counts(daemon, daemon.run(cached(script))) == (2, 0, 0)


def test_cold_reads_nothing_of_an_earlier_run_and_still_shares_within_its_own(store):
    write_files(store.source, GREETER)
    task = cached(BUILD_GREETER)["tasks"]["build"]
    spec = {"tasks": {"build": task, "again": task | {"needs": "build"}}}
    store.run(spec)
    for run in (
        store.run(spec, "--cold"),
        store.run({"tasks": {n: t | {"cache": "cold"} for n, t in spec["tasks"].items()}}),
    ):
        assert (counts(store, run), counts(store, run, "again")) == ((2, 0, 0), (0, 2, 0))


KEY = "ab" * 32


class Agent:
    """The agent of a one-job run on an external pool, which asks for whatever it likes."""

    def __init__(self, daemon, repository="me/proj", event=None):
        spec = "name: ci\ntasks: {build: {run: 'true', cache: true, pool: outside}}"
        body = {"spec": spec, "source": {"repository": repository, "commit": os.urandom(20).hex()}}
        run = daemon.post("/runs", body | {"event": event or {}})
        if run["state"] == "held":
            daemon.json("approve", run["id"])
        join = {"protocol": 1, "instance": os.urandom(8).hex(), "run": run["id"], "share": 0}
        self.daemon, self.token = daemon, daemon.post("//agent/join", join)["token"]
        job = daemon.post("//agent/next", token=self.token)["job"]
        self.target = f"//agent/jobs/{job['job']}/{job['attempt']}/compiles/"

    def put(self, value, key=KEY, digest=None):
        query = f"?sha256={digest or hashlib.sha256(value).hexdigest()}&scope=branches&repository=me/proj"
        return self.daemon.request("PUT", self.target + key + query, value, self.token).status

    def get(self, key=KEY):
        return self.daemon.request("GET", f"{self.target}{key}?repository=me/proj", token=self.token).body


def pull_request(number, head):
    sides = {"head": {"repo": {"full_name": head}}, "base": {"repo": {"full_name": "me/proj"}}}
    return {"pull_request": {"number": number, "user": {"login": "someone"}} | sides}


def test_a_branch_never_reads_what_a_pull_request_or_another_repository_wrote(start_daemon):
    daemon = start_daemon("pools: {outside: {kind: external}}")
    fork = Agent(daemon, event=pull_request(7, "fork/proj"))
    own = Agent(daemon, event=pull_request(8, "me/proj"))
    other, branch = Agent(daemon, "me/other"), Agent(daemon)
    for writer, value in (fork, b"fork"), (own, b"own"), (other, b"other"):
        assert writer.put(value) == 204
    assert [agent.get() for agent in (fork, own, other, branch)] == [b"fork", b"own", b"other", b""]

    assert branch.put(b"branch", "cd" * 32) == 204
    assert [agent.get("cd" * 32) for agent in (fork, own, other, branch)] == [b"branch", b"branch", b"", b"branch"]
    assert Agent(daemon, event=pull_request(8, "me/proj")).get() == b"own"
    assert Agent(daemon, event=pull_request(8, "fork/proj")).get() == b""
    comment = Agent(daemon, event={"issue": {"number": 8, "pull_request": {}}})
    assert (comment.put(b"comment"), comment.get(), branch.get()) == (204, b"comment", b"")
    fork.target = branch.target
    assert fork.put(b"poison") == 410 and branch.get() == b""
    assert branch.put(b"cut short", digest="0" * 64) == branch.put(b"", "no-key") == 422


def test_a_damaged_evicted_or_cleared_store_gives_misses(store):
    write_files(store.source, GREETER)
    store.run(cached(BUILD_GREETER))
    entries = [path for path in store.data.glob("cache/v1/*/*/*") if path.is_file()]
    results = [path for path in entries if b"\n\xcc\xac" in path.read_bytes()]
    assert len(results) == 2
    results[0].write_bytes(results[0].read_bytes()[:-1] + b"?")
    results[1].unlink()
    run = store.run(cached(BUILD_GREETER))
    assert last_line(store, run) == "hello" and set(misses(store, run).values()) == {("evicted", "")}
    assert store.json("cache")["damaged"] == 1
    metrics = store.request("GET", "//metrics").body.decode()
    assert f"weft_cache_bytes {store.json('cache')['bytes']}\n" in metrics

    store.restart()
    wait_until(lambda: store.json("cache")["entries"] >= len(entries), what="the store to be counted")
    assert counts(store, store.run(cached(BUILD_GREETER))) == (0, 2, 0)
    assert store.json("cache", "clear", "--repository", "me/other")["entries"] == 0
    assert store.json("cache", "clear")["entries"] >= len(entries) and store.json("cache")["bytes"] == 0
    assert counts(store, store.run(cached(BUILD_GREETER))) == (2, 0, 0)


def test_what_was_used_longest_ago_is_evicted(start_daemon):
    daemon = start_daemon("pools: {outside: {kind: external}}\ncache: {size: 64KiB}")
    agent, value = Agent(daemon), bytes(20_000)
    for digit in "123":
        agent.put(value, digit * 64)
    agent.get("1" * 64)
    agent.put(value, "4" * 64)
    assert agent.put(bytes(100_000), "5" * 64) == 204
    assert [agent.get(digit * 64) == value for digit in "12345"] == [True, False, True, True, False]
    assert daemon.json("cache")["bytes"] <= 64 << 10


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP], ids=["away", "silent"])
def test_a_build_goes_on_without_its_store(store, how):
    write_files(store.source, GREETER)
    run = store.submit(cached("touch begun; until [ -e go ]; do sleep 0.02; done" + BUILD_GREETER + "touch built"))
    wait_until((store.source / "begun").exists, what="the job")
    store.process.send_signal(how)
    (store.source / "go").touch()
    wait_until((store.source / "built").exists, what="the build")
    store.restart()
    assert store.wait(run)["state"] == "passed" and counts(store, run) == (2, 0, 0)
    assert any("the compile store failed" in warning for warning in warnings(store, run))


def test_the_summary_says_what_was_fetched_and_warm_builds_stay_out_of_estimates(store):
    write_files(store.source, GREETER)
    spec = store.spec(cached(BUILD_GREETER))
    cold = store.job(store.json("run", spec), "build")
    for _ in range(2):
        assert b"Fetched 2 of 2 compiles" in store.weft("run", spec).stdout
    usual = store.job(store.json("run", spec), "build")["usual_seconds"]
    assert usual == pytest.approx(cold["seconds"], abs=0.002)
    assert sorted(series["params"].get("compile store", "") for series in store.get("/trends")["series"]) == [
        "",
        "warm",
    ]
