"""A request cannot make the daemon take memory out of proportion to its size."""

import json
import re
from pathlib import Path

import pytest
from byte_path import POOLS, ScriptedAgent, submit_external, tasks

pytestmark = pytest.mark.plain_build

MIB = 1 << 20
SPEC = "name: x\ntasks: {t: {run: 'true'}}\n"
LONG_PATH = "p" * 4000 + ".yml"
# Over 10 MiB once its aliases are expanded.
ALIASES = "a0: &a0\n- x\n" + "".join(f"a{n}: &a{n}\n" + f"- *a{n - 1}\n" * 8 for n in range(1, 6))


def peak_bytes(daemon):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{daemon.process.pid}/status").read_text())[1]) << 10


def task_with(**keys):
    return json.dumps({"name": "x", "tasks": {"t": {"run": "true"} | keys}})


def importing(files, **options):
    return {"spec": task_with(matrix={"from": {"files": list(files)} | options}), "files": files}


SUBMISSIONS = {
    "yaml-pairs": lambda: {"spec": "[" + "a: b," * 900_000 + "]"},
    "long-path": lambda: importing({LONG_PATH: "- a\n" * 100_000}, dialect="list"),
    "aliases-in-many-files": lambda: importing({f"c{n}.yaml": ALIASES for n in range(40)}, dialect="conda"),
    "empty-lines": lambda: importing({"rows.yaml": "\n" * 9_000_000}),
    "fromJSON": lambda: {"spec": task_with(**{"if": "fromJSON(event.a)"}), "event": {"a": "[" + "[]," * MIB * 3}},
}


@pytest.mark.parametrize("name", SUBMISSIONS)
def test_a_submission_that_would_swell_is_refused(daemon, name):
    before = peak_bytes(daemon)
    daemon.post("/plan", SUBMISSIONS[name](), status=422)
    assert peak_bytes(daemon) - before < 200 * MIB


def test_every_route_refuses_json_of_very_many_values(start_daemon):
    daemon = start_daemon({"pools": POOLS})
    agent = ScriptedAgent(daemon, submit_external(daemon, tasks(job="true")))
    before = peak_bytes(daemon)

    def refuses(path, values, **options):
        body = f'{{"spec": {json.dumps(SPEC)}, "event": {{"a": [{"[]," * values}[]]}}}}'
        assert "250000 values" in daemon.post(path, body, status=400, **options)["detail"], path

    for path in "/plan", "/runs":
        refuses(path, 10_000_000)
    for path in "/runs/1/rerun", "/executions":
        refuses(path, 300_000)
    for path in "//agent/next", "//agent/heartbeat", f"{agent.target}/costs", f"{agent.target}/artifacts":
        refuses(path, 300_000, token=agent.token)
    assert peak_bytes(daemon) - before < 200 * MIB
    assert daemon.post("/plan", {"spec": SPEC, "event": {"a": [[]] * 100_000}})["jobs"]
