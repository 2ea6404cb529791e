"""Jobs with `cache`, and small projects for them."""

import os
import shutil
import textwrap
from pathlib import Path

import pytest
from conda_tools import tool
from toolchains import run

CMAKE = 'cmake -B "$WEFT_JOB_DIR" -G Ninja -DCMAKE_BUILD_TYPE=Debug && cmake --build "$WEFT_JOB_DIR"'

GREETER = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(greeter C)
        add_executable(app main.c word.c)
        target_include_directories(app PRIVATE include)
        """,
    "include/word.h": '#define WORD "hello"\n',
    "word.c": '#include "word.h"\nconst char* word(void) { return WORD; }\n',
    "main.c": "#include <stdio.h>\nconst char* word(void);\nint main(void) { puts(word()); }\n",
}
BUILD_GREETER = """
    for name in main word; do gcc -g -Iinclude ${FLAGS-} -c $name.c -o "$WEFT_JOB_DIR/$name.o"; done
    gcc "$WEFT_JOB_DIR"/*.o -o "$WEFT_JOB_DIR/app"
    "$WEFT_JOB_DIR/app"
    """


def write_files(folder, files):
    """A file that starts with #! can be run."""
    for name, text in files.items():
        path = Path(folder) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))
        if path.read_text().startswith("#!"):
            path.chmod(0o755)


def commit(folder, files):
    """Gives the options of `weft run` that check it out."""
    write_files(folder, files)
    run("git", "init", "-q", folder)
    run("git", "add", "-A", cwd=folder)
    run("git", "-c", "user.name=t", "-c", "user.email=t@localhost", "commit", "-qm", "files", cwd=folder)
    return "--repository", folder, "--commit", run("git", "rev-parse", "HEAD", cwd=folder).strip()


def cached(script, **keys):
    return {"tasks": {"build": {"cache": True, "run": textwrap.dedent(script)} | keys}}


def counts(daemon, ended, name="build"):
    """(compiled, fetched, uncacheable)"""
    compiles = daemon.job(ended, name)["compiles"]
    return compiles["compiled"], compiles["fetched"], compiles["uncacheable"]


def misses(daemon, ended, name="build"):
    listed = daemon.json("costs", f"{ended['id']}/{name}", "--misses")["misses"]
    return {Path(miss["source"]).name: (miss["reason"], miss["detail"]) for miss in listed}


def warnings(daemon, ended, name="build"):
    return daemon.job(ended, name)["attempts"][-1]["warnings"]


def last_line(daemon, ended, name="build"):
    return daemon.log(ended, name).decode().splitlines()[-1]


@pytest.fixture
def start_store(start_daemon, tmp_path):
    """start_store(ccache="Debian's", pool={}, env={}, **config) gives a daemon whose jobs find that ccache."""

    def start(ccache="Debian's", pool=None, env=None, **config):
        programs = tmp_path / "programs"
        programs.mkdir(exist_ok=True)
        if not (programs / "ccache").exists():
            debians = shutil.which("ccache", path=os.defpath) or pytest.skip("needs ccache")
            (programs / "ccache").symlink_to(debians if ccache == "Debian's" else tool("ccache"))
        variables = {"XDG_CACHE_HOME": tmp_path / "home", "PATH": f"{programs}:{os.environ['PATH']}"} | (env or {})
        pools = {"local": {"kind": "local", "sessions": 3, "cpus": 2} | (pool or {})}
        return start_daemon({"pools": pools} | config, variables)

    return start


@pytest.fixture
def store(start_store):
    return start_store()


@pytest.fixture(params=["Debian's", "conda-forge's"])
def each_store(start_store, request):
    return start_store(request.param)
