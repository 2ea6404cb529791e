"""`weft report`: one page through a daemon and a folder, on which users' text stays text."""

import json
import random
import re
import shutil
import subprocess
from html.parser import HTMLParser

import pytest
from compile_jobs import commit
from programs import weft

TRICKS = [
    "[click](http://127.0.0.1/x)",
    "![x](y)",
    "<img src=x>",
    "</details><h1>",
    "www.example.org",
    "a@example.org",
    "@someone",
    "#12",
    "**bold** _it_ ~~gone~~",
    "# head",
    "| a | b |",
    "\\|",
    "`",
    "``` x",
    "\\",
    "&lt;",
    "$x$",
    ":tada:",
    "::error::forged",
    "##[error]forged",
    "##vso[task.complete]forged",
    "%0A::warning::forged",
    "\x1b[2J",
    "\n",
    "\r",
    "\n\n",
    " ",
]
OWN_TAGS = {"h2", "h3", "h4", "p", "code", "pre", "blockquote", "strong", "em", "ul", "li", "details", "summary"}
OWN_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


class Rendered(HTMLParser):
    """A page as GitHub's own parser reads it. `prose` is what is outside code."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.prose, self.in_code = [], "", False
        program = shutil.which("cmark-gfm") or pytest.skip("needs cmark-gfm")
        extensions = [word for name in ("table", "autolink", "strikethrough") for word in ("-e", name)]
        self.feed(subprocess.run([program, "--unsafe", *extensions], input=page, capture_output=True).stdout.decode())

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.in_code = tag == "code"

    def handle_endtag(self, tag):
        self.in_code = False

    def handle_data(self, data):
        self.prose += "" if self.in_code else data


def without_figures(page):
    """Times and memory differ from run to run, and so does the order of the longest jobs."""
    return sorted(re.sub(r"\d[\d.]* ?(ms|s|[KMG]i?B)\b", "N", page.decode()).splitlines())


def test_a_daemon_and_a_folder_give_the_same_page(daemon, tmp_path):
    wheel = {"run": '[ "$MATRIX_SIMD" = vec ] || [ "$MATRIX_PYTHON" = 3.9 ] || gcc -fsyntax-only bad.c', "retries": 0}
    tasks = {"wheel": wheel, "check": {"needs": ["wheel"], "run": "true"}}
    tasks["docs"] = {"over": [], "run": "exit 3", "allow-failure": True}
    spec = {"name": "ci", "matrix": {"python": ["3.9", "3.10"], "simd": ["vec", "novec"]}, "tasks": tasks}
    commit(daemon.source, {"weft.yml": json.dumps(spec), "bad.c": "int bad = missing;\n"})
    daemon.weft("run", code=1)
    weft("run", "--here", "--results", tmp_path / "results", cwd=daemon.source, code=1)
    page = weft("report", "--results", tmp_path / "results", cwd=daemon.source).stdout
    print(page.decode())
    assert without_figures(daemon.weft("report", "last").stdout) == without_figures(page)
    assert page.startswith("## ❌ `ci` failed: 2 failed, 1 skipped, 6 passed\n".encode())
    assert re.search(r"compile-error.*bad.c:1:11: error.*allowed to fail.*`3.9`.*`3.10` \| ❌", page.decode(), re.S)


@pytest.mark.parametrize("seed", range(6))
def test_a_forks_text_is_neither_markup_nor_a_command(tmp_path, seed):
    chance = random.Random(seed)

    def text(length=8):
        return "".join(chance.choices(TRICKS, k=length))

    for code in range(4):
        options = ["--results", "results", f"--name={text()}", f"--matrix=a={code}{text(2)}", f"--matrix=b={text(2)}"]
        script = f'printf "x.c:1:1: error: %s\\n" "$0"; exit {code}'
        weft("exec", *options, "--", "sh", "-c", script, text(12), cwd=tmp_path, code=code)
    env = {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": tmp_path / "summary", "GITHUB_HEAD_REF": text()}
    options = ["--results", "results", "--expect", "4"]
    recap = weft("report", *options, "--summary", cwd=tmp_path, env=env).stdout.decode()
    page = (tmp_path / "summary").read_bytes()
    assert b"3 failed, 1 passed" in page

    shown = Rendered(page)
    assert set(shown.tags) <= OWN_TAGS and shown.tags.count("h2") == shown.tags.count("details") == 1
    assert not re.search(r"[@#<$*|\[]|:tada:", shown.prose)
    commands = [line for line in re.split(r"[\r\n]", recap + page.decode()) if re.search(r"^\s*::|##(vso)?\[", line)]
    assert len(commands) == 3 and all(
        re.fullmatch(r"::error title=[^:,]*::(?!.*##(vso)?\[).*", one) for one in commands
    )


def test_a_large_run_fits_a_comment_and_keeps_its_failures(tmp_path):
    spec = {"matrix": {"a": list(range(100)), "b": list(range(50))}, "tasks": {"t": {"run": "true"}}}
    (tmp_path / "weft.yml").write_text(json.dumps(spec))
    page = weft("report", "--results", "absent", cwd=tmp_path).stdout
    assert len(page) < 60_000 and b"5000 failed" in page and b"and 4992 more" in page


def test_a_page_is_no_greener_than_the_gate(tmp_path):
    weft("exec", "--results", "results", "--", "true", cwd=tmp_path)
    page = weft("report", "--results", "results", "--expect", "2", cwd=tmp_path).stdout.decode()
    assert page.startswith("## ❌") and "results of 1 job" in page
    assert "is not missed" in weft("report", "--results", "results", cwd=tmp_path).stdout.decode()
    assert b"goes with --results" in weft("report", "--history", "h", code=2).stderr
