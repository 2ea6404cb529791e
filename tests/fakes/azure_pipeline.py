"""Runs a whole Azure pipeline that has no daemon: its jobs, their matrices, and the tasks for caches and artifacts."""

import fnmatch
import json
import re
import subprocess
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import github_actions
import yaml
from azure_runner import bind_parameters, expand
from fake_runner import Machine

Variables = dict[str, str]


class Build:
    """One run. `folder` holds what outlasts it, and `variables` are those that Azure sets for its event."""

    def __init__(self, folder: Path, checkout: Path, variables: Variables) -> None:
        self.folder, self.checkout, self.variables = folder, checkout, variables
        self.artifacts = folder / "artifacts" / variables["Build.BuildId"]
        self.jobs: dict[str, dict[str, Any]] = {}
        self.logs: dict[str, str] = {}

    def run(self, pipeline: Path) -> dict[str, str]:
        """Each job's result."""
        document = yaml.safe_load(pipeline.read_text())
        for job in document["jobs"]:
            names = job.get("dependsOn", [])
            needs = {name: self.jobs[name] for name in ([names] if isinstance(names, str) else names)}
            self.jobs[job["job"]] = state = {"result": "Skipped", "outputs": {}}
            if not holds(job.get("condition", "succeeded()"), needs):
                continue
            own = {name: evaluate(value, needs) for name, value in job.get("variables", {}).items()}
            rows = job.get("strategy", {}).get("matrix", {"__default": {}})
            rows = json.loads(evaluate(rows, needs)) if isinstance(rows, str) else rows
            own |= {"System.PhaseName": job["job"], "System.TotalJobsInPhase": str(len(rows))}
            steps = [step for listed in job["steps"] for step in steps_of(listed, pipeline.parent)]
            variables = document["variables"] | self.variables | own
            passed = [self.run_row(steps, variables | row | {"System.JobName": name}) for name, row in rows.items()]
            state["result"] = "Succeeded" if all(passed) else "Failed"
        return {name: state["result"] for name, state in self.jobs.items()}

    def run_row(self, steps: list[dict[str, Any]], variables: Variables) -> bool:
        job = variables["System.PhaseName"]
        machine = Machine(self.folder / f"{variables['Build.BuildId']}-{job}-{variables['System.JobName']}")
        sources = machine.folder / "sources"
        (machine.folder / "temp").mkdir(parents=True)
        subprocess.run(["git", "clone", "-q", self.checkout, sources], check=True)
        variables |= {"Agent.OS": "Linux", "Agent.OSArchitecture": "X64", "TF_BUILD": "True", "System.JobAttempt": "1"}
        variables |= {"Agent.TempDirectory": str(machine.folder / "temp"), "Build.SourcesDirectory": str(sources)}
        passed, caches = True, []

        def with_macros(text: str) -> str:
            return re.sub(r"\$\(([\w.]+)\)", lambda match: variables.get(match[1], match[0]), text)

        for step in steps:
            wanted = re.fullmatch(r"and\((\w+)\(\), ne\(variables\.(\w+), ''\)\)", step.get("condition", ""))
            if not (passed or (wanted and wanted[1] == "always")) or (wanted and not variables.get(wanted[2])):
                continue
            if "task" in step:
                self.run_task(step["task"], {name: with_macros(text) for name, text in step["inputs"].items()}, caches)
            elif "bash" in step:
                env = {name.upper().replace(".", "_"): value for name, value in variables.items()}
                env |= {name: with_macros(value) for name, value in step.get("env", {}).items()}
                done = machine.run_step("", ["bash", "-c", with_macros(step["bash"])], env, sources)
                passed, text = done.code == 0, done.output.decode(errors="replace")
                self.logs[job] = self.logs.get(job, "") + text
                for name, output, value in re.findall(r"##vso\[task\.setvariable variable=(\w+)(;[^]]*)?\](.*)", text):
                    value = value.replace("%0A", "\n").replace("%AZP25", "%")
                    if output:
                        self.jobs[job]["outputs"][f"{step['name']}.{name}"] = value
                    else:
                        variables[name] = value
        for key, path in caches if passed else []:
            github_actions.save(self.folder / "caches", variables["Build.SourceBranch"], key, path)
        return passed

    def run_task(self, task: str, inputs: Variables, caches: list[tuple[str, Path]]) -> None:
        if task == "Cache@2":
            assert not re.search(r"[./]", inputs["key"]), "such a part of a key is taken for a file"
            keys = [inputs["key"], *(f"{key} | " for key in inputs["restoreKeys"].splitlines())]
            refs = [self.variables["Build.SourceBranch"], github_actions.DEFAULT_BRANCH]
            github_actions.restore(self.folder / "caches", refs, keys, Path(inputs["path"]))
            caches.append((inputs["key"], Path(inputs["path"])))
        elif task == "PublishPipelineArtifact@1":
            (self.artifacts / inputs["artifact"]).mkdir(parents=True)
            github_actions.copy_files(Path(inputs["targetPath"]), self.artifacts / inputs["artifact"])
        else:
            assert task == "DownloadPipelineArtifact@2"
            # With no artifact named, a pattern starts with an artifact's name, and each gets a folder of its own.
            for artifact in self.artifacts.glob("*"):
                if any(fnmatch.fnmatchcase(f"{artifact.name}/", one) for one in inputs["itemPattern"].splitlines()):
                    github_actions.copy_files(artifact, Path(inputs["targetPath"]) / artifact.name)

    def summary(self, job: str) -> str:
        files = re.findall(r"##vso\[task\.uploadsummary\](.*)", self.logs[job])
        return "".join(Path(unquote(file)).read_text() for file in files)


def steps_of(step: dict[str, Any], folder: Path) -> list[dict[str, Any]]:
    if "template" not in step:
        return [step]
    template = yaml.safe_load((folder / step["template"]).read_text())
    return expand(template["steps"], bind_parameters(template, step["parameters"]))


def evaluate(expression: str, needs: dict[str, Any]) -> str:
    if expression == "$[ convertToJson(dependencies) ]":
        return json.dumps(needs, indent=2)
    job, name = re.fullmatch(r"\$\[ dependencies\.(\w+)\.outputs\['(.*)'\] \]", expression).groups()
    return needs[job]["outputs"].get(name, "")


def holds(condition: str, needs: dict[str, Any]) -> bool:
    if less := re.fullmatch(r"and\(not\(canceled\(\)\), lt\((\d+), (.*)\)\)", condition):
        return int(less[1]) < int(evaluate(f"$[ {less[2]} ]", needs) or 0)
    all_passed = all(job["result"] == "Succeeded" for job in needs.values())
    return {"always()": True, "not(canceled())": True, "succeeded()": all_passed}[condition]
