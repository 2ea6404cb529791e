"""Stands in for actions/upload-artifact, download-artifact and cache under act, after their documentation.

A folder holds what GitHub would. Unlike GitHub's, the cache ignores `path`, which act makes anew for each job.
"""

import fnmatch
import json
import os
import re
import shutil
import sys
import time
from pathlib import Path
from urllib.parse import quote, unquote

DEFAULT_BRANCH = "refs/heads/main"
INPUTS = {
    "upload-artifact": ["name", "path", "include-hidden-files", "if-no-files-found"],
    "download-artifact": ["pattern", "merge-multiple", "path"],
    "cache/restore": ["path", "key", "restore-keys"],
    "cache/save": ["path", "key"],
}


def install(folder: Path) -> list[str]:
    """Gives act's options."""
    for action, inputs in INPUTS.items():
        step = {"shell": "bash", "run": f"{sys.executable} -S {__file__} {folder} {action}"}
        step["env"] = {"FAKE_INPUTS": "${{ toJSON(inputs) }}"}
        text = {"inputs": {name: {"default": ""} for name in inputs}, "runs": {"using": "composite", "steps": [step]}}
        (folder / "actions" / action).mkdir(parents=True)
        (folder / "actions" / action / "action.yml").write_text(json.dumps(text))
    return [f"--local-repository=actions/{path.name}@v4={path}" for path in (folder / "actions").iterdir()]


def copy_files(source: Path, target: Path, hidden: bool = True) -> None:
    """As an artifact keeps them: no empty folder, link or mode."""
    for path in source.rglob("*"):
        relative = path.relative_to(source)
        if path.is_file() and (hidden or not any(part.startswith(".") for part in relative.parts)):
            assert not re.search(r'[":<>|*?\r\n]', str(relative)), f"the path {relative} is not valid in an artifact"
            (target / relative).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, target / relative)


def upload(artifacts: Path, inputs: dict[str, str]) -> None:
    assert not re.search(r'[":<>|*?\r\n\\/]', inputs["name"]), "the artifact's name is not valid"
    assert not (artifacts / inputs["name"]).exists(), "(409) Conflict: an artifact with this name already exists"
    copy_files(Path(inputs["path"]), artifacts / inputs["name"], inputs["include-hidden-files"] == "true")


def download(artifacts: Path, inputs: dict[str, str]) -> None:
    pattern = inputs["pattern"]
    choices = pattern[1:-1].split(",") if re.fullmatch(r"\{.*,.*\}", pattern) else [pattern]
    for artifact in artifacts.glob("*"):
        if any(fnmatch.fnmatchcase(artifact.name, choice) for choice in choices):
            print(f"Downloading {artifact.name}")
            copy_files(artifact, Path(inputs["path"]) / ("" if inputs["merge-multiple"] == "true" else artifact.name))


def restore(caches: Path, refs: list[str], keys: list[str], path: Path) -> None:
    """The newest entry that starts with the first key that has any, of the first ref that has any."""
    for ref in refs:
        entries = sorted((caches / quote(ref, safe="")).glob("*"), key=lambda entry: -entry.stat().st_mtime_ns)
        for entry in (entry for key in keys for entry in entries if unquote(entry.name).startswith(key)):
            print(f"Cache restored from key: {unquote(entry.name)}")
            shutil.copytree(entry, path, dirs_exist_ok=True)
            return


def save(caches: Path, ref: str, key: str, path: Path) -> None:
    """An entry is never replaced."""
    assert len(key) <= 512 and "," not in key, "Key Validation Error"
    entry = caches / quote(ref, safe="") / quote(key, safe="")
    if not entry.exists():
        staged = shutil.copytree(path, caches / f"staged-{os.getpid()}")
        os.utime(staged, ns=(time.time_ns(), time.time_ns()))
        entry.parent.mkdir(exist_ok=True)
        staged.rename(entry)


def main(folder: Path, action: str) -> None:
    inputs, ref = json.loads(os.environ["FAKE_INPUTS"]), os.environ["GITHUB_REF"]
    if action == "cache/restore":
        keys = [inputs["key"], *inputs["restore-keys"].splitlines()]
        restore(folder / "caches", [ref, DEFAULT_BRANCH], keys, Path(inputs["path"]))
    elif action == "cache/save":
        save(folder / "caches", ref, inputs["key"], Path(inputs["path"]))
    else:
        (upload if action == "upload-artifact" else download)(
            folder / "artifacts" / os.environ["GITHUB_RUN_ID"], inputs
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2])
