"""Build systems reach the compile store with no change to their scripts."""

import shutil
import sys

import pytest
from compile_jobs import CMAKE, GREETER, cached, commit, counts, last_line, warnings, write_files
from conda_tools import tool
from toolchains import needs

MAKEFILE = "app: main.o word.o\n\t$(CC) $^ -o $@\nCPPFLAGS = -Iinclude -MMD\n"
MESON = "project('greeter', 'c')\nexecutable('app', 'main.c', 'word.c', include_directories: 'include')\n"
SETUP = """
    from setuptools import Extension, setup
    setup(name="greeter", ext_modules=[Extension("greeter", ["main.c", "word.c"], include_dirs=["include"])])
    """
# As scikit-build-core builds under pip: in one new temporary folder, with headers from another.
ISOLATED = """
    env=$(mktemp -d -t pip-build-env-XXXXXXXX); build=$(mktemp -d)/build
    trap 'rm -r "$env" "${build%/*}"' EXIT
    mkdir "$env/overlay"; cp include/word.h "$env/overlay"; rm -r include
    cmake -B "$build" -G Ninja -DCMAKE_C_FLAGS="-g -isystem $env/overlay" && cmake --build "$build" && "$build/app"
    """
BUILDS = {
    "make": "make -j && ./app",
    "cmake": CMAKE.replace("-G Ninja", "") + ' && "$WEFT_JOB_DIR/app"',
    "meson": 'meson setup "$WEFT_JOB_DIR" && meson compile -C "$WEFT_JOB_DIR" && "$WEFT_JOB_DIR/app"',
    "setuptools": f'{sys.executable} setup.py -q build_ext -t "$WEFT_JOB_DIR" -b .; strings *.so | grep -x hello',
    "isolated": ISOLATED,
}


@needs("make", "cmake", "ninja", "meson")
@pytest.mark.parametrize("system", BUILDS)
def test_a_fresh_checkout_compiles_nothing(store, tmp_path, system):
    files = GREETER | {"Makefile": MAKEFILE, "meson.build": MESON, "setup.py": SETUP}
    checkout = commit(tmp_path / "repository", files)
    for expected in (2, 0, 0), (0, 2, 0):
        run = store.run(cached(BUILDS[system]), *checkout)
        assert (counts(store, run), last_line(store, run), warnings(store, run)) == (expected, "hello", [])


@needs("nvcc")
def test_pytorchs_nvcc_command_line_is_stored(each_store):
    daemon = each_store
    write_files(daemon.source, {"k.cu": '#include "k.h"\n__global__ void k() {}\n', "k.h": "\n"})
    script = """
        cd "$WEFT_JOB_DIR"
        export CUDA_HOME=$(dirname "$(dirname "$(command -v nvcc)")")
        $PYTORCH_NVCC --generate-dependencies-with-compile --dependency-output "$PWD/k.o.d" -I"$CUDA_HOME/include" \\
          -c -c "$OLDPWD/k.cu" -o "$PWD/k.o" -D__CUDA_NO_HALF_OPERATORS__ --expt-relaxed-constexpr \\
          --compiler-options ''"'"'-fPIC'"'"'' '-DPYBIND11_STDLIB="_libstdcpp"' -gencode=arch=compute_80,code=sm_80
        test -f k.o && grep -q "^$PWD/k.o *:" k.o.d && test -f "$(grep -o '[^ ]*/k.h' k.o.d)"
        """
    assert [counts(daemon, daemon.run(cached(script))) for _ in range(2)] == [(1, 0, 0), (0, 1, 0)]


LIBRARY = {
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.21)
        project(library C)
        add_library(module SHARED one.c two.c binding.c)
        target_include_directories(module PRIVATE python${VERSION})
        """,
    "one.c": "int one(void) { return 1; }\n",
    "two.c": "int two(void) { return 2; }\n",
    "binding.c": "#include <Python.h>\nint version(void) { return MINOR; }\n",
    "kernel.cu": "__global__ void kernel(int* out) { *out = 1; }\n",
} | {f"python3.{minor}/Python.h": f"#define MINOR {minor}\n" for minor in (11, 12, 13)}
RECIPE = """
    package: {name: library, version: "1"}
    source: {path: ../library}
    build:
      script:
        - test -z "${WEFT_JOB_ID-}"
        - cmake -B build -G Ninja -DCMAKE_C_FLAGS="-g -I$PREFIX/include" -DVERSION=${{ binding }}
        - cmake --build build
    """


def totals_for_three_pythons(daemon, script):
    """They start their builds together."""
    together = 'touch "ready-$MATRIX_PYTHON"; until [ "$(ls ready-* | wc -l)" = 3 ]; do sleep 0.02; done\n'
    run = daemon.run({"matrix": {"python": ["3.11", "3.12", "3.13"]}} | cached(together + script))
    assert all(warnings(daemon, run, job["name"]) == [] for job in run["jobs"])
    return tuple(map(sum, zip(*(counts(daemon, run, job["name"]) for job in run["jobs"]), strict=True)))


@needs("cmake", "ninja")
def test_three_pythons_compile_their_common_files_once(store):
    write_files(store.source, LIBRARY)
    assert totals_for_three_pythons(store, CMAKE.replace("-G", '-DVERSION="$MATRIX_PYTHON" -G')) == (2 + 3, 4, 0)


@needs("nvcc")
def test_three_pythons_compile_a_cuda_file_once(store):
    write_files(store.source, LIBRARY)
    script = 'nvcc -I"python$MATRIX_PYTHON" -c kernel.cu -o "$WEFT_JOB_DIR/kernel.o"'
    assert totals_for_three_pythons(store, script) == (1, 2, 0)


@needs("cmake", "ninja", "nvcc")
def test_cmakes_probes_of_nvcc_are_no_compiles(store):
    project = "cmake_minimum_required(VERSION 3.21)\nproject(library CUDA)\nadd_library(kernels kernel.cu)\n"
    write_files(store.source, LIBRARY | {"CMakeLists.txt": project})
    assert counts(store, store.run(cached(CMAKE))) == (1, 0, 0)


@needs("cmake", "ninja")
def test_three_pythons_share_inside_rattler_builds_isolation(start_store, tmp_path):
    daemon = start_store()
    (tmp_path / "programs" / "rattler-build").symlink_to(shutil.which(tool("rattler-build")))
    write_files(daemon.source / "library", LIBRARY)
    write_files(daemon.source, {"recipe/recipe.yaml": RECIPE, "channel/noarch/repodata.json": "{}"})
    script = """
        echo "binding: ['$MATRIX_PYTHON']" > "$WEFT_JOB_DIR/variants.yaml"
        rattler-build build -r recipe -m "$WEFT_JOB_DIR/variants.yaml" -c "file://$PWD/channel" \\
          --output-dir "$WEFT_JOB_DIR/out" --test skip
        """
    assert totals_for_three_pythons(daemon, script) == (2 + 3, 4, 0)
    assert totals_for_three_pythons(daemon, script) == (0, 9, 0)
