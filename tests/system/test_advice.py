"""Advice that holds when it is followed, from real runs and compilers. Its pages are tested in tests/browser."""

import pytest
from job_scripts import HOLD
from pool_rigs import RIGS, serve, submit
from programs import wait_until, weft
from test_openapi import check_reply
from toolchains import launch, needs, report

TENSOR_KERNEL = r"""
__global__ void multiply(float* c, unsigned a, unsigned b) {
#if __CUDA_ARCH__ >= 800
  asm volatile("mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%4}, {%5}, {%0,%1,%2,%3};"
               : "+f"(c[0]), "+f"(c[1]), "+f"(c[2]), "+f"(c[3]) : "r"(a), "r"(b));
#else
  asm volatile("brkpt;");
#endif
}
"""


@needs("nvcc")
def test_a_list_whose_code_traps_is_warned_of_and_a_link_is_told_from_its_compile(tmp_path):
    (tmp_path / "k.cu").write_text(TENSOR_KERNEL)
    targets = ["-gencode=arch=compute_75,code=[sm_75,compute_75]", "-gencode=arch=compute_80,code=sm_80"]
    command = ["nvcc", "-shared", "-Xcompiler", "-fPIC", "k.cu", "-o", "k.so", *targets]
    launch(tmp_path, *command, env={"WEFT_PROFILE": "arch"})
    advise = ["advise", "arch", "--costs", tmp_path / "costs"]
    trimmed = weft(*advise, "--keep", "75")
    assert b"compute_75 has 1 more trap than compute_80 and lacks its mma.sync" in trimmed.stderr
    assert b"May trap: 8.0: A100" in trimmed.stdout and b"Sizes are of k.so" in trimmed.stdout
    assert b"Nothing fits" in weft(*advise, "--fit", "1ms", code=1).stdout
    totals = report("costs", tmp_path / "costs")["totals"]
    assert 0 < totals["link_cpu_seconds"] < totals["cpu_seconds"] / 2


def test_time_that_was_not_measured_as_linking_is_not_called_so(tmp_path):
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    launch(tmp_path, "gcc", "main.c", "-o", "app")
    told = weft("costs", tmp_path / "costs")
    assert b"with no link measured" in told.stdout and b"1 command compiled and linked in one" in told.stderr
    (tmp_path / "costs/.ninja_log").write_text("# ninja log v5\n0\t4000\t0\tlibkernels.so\t1\n")
    assert report("costs", tmp_path / "costs")["totals"]["link_cpu_seconds"] == 4


def test_savings_name_the_jobs_and_are_what_the_next_plan_saves(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 4}}")
    tasks = {name: {"setup": f"sleep 0.4 # {name}", "run": "true"} for name in ("docs", "lint")}
    tasks |= {name: {"setup": "sleep 0.4", "run": "true"} for name in ("sdist", "wheel")}
    run = daemon.run({"tasks": tasks})
    daemon.json("rerun", run["id"], "--job", "docs")
    advice = daemon.json("advise", "overhead")
    [row] = [row for row in advice["setup"] if row["what"] == "setup"]
    assert row["job_names"] == ["sdist", "wheel"] and advice["queue"][0]["jobs"] == 4
    assert row["advice"].encode() in daemon.weft("advise", "overhead").stdout

    before = daemon.json("plan", daemon.spec({"tasks": tasks}))
    for task in row["tasks"]:
        tasks[task]["share"] = row["share"]
    after = daemon.json("plan", daemon.spec({"tasks": tasks}))
    assert after["warnings"] == [] and len(after["sessions"]) == 3
    assert 60 * (before["runner_minutes"] - after["runner_minutes"]) == pytest.approx(row["saved_seconds"], abs=0.07)


@pytest.mark.parametrize("counter", ["[9/36] Building CXX object a.o", "  [ 25%] Building C object a.o"])
def test_a_build_that_meets_the_cap_is_projected_from_its_counter(start_daemon, counter):
    daemon = start_daemon("pools: {local: {kind: local, cap: 4s}}")
    spec = {"tasks": {"build": {"run": f"echo '{counter}'; echo 'a.c:1: warning: x[1/2] '; sleep 600"}}}
    [job] = daemon.run(spec, code=1)["jobs"]
    assert "25% done, so all of it would take about" in job["advice"]
    [planned] = daemon.json("plan", daemon.spec(spec))["jobs"]
    assert planned["estimate_source"].endswith("(projected)")
    assert planned["estimate_seconds"] == pytest.approx(4 * job["seconds"], abs=0.01)


def test_the_commands_say_what_a_job_waits_for(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, sessions: 4, cpus: 2, capacity: {cpus: 3}}}")
    run = daemon.submit({"tasks": {"a": {"run": HOLD}, "b": {"run": HOLD}, "c": {"needs": "a", "run": "true"}}})
    daemon.wait_for(run, "a", "running")
    full = b"waits for the `capacity` of local: 2 of 3 cpus are in use, and a runner takes 2"
    assert full in daemon.weft("status", "last/b").stdout and full in daemon.weft("pools").stdout
    assert daemon.json("status", "last")["jobs"][2]["waiting"] == {"reason": "needs", "detail": "a"}
    check_reply(daemon.get("/openapi.json"), "GET", "/waits", daemon.request("GET", "/waits"))


@pytest.mark.parametrize(("status", "headers", "words"), [(403, {"Retry-After": "600"}, "GitHub"), (503, {}, "503")])
def test_a_provider_in_trouble_is_the_reason_and_not_a_full_pool(request, start_daemon, status, headers, words):
    rig = RIGS["github"](request)
    daemon = serve(start_daemon, rig, sessions=1)
    rig.fake.fail("POST", rig.dispatches, status, headers=headers, times=1000)
    run = submit(daemon, {"a": {"run": "true"}, "b": {"run": "true"}})
    [wait] = wait_until(lambda: [wait for wait in daemon.get("/waits")["waits"] if wait["reason"] == "provider"])
    assert words in wait["detail"] and wait["jobs"] == [job["id"] for job in run["jobs"]]
