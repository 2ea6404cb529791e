"""Reads the part of Azure's pipeline language that weft's own files use, since Azure has no local runner."""

import re
import subprocess
from typing import Any

from fake_runner import JOB_TOKEN, Machine

CONDITION = re.compile(r"\$\{\{ if (eq|ne)\(parameters\.(\w+), '(.*)'\) \}\}")


def bind_parameters(pipeline: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """Raises ValueError as Azure refuses."""
    declared = {parameter["name"]: parameter for parameter in pipeline.get("parameters", [])}
    if unknown := given.keys() - declared:
        raise ValueError(f"Unexpected parameter '{min(unknown)}'")
    if missing := [name for name, parameter in declared.items() if name not in given and "default" not in parameter]:
        raise ValueError(f"A value for the '{missing[0]}' parameter must be provided.")
    return {name: given.get(name, parameter.get("default")) for name, parameter in declared.items()}


def expand(node: Any, parameters: dict[str, Any]) -> Any:
    """Template expressions: `parameters.NAME`, and `if eq`, `if ne` and `else` as keys."""
    held = False

    def holds(key: str) -> bool:
        nonlocal held
        match = CONDITION.fullmatch(key)
        assert match or key == "${{ else }}", key
        held = (parameters[match[2]] == match[3]) == (match[1] == "eq") if match else not held
        return held

    if isinstance(node, str):
        whole = re.fullmatch(r"\$\{\{ parameters\.(\w+) \}\}", node)
        if whole and isinstance(parameters[whole[1]], dict):
            return parameters[whole[1]]
        return re.sub(r"\$\{\{ parameters\.(\w+) \}\}", lambda match: str(parameters[match[1]]), node)
    if isinstance(node, dict):
        members = {}
        for key, value in node.items():
            if not key.startswith("${{"):
                members[key] = expand(value, parameters)
            elif holds(key):
                members |= expand(value, parameters)
        return members
    if isinstance(node, list):
        items = []
        for item in node:
            key = next(iter(item)) if isinstance(item, dict) else ""
            if not key.startswith("${{"):
                items.append(expand(item, parameters))
            elif holds(key):
                items += expand(item[key], parameters)
        return items
    return node


def run_steps(
    machine: Machine, steps: list[dict[str, Any]], variables: dict[str, str], secrets: dict[str, str], origin: str
) -> bool:
    """Variables that the steps set are added to `variables`. A secret reaches only the steps that map it."""
    sources = machine.folder / "sources"
    variables |= {"Agent.OS": "Linux", "Agent.OSArchitecture": "X64", "TF_BUILD": "True"}
    variables |= {"Agent.TempDirectory": str(machine.folder / "temp"), "Build.SourcesDirectory": str(sources)}
    sources.mkdir()
    secrets = dict(secrets)

    def with_macros(text: str) -> str:
        return re.sub(r"\$\(([\w.]+)\)", lambda match: (variables | secrets).get(match[1], match[0]), text)

    for step in steps:
        if step.get("checkout") == "self":
            login = f"http.{origin}.extraheader=AUTHORIZATION: bearer {JOB_TOKEN}"
            clone = ["clone", "-c", login] if step.get("persistCredentials") else ["-c", login, "clone"]
            depth = [f"--depth={step['fetchDepth']}", "--no-single-branch"] if step.get("fetchDepth") else []
            subprocess.run(["git", *clone, "-q", *depth, origin, sources], check=True)
        if "bash" not in step:
            continue
        env = {name.upper().replace(".", "_"): value for name, value in variables.items()}
        env |= {name: with_macros(value) for name, value in step.get("env", {}).items()}
        done = machine.run_step(step["displayName"], ["bash", "-c", with_macros(step["bash"])], env, sources)
        commands = re.findall(
            r"##vso\[task\.setvariable variable=(\w+)([^]]*)\](.*)", done.output.decode(errors="replace")
        )
        for name, properties, value in commands:
            (secrets if "issecret=true" in properties.lower() else variables)[name] = value
        if done.code != 0:
            if not machine.stopping:
                machine.messages.append(f"Bash exited with code '{done.code}'.")
            return False
    return True
