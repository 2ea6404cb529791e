"""After each of a seeded series of edits, the cached build behaves as a clean one does."""

import random
import re
import shutil
import subprocess

from compile_jobs import cached, counts, last_line, write_files
from toolchains import needs

CPP = {
    "main.cpp": """
        #include <stdio.h>
        #include "outer.h"
        int other();
        int main() {
          printf("%d %d %d %d %d %d %s\\n", {source}, OUTER, FLAG, OPTIMISED, other(), WRAPPED, __VERSION__);
        }
        """,
    "other.cpp": """
        #include <inner.h>
        #if FLAG % 2
        int other() { return INNER + {guarded}; }
        #else
        int other() { return INNER - {unguarded}; }
        #endif
        """,
    "outer.h": """
        #define OUTER {header}
        #ifdef __OPTIMIZE__
        #define OPTIMISED 1
        #else
        #define OPTIMISED 0
        #endif
        """,
    "far/inner.h": "#define INNER {far}\n",
    "bin/c++": '#!/bin/sh\nexec {compiler} -DWRAPPED={wrapper} "$@"\n',
    "build.sh": """
        for name in main other; do bin/c++ -Inear -Ifar -DFLAG={flag} {level} -c $name.cpp -o "$1/$name.o"; done
        bin/c++ "$1"/*.o -o "$1/app"
        """,
}
CPP_CHOICES = dict.fromkeys(["source", "guarded", "unguarded", "header", "far", "flag", "wrapper"], "123") | {
    "level": ["-O0", "-O1 -g", "-O2 -MD"],
    "compiler": ["/usr/bin/g++", "/usr/bin/clang++"],
    "near": ["", "7", "8"],
}

CUDA = {
    "main.cu": """
        #include <stdio.h>
        #include <inner.h>
        __global__ void kernel() {
        #if __CUDA_ARCH__ >= 900
          printf("<device {newer} " INNER_TEXT ">\\n");
        #else
          printf("<device {older}>\\n");
        #endif
        }
        #ifndef __CUDA_ARCH__
        #include "host.h"
        #endif
        int main() {
        #ifndef __CUDA_ARCH__
          printf("{source} %d %d %d %d\\n", HOST, FLAG, INNER, WRAPPED);
        #endif
          kernel<<<1, 1>>>();
          cudaDeviceSynchronize();
        }
        """,
    "host.h": "#define HOST {header}\n",
    "far/inner.h": '#define INNER {far}\n#define INNER_TEXT "{far}"\n',
    "bin/g++": '#!/bin/sh\nexec /usr/bin/g++ -DWRAPPED={wrapper} "$@"\n',
    "build.sh": """
        nvcc -ccbin bin/g++ -Inear -Ifar -Xcompiler -DFLAG={flag} {arches} --no-compress -c main.cu -o "$1/main.o"
        nvcc "$1/main.o" -o "$1/app"
        """,
}
CUDA_CHOICES = dict.fromkeys(["source", "newer", "older", "header", "flag", "wrapper"], "12") | {
    "far": "1",
    "near": ["", "7"],
    "arches": ["-gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90", "-arch=sm_80 -MD"],
}


def edits(seed, choices, extra):
    """Changes each thing once, in a seeded order, then `extra` more, which may bring an earlier state back."""
    chance = random.Random(seed)
    state = {name: values[0] for name, values in choices.items()}
    yield dict(state)
    names = [name for name, values in choices.items() if len(values) > 1]
    for name in chance.sample(names, len(names)) + chance.choices(names, k=extra):
        state[name] = chance.choice([value for value in choices[name] if value != state[name]])
        yield dict(state)


def write_state(folder, files, state):
    write_files(folder, {name: re.sub(r"{(\w+)}", lambda m: state[m[1]], text) for name, text in files.items()})
    shutil.rmtree(folder / "near", ignore_errors=True)
    if state["near"]:
        write_files(folder, {"near/inner.h": files["far/inner.h"].replace("{far}", state["near"])})


def behaviour(program):
    """What it prints, and the texts and targets of its device code, which only a GPU would show."""
    printed = subprocess.run([program], check=True, capture_output=True).stdout
    return printed, sorted(re.findall(rb"<device [^>]*>|-arch sm_\d+", program.read_bytes()))


def compare_builds(daemon, files, states, folder):
    """Gives how many compiles were fetched."""
    fetched = 0
    for number, state in enumerate(states):
        write_state(daemon.source, files, state)
        clean, stored = folder / f"clean-{number}", folder / f"cached-{number}"
        clean.mkdir(parents=True)
        script = f"""
            sed 's,bin/c++,weft launch &,' build.sh | bash -es "$WEFT_JOB_DIR"
            mkdir {stored} && cp "$WEFT_JOB_DIR/app" {stored}
            """
        run = daemon.submit(cached(script))
        subprocess.run(["bash", "-e", "build.sh", clean], cwd=daemon.source, check=True)
        assert daemon.wait(run, 600)["state"] == "passed", daemon.log(run, "build")
        assert behaviour(stored / "app") == behaviour(clean / "app"), state
        assert counts(daemon, run)[2] == 0
        fetched += counts(daemon, run)[1]
    return fetched


@needs("g++", "clang++")
def test_cpp(each_store, tmp_path):
    assert compare_builds(each_store, CPP, edits(1, CPP_CHOICES, 10), tmp_path) > 5


@needs("nvcc")
def test_cuda(store, tmp_path):
    states = list(edits(1, CUDA_CHOICES, 0))
    assert compare_builds(store, CUDA, [*states, states[1]], tmp_path) >= 1


@needs("nvcc")
def test_a_file_that_one_cuda_pass_asks_for_and_never_reads(each_store):
    main = """
        #if !defined(__CUDA_ARCH__) && __has_include("extra.h")
        const char* text() { return "<with it>"; }
        #else
        const char* text() { return "<without>"; }
        #endif
        """
    script = 'nvcc -c main.cu -o "$WEFT_JOB_DIR/main.o"; grep -ao "<with[a-z ]*>" "$WEFT_JOB_DIR/main.o"'

    def build():
        ended = each_store.run(cached(script))
        return last_line(each_store, ended), counts(each_store, ended)

    write_files(each_store.source, {"main.cu": main})
    assert build() == ("<without>", (1, 0, 0))
    (each_store.source / "extra.h").touch()
    assert build() == ("<with it>", (1, 0, 0))
    assert build() == ("<with it>", (0, 1, 0))
    (each_store.source / "extra.h").unlink()
    assert build() == ("<without>", (0, 1, 0))


@needs("nvcc")
def test_a_cuda_header_that_only_a_macro_in_the_code_leads_to(store):
    """The quick listing of nvcc's files expands no such macro."""
    main = """
        #include <stdio.h>
        #define WANTED 1
        #pragma push_macro("WANTED")
        #undef WANTED
        #define RESTORE _Pragma("pop_macro(\\"WANTED\\")")
        RESTORE
        int main() {
        #if WANTED && !defined(__CUDA_ARCH__)
        #include "hidden.h"
        #endif
        }
        """
    script = 'nvcc -c main.cu -o "$WEFT_JOB_DIR/main.o"; cd "$WEFT_JOB_DIR"; nvcc main.o -o app; ./app'
    for text in "old", "new":
        write_files(store.source, {"main.cu": main, "hidden.h": f'puts("{text}");'})
        assert last_line(store, store.run(cached(script))) == text
