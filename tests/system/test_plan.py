"""`weft plan`: sessions, refusals, its outputs, and where its pools come from."""

import json
import re
import resource

import pytest
from programs import ROOT, weft
from shared_cases import cases

ONNXRUNTIME = ROOT / "examples" / "onnxruntime"


def plan_onnxruntime(*arguments):
    return weft("plan", ONNXRUNTIME, "--config", ONNXRUNTIME / "weftd.yml", *arguments).stdout.decode()


def test_onnxruntime_is_54_jobs_in_14_sessions():
    lines = plan_onnxruntime().splitlines()
    assert lines[1].split() == ["1", "ns-linux-64", "2h", "8h", "cpp-linux-64-vec", "20m", "estimate"]
    assert lines[-1] == "54 jobs in 14 sessions: about 2h53m, 1278 runner minutes, price 50.94"


@pytest.mark.parametrize("case", cases("matrix/feedstock/onnxruntime-14-jobs"))
def test_onnxruntime_has_the_feedstocks_jobs(case):
    platforms = {row["config"]: row["target_platform"] for row in json.loads((case / "expected.json").read_text())}
    theirs = []
    for job in json.loads((case / "jobs.json").read_text()):
        runner = re.search(r"-on-([\w-]+)", job["runs_on"][0])[1]
        outputs = sorted((output["name"], output.get("python", "")[:4]) for output in job["outputs"])
        theirs.append((f"ns-{runner}", platforms[job["config"]], job["cuda"], outputs))

    plan = json.loads(plan_onnxruntime("--json"))
    jobs = {job["name"]: job for job in plan["jobs"]}

    def package(job):
        simd = "-novec" if job["matrix"].get("simd") == "novec" else ""
        kind = "" if job["task"] == "wheel" else f"-{job['task']}"
        return f"onnxruntime{simd}{kind}", job["matrix"].get("python", "")

    ours = []
    for session in plan["sessions"]:
        values = jobs[session["jobs"][0]]["matrix"]
        outputs = sorted(package(jobs[name]) for name in session["jobs"])
        ours.append((session["pool"], values["platform"], values.get("cuda", "None"), outputs))
    assert sorted(ours) == sorted(theirs)


SIX = "matrix: {n: [1, 2, 3, 4, 5, 6]}\ntasks: {t: {share: s, estimate: 90m, run: 'true'}}\n"


def test_without_pools_all_are_uncapped_and_it_says_so(planner):
    done = planner.run(SIX, "--json")
    assert b"every pool is taken as uncapped" in done.stderr
    assert len(json.loads(done.stdout)["sessions"]) == 1
    assert not (planner.folder / "home").exists()


def test_the_users_own_configuration_counts_before_its_daemon_runs(planner):
    planner.write("home/weftd.yml", "pools: {local: {cap: 4h}}")
    assert [session["estimate_seconds"] for session in planner.json(SIX)["sessions"]] == [10800] * 3
    assert len(planner.json(SIX, "--no-daemon")["sessions"]) == 1


def test_a_daemon_plans_with_its_pools_and_history(start_daemon):
    daemon = start_daemon("pools: {local: {cap: 4h}}")
    spec = daemon.spec(SIX)
    before = daemon.json("plan", spec)
    assert len(before["sessions"]) == 3
    assert before == daemon.post("/plan", {"spec": spec.read_text()})
    assert daemon.get("/runs")["runs"] == []

    daemon.json("run", spec, "--where", "n=1")
    after = daemon.json("plan", spec)
    assert [job["estimate_source"] for job in after["jobs"]] == ["history (1 attempt)"] + ["nearest job (n=1)"] * 5
    assert len(after["sessions"]) == 1


def test_no_session_waits_past_its_cap_for_a_need(planner):
    def sessions(middle):
        tasks = {"a": {"estimate": "1h"}, "mid": {"needs": "a"} | middle, "c": {"needs": "mid", "estimate": "10m"}}
        spec = {"defaults": {"pool": "small", "share": "s", "run": "true"}, "tasks": tasks}
        pools = {"small": {"kind": "external", "cap": "4h"}, "big": {"kind": "external", "cap": "8h"}}
        return sorted(session["jobs"] for session in planner.json(spec, pools=pools)["sessions"])

    assert sessions({"pool": "big", "estimate": "2h"}) == [["a", "c"], ["mid"]]
    assert sessions({"pool": "big", "estimate": "5h"}) == [["a"], ["c"], ["mid"]]
    assert sessions({"estimate": "2h30m"}) == [["a", "mid"], ["c"]]


def test_a_job_that_fits_nowhere_is_refused_with_the_figures(planner):
    pools = {"small": {"cap": "8h", "memory": "8GiB"}, "big": {"cap": "4h"}}
    spec = "matrix: {n: [1, 2]}\ntasks: {t: {pool: [small, big], estimate: 5h, memory: 16GiB, run: x}}"
    assert planner.error(spec, pools=pools).splitlines() == [
        "weft.yml:2:43: the job 't-1' fits no pool",
        "  small: the job needs 16.0GiB of memory, and the runner has 8.0GiB",
        "  big: the job takes 5h by its estimate, and the cap of 4h leaves 3h36m after the margin",
        "  2 jobs do not fit in all, such as t-2.",
        "  To run it, list a larger pool, set `resume: 2` or `spread: 2`, split the task over another axis, "
        "or raise the pool's `cap` or lower its "
        "`margin` in weftd.yml. --force runs it anyway.",
    ]
    forced = planner.json(spec, "--force", pools=pools)
    assert [(session["pool"], session["fits"]) for session in forced["sessions"]] == [("big", False)] * 2
    assert "planned by --force" in forced["warnings"][0] and "\n" not in forced["warnings"][0]


def test_a_refused_spec_makes_no_run(start_daemon):
    daemon = start_daemon("pools: {local: {cap: 1h}}")
    for spec, words in [(SIX, "fits no pool"), ("tasks: {t: {rnu: x}}", "1:13: unknown key 'rnu'")]:
        assert words in daemon.weft("run", daemon.spec(spec), code=2).stderr.decode()
        assert words in daemon.post("/runs", {"spec": spec}, status=422)["detail"]
    assert daemon.get("/runs")["runs"] == []


def test_force_does_not_reach_a_secret_that_the_pool_lacks(planner):
    error = planner.error("tasks: {t: {secrets: [TOKN], run: x}}", "--force", pools={"local": {"secrets": ["TOKEN"]}})
    assert "1:23: the job 't' fits no pool\n  local: it does not list the secret 'TOKN'; did you mean 'TOKEN'?" in error


AGENTLESS = {"local": {}, "mac": {"kind": "github", "repository": "me/proj", "agentless": True}}


@pytest.mark.parametrize("key", ["artifacts: a", "stall: 5m", "rescue: vctip", "needs: lib"])
def test_an_agentless_pool_refuses_what_takes_an_agent(planner, key):
    spec = f"tasks: {{lib: {{artifacts: a, run: x}}, t: {{pool: POOL, {key}, run: x}}}}"
    error = planner.error(spec.replace("POOL", "mac"), "--force", pools=AGENTLESS)
    assert re.search(f"mac: it is agentless, and only an agent can .*`{key.split(':')[0]}`", error)
    assert planner.json(spec.replace("POOL", "[mac, local]"), pools=AGENTLESS)["jobs"][1]["pool"] == "local"


def test_agentless_jobs_have_a_session_each(planner):
    plan = planner.json(SIX, "--pool", "mac", pools=AGENTLESS)
    assert [session["pool"] for session in plan["sessions"]] == ["mac"] * 6
    assert "gets its own session" in plan["warnings"][0]


def test_jobs_with_different_setups_share_no_session(planner):
    plan = planner.json("defaults: {share: s, run: x}\ntasks: {a: {setup: one}, b: {setup: two}, c: {setup: one}}")
    assert [session["jobs"] for session in plan["sessions"]] == [["a", "c"], ["b"]]
    assert len({session["share"] for session in plan["sessions"]}) == 2
    assert "a different `setup`" in plan["warnings"][0]


def test_explain_gives_each_rows_reason_and_line(planner):
    spec = """
        matrix:
          n: [1, 2, 3]
          add: [{n: 4}]
          exclude: [{n: 2}]
        tasks:
          t:
            if: matrix.n != '3'
            run: x
    """
    rows = planner.json(spec, "--explain")["rows"]
    assert [(row["name"], row["planned"], row["reason"], row["line"]) for row in rows] == [
        ("t-1", True, "in the product of the task's axes", 6),
        ("t-2", False, "removed by `exclude`", 4),
        ("t-3", False, "`if` is false", 7),
        ("t-4", True, "listed under `add`", 3),
    ]
    lines = planner.run(spec, "--explain", "--where", "n=2").stdout.decode().splitlines()
    assert lines[1] == "t-2  left out  removed by `exclude`  weft.yml:4  exclude: [{n: 2}]"
    assert lines[-1] == "1 row: 0 planned, 1 left out"


def test_diff_lists_what_changed_since_the_other_spec(planner):
    planner.write("old.yml", "matrix: {n: [1, 2]}\ntasks: {a: {run: x}, b: {over: [], needs: a, run: x}}")
    spec = "params: {p: {}}\nmatrix: {n: [2, 3]}\ntasks: {a: {run: x}, b: {over: [], needs: a, run: y}}"
    assert planner.run(spec, "--diff", "old.yml", "-p", "p=1").stdout.decode().splitlines() == [
        "- a-1",
        "+ a-3",
        "~ b  run, needs",
        "1 added, 1 removed, 1 changed, 1 unchanged",
    ]
    diff = planner.json(spec, "--diff", "old.yml", "-p", "p=1")
    assert diff["added"] == [{"name": "a-3", "task": "a", "matrix": {"n": "3"}}]


def test_a_providers_matrix_has_a_row_for_each_session():
    text = plan_onnxruntime("--format", "github")
    assert text.count("\n") == 1
    rows = json.loads(text)["include"]
    assert (len(rows), sum(len(row["jobs"].split()) for row in rows)) == (14, 54)
    assert (rows[0]["platform"], "python" in rows[0], rows[-1]["cuda"]) == ("linux-64", False, "13.0")
    legs = json.loads(plan_onnxruntime("--format", "azure"))
    assert list(legs.values()) == rows
    assert all(re.fullmatch(r"[A-Za-z]\w{0,99}", name) for name in legs)


@pytest.mark.parametrize("provider", ["github", "azure"])
def test_past_256_rows_the_matrix_is_split(planner, provider):
    spec = {"matrix": {"name": list(range(600))}, "tasks": {"t": {"run": "x"}}}
    parts = planner.json(spec, "--format", provider)["parts"]
    rows = [part["include"] if provider == "github" else list(part.values()) for part in parts]
    assert [len(part) for part in rows] == [256, 256, 88]
    assert [(row["name"], row["weft_name"]) for part in rows for row in part] == [
        (f"{n}", f"t-{n}") for n in range(600)
    ]
    assert planner.json(spec, "--format", provider, "--part", 3) == parts[2]
    assert "has 3 parts" in planner.error(spec, "--format", provider, "--part", 4)


def cap_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (256 << 20, 256 << 20))


DIGITS = list(range(10))


@pytest.mark.plain_build
def test_100000_jobs_are_planned_in_256_mib(planner):
    spec = {"matrix": dict.fromkeys("abcde", DIGITS), "tasks": {"t": {"run": "x", "estimate": "1m"}}}
    plan = planner.json(spec, preexec_fn=cap_memory)
    assert len(plan["jobs"]) == len(plan["sessions"]) == 100_000


ALIAS_BOMB = "x-0: &a0 [x]\n" + "".join(f"x-{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 10)}]\n" for n in range(12))
TOO_LARGE = {
    "product": ({"matrix": dict.fromkeys("abcdefghijkl", DIGITS), "tasks": {"t": {"run": "x"}}}, "1000000000000 rows"),
    "added": ({"matrix": {"add": [{f"a{n}": DIGITS for n in range(30)}]}, "tasks": {"t": {"run": "x"}}}, "limit is"),
    "jobs": ({"matrix": dict.fromkeys("abcdef", DIGITS), "tasks": {"t": {"run": "x"}}}, "limit of 200000 jobs"),
    "text": ({"matrix": dict.fromkeys("abcde", DIGITS) | {"f": "x" * 99_999}, "tasks": {"t": {"run": "x"}}}, "MiB"),
    "alias-bomb": (ALIAS_BOMB, "alias"),
    "alias-cycle": ("matrix: &m {a: [*m]}", "alias"),
    "nesting": ("matrix: " + "[" * 100_000, "nest"),
}


@pytest.mark.plain_build
@pytest.mark.parametrize("spec, words", TOO_LARGE.values(), ids=TOO_LARGE)
def test_what_is_too_large_is_refused_under_a_memory_cap(planner, spec, words):
    error = planner.error(spec, preexec_fn=cap_memory)
    assert error.startswith("weft.yml:") and words in error
