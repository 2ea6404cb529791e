"""A CMake project and its recipe pass, and are then broken in twenty ways. The evidence must point at each break."""

import json
import os
import subprocess

import pytest
from compile_jobs import write_files
from conda_tools import tool
from programs import weft
from toolchains import needs

PROJECT = {
    "library/CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(grid C)
        add_custom_command(OUTPUT size.h COMMAND sh ${CMAKE_SOURCE_DIR}/size.sh ${CMAKE_SOURCE_DIR} DEPENDS size.sh)
        add_library(grid SHARED grid.c size.h)
        target_include_directories(grid PRIVATE ${CMAKE_BINARY_DIR})
        add_executable(app main.c)
        target_link_libraries(app grid)
        enable_testing()
        add_test(NAME cells COMMAND app)
        install(TARGETS grid DESTINATION lib)
        install(FILES LICENSE DESTINATION share)
        """,
    "library/size.sh": """
        echo "error: no cache at /tmp/cache-$$, so it is made again"
        size=$(cat "$1/size.txt") || exit
        [ "$size" -le 9 ] || { echo "a grid of $size is more than we ship"; exit 1; }
        echo "#define SIZE $size" > size.h
        """,
    "library/size.txt": "3\n",
    "library/grid.c": '#include "size.h"\nint cells(void) { return SIZE * SIZE; }\n',
    "library/main.c": "int cells(void);\nint main(void) { return cells() != 9; }\n",
    "library/LICENSE": "Do as you like.\n",
    "library/NEWS": "old\n",
    "recipe/news.patch": "--- a/NEWS\n+++ b/NEWS\n@@ -1 +1 @@\n-old\n+new\n",
    "recipe/recipe.yaml": """
        package: {name: grid, version: "1"}
        source: {path: ../library, patches: [news.patch]}
        build:
          script:
            - optional-probe || true
            - cmake -B build -G Ninja -DCMAKE_INSTALL_PREFIX=$PREFIX
            - cmake --build build --target install
        requirements: {host: []}
        tests:
          - script: [test -f $PREFIX/lib/libgrid.so]
          - package_contents: {files: [share/LICENSE]}
        about: {license_file: LICENSE}
        """,
    "channel/noarch/repodata.json": "{}",
}
CLEAN_UP = """trap 'echo "stop-server: error: nothing listens on port $RANDOM"' EXIT; optional-probe || true; """
SCRIPTS = {
    "cmake": "cmake -S library -B b; cmake --build b -j2; ctest --test-dir b; cmake --install b --prefix out",
    "recipe": 'rattler-build build -r recipe -c "file://$PWD/channel" --output-dir out',
}
LISTS, RECIPE = "library/CMakeLists.txt", "recipe/recipe.yaml"
# How it is built; a file, the text in it and what replaces that; the cause, and what the evidence holds.
BREAKS = [
    ("cmake", LISTS, "VERSION 3.21", "VERSION 9.1", "toolchain", "9.1 or higher"),
    ("cmake", LISTS, "enable_testing()", "find_package(Halo REQUIRED)", "configure-error", "Halo"),
    ("cmake", LISTS, "app main.c", "app mian.c", "configure-error", "mian.c"),
    ("cmake", LISTS, "COMMAND sh ", "COMMAND swigg ", "toolchain", "swigg"),
    ("cmake", LISTS, "app grid)", "app grid halo)", "link-error", "-lhalo"),
    ("cmake", LISTS, "FILES LICENSE", "FILES COPYING", "configure-error", "COPYING"),
    ("cmake", "library/size.txt", "3", "12", "unknown", "more than we ship"),
    ("cmake", "library/size.sh", "size.txt", "sizes.txt", "unknown", "sizes.txt"),
    ("cmake", "library/grid.c", "* SIZE", "* WIDTH", "compile-error", "WIDTH"),
    ("cmake", "library/grid.c", "int cells", "int all_cells", "link-error", "`cells'"),
    ("cmake", "library/main.c", "!= 9", "!= 8", "test-failure", "cells"),
    ("recipe", "library/NEWS", "old", "other", "patch", "news.patch"),
    ("recipe", RECIPE, "[news.patch]", "[gone.patch]", "patch", "gone.patch"),
    ("recipe", RECIPE, "host: []", "host: [libhalo >=2]", "dependency", "libhalo"),
    ("recipe", RECIPE, 'version: "1"', 'version: "${{ verison }}"', "configure-error", "verison"),
    ("recipe", RECIPE, "cmake --build", "cmaek --build", "toolchain", "cmaek"),
    # For this one and the licence, rattler-build's log does not name the file.
    ("recipe", RECIPE, "lib/libgrid.so", "lib/libgrid.so.1", "test-failure", "Test failed"),
    ("recipe", RECIPE, "share/LICENSE", "share/README", "output-validation", "share/README"),
    ("recipe", RECIPE, "license_file: LICENSE", "license_file: COPYING", "output-validation", "No license files"),
    ("recipe", "library/size.txt", "3", "12", "unknown", "more than we ship"),
]


def build(folder, how, log):
    programs = folder / "programs"
    programs.mkdir()
    if how == "recipe":
        (programs / "rattler-build").symlink_to(tool("rattler-build"))
    env = {"PATH": f"{programs}:{os.environ['PATH']}", "HOME": str(folder), "LANG": "C.UTF-8"}
    with log.open("wb") as out:
        command = ["bash", "-ec", CLEAN_UP + SCRIPTS[how]]
        return subprocess.run(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out).returncode


@pytest.fixture(scope="module")
def passing_log(tmp_path_factory):
    logs = {}

    def of(how):
        if how not in logs:
            folder = tmp_path_factory.mktemp("passing")
            write_files(folder, PROJECT)
            assert build(folder, how, folder / "log") == 0, (folder / "log").read_text()
            logs[how] = folder / "log"
        return logs[how]

    return of


@needs("cmake", "ninja", "make")
@pytest.mark.parametrize("case", BREAKS, ids=[f"{how} {new}" for how, _, _, new, _, _ in BREAKS])
def test_the_evidence_points_at_the_break(passing_log, tmp_path, case):
    how, file, old, new, cause, evidence = case
    write_files(tmp_path, PROJECT | {file: PROJECT[file].replace(old, new)})
    assert build(tmp_path, how, tmp_path / "log") != 0
    found = json.loads(weft("diagnose", tmp_path / "log", "--passed", passing_log(how), "--json").stdout)
    assert evidence in found["evidence"], found
    assert (found["cause"], found["retry"]) == (cause, False), found
