"""Runs a workflow for the fake GitHub: with act, or with a reader of just what the workers use, which starts faster."""

import os
import re
import shutil
from pathlib import Path

import yaml
from fake_runner import Machine

ACT = shutil.which("act", path=f"{os.environ.get('WEFT_TOOLS', '')}/bin:{os.environ['PATH']}")


def has_only_loopback() -> bool:
    """Whether this network namespace has no route."""
    return len(Path("/proc/net/route").read_text().splitlines()) <= 1


def act_command(event: str, workflow: Path, labels: list[str], **lists: dict[str, str]) -> list[str]:
    """`lists` maps act's --input, --var, --secret or --env to its values."""
    assert has_only_loopback(), "act opens a socket to a public address; mark the test `loopback_only`"
    command = [str(ACT), event, "-W", str(workflow), "--no-cache-server", "--container-daemon-socket", "-"]
    command += ["--secret", "GITHUB_TOKEN=ghs_of_the_job"] + [f"--platform={label}=-self-hosted" for label in labels]
    return command + [f"--{option}={k}={v}" for option, values in lists.items() for k, v in values.items()]


def run_with_act(machine: Machine, workflow: Path, labels: list[str], context: dict, env: dict[str, str]) -> bool:
    lists = {"input": context["inputs"], "var": context["vars"], "secret": context["secrets"], "env": env}
    command = act_command("workflow_dispatch", workflow, labels, **lists)
    # act is one process, so the API shows the whole job as its last step.
    (job,) = yaml.safe_load(workflow.read_text())["jobs"].values()
    return (
        machine.run_step(
            job["steps"][-1]["name"], command, {"ACT_DISABLE_VERSION_CHECK": "1"}, machine.folder / "temp"
        ).code
        == 0
    )


def fill(text: str, context: dict) -> str:
    def first_set(match: re.Match) -> str:
        choices = (choice.split(".") for choice in match[1].split(" || "))
        return next(filter(None, (context[group].get(name) for group, name in choices)), "")

    return re.sub(r"\$\{\{ ([\w.| ]+) \}\}", first_set, text)


def run_directly(machine: Machine, workflow: Path, context: dict, env: dict[str, str]) -> bool:
    (job,) = yaml.safe_load(workflow.read_text())["jobs"].values()
    exported = machine.folder / "exported"
    exported.touch()
    env = env | {"RUNNER_OS": "Linux", "RUNNER_ARCH": "X64", "RUNNER_TEMP": str(machine.folder / "temp")}
    env |= {"GITHUB_ACTIONS": "true", "GITHUB_ENV": str(exported)}
    for step in job["steps"]:
        if "if" in step and not context["inputs"].get(re.fullmatch(r"inputs\.(\w+) != ''", step["if"])[1]):
            continue
        own = {name: fill(value, context) for name, value in (job.get("env", {}) | step.get("env", {})).items()}
        own |= dict(line.split("=", 1) for line in exported.read_text().splitlines())
        code = machine.run_step(step["name"], ["bash", "-eo", "pipefail", "-c", step["run"]], env | own).code
        if code != 0:
            if not machine.stopping:
                machine.messages.append(f"Process completed with exit code {code}.")
            return False
    return True
