"""Changes that the list of a compile's headers, or its preprocessed text, does not show."""

import shutil

import pytest
from compile_jobs import cached, counts, last_line, misses, write_files
from toolchains import needs, run

pytestmark = needs("gcc", "clang")

CHOICE = 'const char* text = "<yes>";\n#else\nconst char* text = "<no>";\n#endif\n'
TEXT = "const char* text = TEXT;\n"
ONCE = '#pragma once\n#undef TEXT\n#define TEXT "<no>"\n'
NO, YES = '#define TEXT "<no>"\n', '#define TEXT "<yes>"\n'

# The files, the options, and a change that turns <no> into <yes>.
CHANGES = {
    "has_include in a macro": (
        {"a.c": "#define HAS(x) __has_include(x)\n#if HAS(<x.h>)\n" + CHOICE},
        "-I.",
        "touch x.h",
    ),
    "a name in a macro": ({"a.c": '#define X "x.h"\n#if __has_include(X)\n' + CHOICE}, "", "touch x.h"),
    "a name in an option": ({"a.c": "#if __has_include(X)\n" + CHOICE}, "-I. '-DX=<x.h>'", "touch x.h"),
    "a name that a macro quotes": (
        {"a.c": "#define QUOTE(x) #x\n#if __has_include(QUOTE(x.h))\n" + CHOICE},
        "",
        "touch x.h",
    ),
    "a copy that pragma once passed over": (
        {"a.c": '#include "x.h"\n#include "y.h"\n' + TEXT, "x.h": ONCE, "y.h": ONCE},
        "",
        "sed -i s/no/yes/ y.h",
    ),
    "a path that goes up": (
        {"a.c": "#include <../x.h>\n" + TEXT, "i/s/k": "", "j/s/k": "", "j/x.h": NO, "yes": YES},
        "-Ii/s -Ij/s",
        "cp yes i/x.h",
    ),
    "a link that comes alive": (
        {"a.c": "#include <x.h>\n" + TEXT, "j/x.h": NO, "yes": YES},
        "-Ilinks -Ij",
        "cp yes made.h",
    ),
    "a precompiled header": (
        {"a.c": '#include "x.h"\n' + TEXT, "x.h": NO, "other/x.h": YES},
        "",
        "/usr/bin/gcc other/x.h -o x.h.gch",
    ),
    "a line marker in a string": ({"a.c": 'const char* text = R"(\n# 1 "<no>"\n)";\n'}, "", "sed -i s/no/yes/ a.c"),
}


@pytest.mark.parametrize("case", CHANGES)
def test_a_change_that_no_listed_header_shows(store, case):
    files, options, change = CHANGES[case]
    write_files(store.source, files)
    run("sh", "-ec", "mkdir links; ln -s ../made.h links/x.h; touch -c -d 2020-01-01 *.h", cwd=store.source)
    spec = cached(f'gcc {options} -c a.c -o "$WEFT_JOB_DIR/a.o"; grep -ao "<[a-z]*>" "$WEFT_JOB_DIR/a.o"')
    assert last_line(store, store.run(spec)) == "<no>"
    assert counts(store, store.run(spec)) == (0, 1, 0)
    run("sh", "-c", change, cwd=store.source)
    assert last_line(store, store.run(spec)) == "<yes>"


PACKED = "#pragma pack(N)\nstruct s { char a; long b; };\nint size = sizeof(struct s);\n"
OWN_FILE = "const char* f(void) { return __builtin_FILE(); }\n"
SUM = "int f(int a, int b) { return a + b; }\n"

# Two texts and two commands. Each pair has the same preprocessed text.
PAIRS = {
    "an option in a pragma": (PACKED, "clang -DN=1", PACKED, "clang -DN=4"),
    "a macro in a pragma": ("#define N 1\n" + PACKED, "clang", "#define N 4\n" + PACKED, "clang"),
    "a debug map": (SUM, "gcc -g -fdebug-prefix-map=$PWD=/one", SUM, "gcc -g -fdebug-prefix-map=$PWD=/two"),
    "a macro map": (OWN_FILE, "gcc -fmacro-prefix-map=a=one", OWN_FILE, "gcc -fmacro-prefix-map=a=two"),
    "a column": (SUM, "gcc -fsanitize=undefined", SUM.replace("+", "  +"), "gcc -fsanitize=undefined"),
    "-Xpreprocessor": (SUM, "gcc -Xpreprocessor -DA", SUM, "gcc -Xpreprocessor -O2"),
    "a recorded command": (SUM, "clang -frecord-command-line -DA=1", SUM, "clang -frecord-command-line -DA=2"),
}


@pytest.mark.parametrize("case", PAIRS)
def test_a_change_to_the_object_that_the_preprocessor_does_not_show(store, case):
    first_text, first_command, text, command = PAIRS[case]
    write_files(store.source, {"a.c": first_text})
    assert counts(store, store.run(cached(f"{first_command} -c a.c; {first_command} -c a.c"))) == (1, 1, 0)
    before = (store.source / "a.o").read_bytes()
    write_files(store.source, {"a.c": text})
    assert counts(store, store.run(cached(f"{command} -c a.c"))) == (1, 0, 0)
    assert (store.source / "a.o").read_bytes() != before


def test_a_new_version_in_a_debug_map_is_fetched_where_there_is_no_debug_information(store):
    write_files(store.source, {"a.c": SUM})
    script = 'for version in 1 2; do gcc -fdebug-prefix-map="$PWD"=/src/pkg-$version -c a.c; done'
    assert counts(store, store.run(cached(script))) == (1, 1, 0)


@pytest.mark.parametrize(
    ("included", "command"), [('"{}/part.c"', "gcc"), ("<part.c>", "CPATH=$PWD gcc"), ("<part.c>", "gcc -Wp,-I$PWD")]
)
def test_a_program_that_names_its_file_never_names_another_folders(store, tmp_path, included, command):
    for folder in tmp_path / "first", tmp_path / "second":
        write_files(folder, {"part.c": OWN_FILE, "unity.c": f"#include {included.format(folder)}\n"})
        store.json("run", shutil.copy(store.spec(cached(f"{command} -c unity.c")), folder))
        assert f"{folder}/part.c".encode() in (folder / "unity.o").read_bytes()


FALLS = "int f(int x) { switch (x) { case 1: x++; /* fall through */\ncase 2: x++; } return x; }\n"
STRICT = '#pragma GCC diagnostic error "-Wimplicit-fallthrough"\n'


@pytest.mark.parametrize(
    ("text", "before", "change", "after"),
    [
        (FALLS, "gcc -Wextra -Werror", "sed -i 's,/.*/,,' a.c", None),
        (STRICT + FALLS, "gcc -Wextra", "sed -i 's,/.*/,,' a.c", None),
        ("#define M x\nint f(int x) { return M == x; }\n", "clang -Wall -Werror", "sed -i 's/M ==/x ==/' a.c", None),
        ("#if X\n#endif\nint x;\n", "gcc -Wundef -Werror -DX=0", "true", "gcc -Wundef -Werror"),
    ],
    ids=["comment", "pragma", "macro", "option"],
)
def test_an_edit_that_only_a_warning_shows_fails_a_strict_build(each_store, text, before, change, after):
    write_files(each_store.source, {"a.c": text})
    assert counts(each_store, each_store.run(cached(f"{before} -c a.c; {before} -c a.c"))) == (1, 1, 0)
    run("sh", "-c", change, cwd=each_store.source)
    assert each_store.run(cached(f"{after or before} -c a.c"), code=1)["jobs"][0]["cause"] == "compile-error"


def test_an_edit_to_a_comment_or_an_unused_macro_is_otherwise_fetched(each_store):
    write_files(each_store.source, {"a.c": "#define VERSION 1\nint x; // old\n"})
    assert counts(each_store, each_store.run(cached("gcc -g -c a.c"))) == (1, 0, 0)
    write_files(each_store.source, {"a.c": "#define VERSION 2\nint x; // new\n"})
    assert counts(each_store, each_store.run(cached("gcc -g -DUNUSED -c a.c"))) == (0, 1, 0)


def test_the_date_in_an_option_is_not_stored(store):
    write_files(store.source, {"a.c": TEXT})
    ended = store.run(cached("gcc -DTEXT=__DATE__ -c a.c"))
    assert misses(store, ended) == {"a.c": ("uncacheable", "an option names the date or the time")}


@pytest.mark.parametrize("compiler", ["gcc", pytest.param("nvcc -x cu", marks=needs("nvcc"))])
def test_mmd_leaves_system_headers_out(each_store, compiler):
    write_files(each_store.source, {"a.c": '#include <x.h>\n#include "y.h"\n', "sdk/x.h": "", "y.h": ""})
    listed = f"rm -f a.d; {compiler} $1 -MF a.d -isystem sdk -c a.c -o a.o; grep -o '\\b[xy]\\.h' a.d"
    ended = each_store.run(cached(f"listed() {{ {listed}; }}; echo $(listed -MD) / $(listed -MMD) / $(listed -MMD)"))
    assert last_line(each_store, ended) == "x.h y.h / y.h / y.h" and counts(each_store, ended) == (2, 1, 0)


@needs("nvcc")
def test_two_relocatable_objects_of_one_text_link_together(store):
    kernel = "namespace { __global__ void kernel() {} }\n"
    write_files(store.source, {"a/k.cu": kernel, "b/k.cu": kernel, "main.cpp": "int main() {}\n", "pre.h": ""})
    script = """
        for folder in a b; do (cd $folder; nvcc -rdc=true --pre-include ../pre.h -c k.cu -o k.o); done
        (cd a; nvcc -rdc=true --pre-include ../pre.h -c k.cu -o other.o)
        nvcc -rdc=true a/k.o a/other.o b/k.o main.cpp -o app
        """
    assert counts(store, store.run(cached(script)))[:2] == (3, 0)
    assert counts(store, store.run(cached(script)))[:2] == (0, 3)
