"""Small repositories for `weft init`, and what it made of them."""

import json
import textwrap

import yaml
from programs import weft


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(textwrap.dedent(text))


def planned(root, *arguments):
    return json.loads(weft("plan", root, "--json", *arguments).stdout)["jobs"]


def spec_of(root):
    return yaml.safe_load((root / "weft.yml").read_text())
