"""`cache: true`: what is fetched, what is compiled, and why."""

import os
import shutil

import pytest
from compile_jobs import BUILD_GREETER, CMAKE, GREETER, cached, commit, counts, last_line, misses, warnings, write_files
from programs import wait_until
from toolchains import needs


def test_a_second_run_compiles_nothing_and_an_edit_says_why_it_missed(each_store):
    daemon = each_store
    write_files(daemon.source, GREETER)

    def build(flags="-O1"):
        return daemon.run(cached(BUILD_GREETER, env={"FLAGS": flags}))

    first = build()
    assert counts(daemon, first) == (2, 0, 0) and warnings(daemon, first) == []
    assert misses(daemon, first) == {"main.c": ("new", ""), "word.c": ("new", "")}
    second = build()
    assert counts(daemon, second) == (0, 2, 0) and last_line(daemon, second) == "hello"

    write_files(daemon.source, {"include/word.h": '#define WORD "header"\n'})
    assert misses(daemon, run := build()) == {"word.c": ("header", "include/word.h")}
    assert last_line(daemon, run) == "header"
    write_files(daemon.source, {"word.c": 'const char* word(void) { return "source"; }\n'})
    assert misses(daemon, build()) == {"word.c": ("source", "")}
    assert misses(daemon, run := build("-O2"))["main.c"] == ("flag", "-O2 (was -O1)")
    text = daemon.weft("costs", f"{run['id']}/build", "--misses").stdout.decode()
    assert any(line.split()[1:] == ["2", "flag", "-O2", "(was", "-O1)"] for line in text.splitlines()), text


def test_a_new_header_that_is_found_first_is_noticed(each_store):
    daemon = each_store
    probe = '#if __has_include("extra.h")\n#undef WORD\n#define WORD "asked for"\n#endif\n'
    write_files(daemon.source, GREETER | {"include/word.h": GREETER["include/word.h"] + probe})
    assert last_line(daemon, daemon.run(cached(BUILD_GREETER))) == "hello"
    write_files(daemon.source, {"include/extra.h": "\n"})
    assert last_line(daemon, daemon.run(cached(BUILD_GREETER))) == "asked for"
    write_files(daemon.source, {"word.h": '#define WORD "nearer"\n'})
    for expected in (1, 1, 0), (0, 2, 0):
        run = daemon.run(cached(BUILD_GREETER))
        assert (last_line(daemon, run), counts(daemon, run)) == ("nearer", expected)


@needs("cmake", "ninja")
def test_paths_are_stable_and_other_folders_hit_with_debug_information(each_store, tmp_path):
    daemon = each_store
    checkout = commit(tmp_path / "repository", GREETER)
    script = CMAKE + '\necho "$PWD $WEFT_JOB_DIR $WEFT_INPUTS"'

    taken = []

    def build(*source):
        wait_until(lambda: all(map(taken.count, daemon.data.glob("work/*"))), what="the last session's end")
        return daemon.run(cached(script), *source)

    first, second = build(*checkout), build(*checkout)
    assert last_line(daemon, first) == last_line(daemon, second)
    assert (counts(daemon, first), counts(daemon, second)) == ((2, 0, 0), (0, 2, 0))
    wait_until(lambda: not list(daemon.data.glob("work/*")), what="the last session's end")
    taken.append(daemon.data / "work" / "weft-0")
    taken[0].mkdir()
    elsewhere = build(*checkout)
    assert last_line(daemon, elsewhere) != last_line(daemon, first) and counts(daemon, elsewhere) == (0, 2, 0)


@needs("cmake", "ninja")
def test_two_copies_of_a_source_share_and_a_lasting_build_folder_works_afterwards(store, tmp_path):
    for copy, expected in ("one", (2, 0, 0)), ("deeper/two", (0, 2, 0)):
        write_files(tmp_path / copy, GREETER)
        spec = shutil.copy(store.spec(cached(CMAKE)), tmp_path / copy)
        assert counts(store, store.json("run", spec)) == expected
    write_files(store.source, GREETER)
    store.run(cached("cmake -B build -G Ninja"))
    store.weft("exec", "--", "cmake", "--build", "build")
    assert (store.source / "build" / "app").exists()


def test_a_path_that_ends_up_in_the_object_is_never_another_folders(store, tmp_path):
    script = 'gcc -DHERE=\\""$PWD"\\" -c a.c -o "$WEFT_JOB_DIR/a.o"; cd "$WEFT_JOB_DIR"; gcc a.o; ./a.out'
    for copy in "one", "two":
        write_files(tmp_path / copy, {"a.c": "#include <stdio.h>\nint main(void) { puts(HERE); }\n"})
        run = store.json("run", shutil.copy(store.spec(cached(script)), tmp_path / copy))
        assert last_line(store, run) == str(tmp_path / copy)


def test_another_compiler_at_the_same_path_with_the_same_time_is_a_miss(store):
    write_files(store.source, GREETER)
    for word in "first", "other":
        write_files(store.source, {"bin/gcc": f'#!/bin/sh\nexec /usr/bin/gcc -Dhello=\\"{word}\\" "$@"\n'})
        write_files(store.source, {"word.c": "const char* word(void) { return hello; }\n"})
        os.utime(store.source / "bin" / "gcc", (1e9, 1e9))
        run = store.run(cached(BUILD_GREETER, env={"PATH": f"{store.source}/bin:{store.own_env['PATH']}"}))
        assert last_line(store, run) == word
    assert misses(store, run)["word.c"][0] == "compiler"


def test_a_header_that_is_old_on_every_runner_counts_by_its_bytes_and_the_date(each_store, tmp_path):
    """It is read ahead while the job starts."""
    header = tmp_path / "installed" / "text.h"
    main = "#include <stdio.h>\n#include <text.h>\nint main(void) { puts(TEXT); }\n"
    write_files(each_store.source, {"main.c": main})
    build = f'gcc -I{header.parent} -c main.c -o "$WEFT_JOB_DIR/main.o"; cd "$WEFT_JOB_DIR"; gcc main.o; ./a.out'

    def install(text):
        return f"mkdir -p {header.parent}; echo '#define TEXT {text}' > {header}; touch -d 2020-01-01 {header}"

    def printed(before="true", day=0):
        return last_line(each_store, each_store.run(cached(f"{before}; {build}", env={"SOURCE_DATE_EPOCH": day})))

    assert printed(install('"first!"')) == printed() == "first!"
    assert printed(install('"second"')) == "second"
    assert printed(install("__DATE__")) == "Jan  1 1970"
    assert printed(day=86400) == "Jan  2 1970"


def test_sources_that_are_compiled_to_one_name_each_keep_their_row(store):
    write_files(store.source, {"a.c": "int a;\n", "b.c": "int b;\n", "c.c": "int;;broken(\n"})
    spec = cached('for name in a b c; do gcc -c $name.c -o "$WEFT_JOB_DIR/probe.o" || true; done')
    for _ in "cold", "warm":
        report = store.json("costs", f"{store.run(spec)['id']}/build")
        assert sorted(edge["source"] for edge in report["slowest"]) == ["a.c", "b.c", "c.c"]


def test_what_cannot_be_stored_is_built_and_named(store):
    write_files(store.source, GREETER | {"bad.c": "int broken(\n"})
    script = """
        cd "$WEFT_JOB_DIR"
        gcc --coverage -c "$OLDPWD/main.c" && test -f main.gcno
        gcc --coverage -I"$OLDPWD/include" "$OLDPWD/word.c" main.o
        echo 'int x;' | gcc -x c -c - -o piped.o
        ! gcc -c "$OLDPWD/bad.c"
        ./a.out
        """
    run = store.run(cached(script))
    assert counts(store, run) == (0, 0, 2) and last_line(store, run) == "hello" and b"error" in store.log(run, "build")
    assert misses(store, run) == {
        "main.c": ("uncacheable", "it has --coverage"),
        "word.c": ("uncacheable", "it compiles and links in one command"),
    }


def test_the_runners_own_ccache_settings_do_not_count(store):
    write_files(store.source, {"a.c": "#include <stdio.h>\nint main(void) { puts(WORD); }\n"})
    for word in "one", "two":
        script = f'cd "$WEFT_JOB_DIR"; ccache gcc -DWORD=\\"{word}\\" -O$LEVEL -c "$OLDPWD/a.c"; gcc a.o; ./a.out'
        run = store.run(cached(script, env={"CCACHE_IGNOREOPTIONS": "-D*", "CCACHE_READONLY": "1", "LEVEL": "1"}))
        assert (last_line(store, run), counts(store, run)) == (word, (1, 0, 0))


@pytest.mark.parametrize("cache", [False, True])
def test_launch_finds_its_job_in_a_cleared_environment(store, cache):
    write_files(store.source, GREETER)
    script = 'exec env -i PATH=/usr/bin:/bin "$(command -v weft)" launch gcc -c main.c -o "$WEFT_JOB_DIR/main.o"'
    run = store.run(cached(script, cache=cache))
    (edge,) = store.json("costs", f"{run['id']}/build")["slowest"]
    assert (edge["source"], edge["cache"]) == ("main.c", "miss" if cache else None)


def test_a_compiler_that_passes_weft_by_is_named(store):
    # It is seen only while it runs, and it runs until the pipe is written to.
    os.mkfifo(store.source / "slow.c")
    run = store.submit(cached('/usr/bin/gcc -c slow.c -o "$WEFT_JOB_DIR/slow.o"; echo "$WEFT_PARALLEL"'))
    wait_until(lambda: (store.job(run, "build").get("progress") or {}).get("warnings"), what="the warning")
    (store.source / "slow.c").write_text("int x;\n")
    assert store.wait(run)["state"] == "passed"
    (warning,) = warnings(store, run)
    assert "'/usr/bin/gcc' compiled 'slow.c' without passing through weft" in warning and "`weft launch`" in warning


def test_parallelism_passes_the_cores_only_once_all_compiles_went_through_weft(store):
    write_files(store.source, GREETER)
    spec = cached(BUILD_GREETER + 'echo "$WEFT_PARALLEL $CMAKE_BUILD_PARALLEL_LEVEL $MAX_JOBS"', env={"MAX_JOBS": "3"})
    assert [last_line(store, store.run(spec)) for _ in range(2)] == ["2 2 3", "8 8 3"]


def test_without_ccache_the_job_builds_and_says_how_to_get_it(start_store, tmp_path):
    only = tmp_path / "only"
    only.mkdir()
    for name in "bash", "gcc", "as", "ld":
        (only / name).symlink_to(shutil.which(name, path=os.defpath))
    daemon = start_store(env={"PATH": only})
    write_files(daemon.source, GREETER)
    run = daemon.run(cached(BUILD_GREETER))
    assert last_line(daemon, run) == "hello" and counts(daemon, run) == (0, 0, 2)
    (warning,) = warnings(daemon, run)
    assert "`apt-get install ccache`" in warning


def test_a_bad_value_of_cache_is_refused(store):
    done = store.weft("run", store.spec("tasks: {a: {run: 'true', cache: warm}}"), code=2)
    assert b"`cache` is 'warm'; write true, cold or false" in done.stderr


PLUGIN = "int plugin_is_GPL_compatible;\nint plugin_init(void) { return %s; }\n"
PROGRAM = "int main(int count, char** words) { return count + X; }\n"


@needs("clang")
@pytest.mark.parametrize(
    ("text", "command"),
    [
        ("*cpp:\n+ -DX=%s\n", "gcc -specs=$OLDPWD/given"),
        ("-O%s\n", "clang -DX=1 --config $OLDPWD/given"),
        ("fun:main*\nfun:%s\n", "clang -DX=1 -fsanitize=undefined -fsanitize-ignorelist=$OLDPWD/given"),
        (PLUGIN, "/usr/bin/gcc -xc -shared -o p.so $OLDPWD/given; gcc -DX=1 -fplugin=./p.so"),
    ],
)
def test_a_file_that_an_option_names_is_in_the_key(each_store, text, command):
    spec = cached(f'cd "$WEFT_JOB_DIR"; {command} -c "$OLDPWD/a.c" || echo refused')
    fetched = []
    for number in 0, 0, 1:
        write_files(each_store.source, {"a.c": PROGRAM, "given": text % number})
        fetched.append(counts(each_store, each_store.run(spec))[1])
    assert fetched == [0, 1, 0]


@pytest.mark.parametrize(
    ("source", "command", "words"),
    [
        ('asm(".include \\"empty.inc\\"");\n', "gcc", "a.c has the assembler read a file"),
        ("int x;\n", "CCC_OVERRIDE_OPTIONS=+-O2 gcc", "CCC_OVERRIDE_OPTIONS is set"),
        ("int x;\n", "gcc -fopt-info-all=/dev/null", "it has -fopt-info-all=/dev/null"),
        ("int x;\n", "gcc -B specs/ -specs=found.specs", "weft does not find the file of -specs found.specs"),
    ],
)
def test_what_reads_or_writes_unlisted_files_is_not_stored(store, source, command, words):
    write_files(store.source, {"a.c": source, "empty.inc": "\n", "specs/found.specs": "*cpp:\n+ -DX\n"})
    for _ in range(2):
        run = store.run(cached(f'{command} -c a.c -o "$WEFT_JOB_DIR/a.o"'))
        assert misses(store, run) == {"a.c": ("uncacheable", words)}


def test_a_build_folder_outside_the_source_works_after_the_job(store, tmp_path):
    makefile = f"a.o: {store.source}/a.c\n\tgcc -MMD -c $< -o $@\n-include a.d\n"
    write_files(store.source, {"a.c": "int x;\n"})
    write_files(tmp_path / "lasting", {"Makefile": makefile})
    for expected in (1, 0, 0), (0, 1, 0):
        assert counts(store, store.run(cached(f"make -B -C {tmp_path}/lasting"))) == expected
    store.weft("exec", "--", "make", "--question", "-C", tmp_path / "lasting")
    assert sorted(os.listdir(tmp_path / "lasting")) == ["Makefile", "a.d", "a.o"]
