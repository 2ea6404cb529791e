"""`weft advise arch` and the link wrapper, on what the real nvcc makes."""

import random
import re
import shutil

import pytest
from conda_tools import tool
from programs import weft
from shared_cases import cases
from test_openapi import check_reply
from toolchains import cuda_library_options, launch, needs, recorded, report, run

KERNEL = 'extern "C" __global__ void twice(float* p) { p[threadIdx.x] *= 2; }\n'
SM_75 = "-gencode=arch=compute_75,code=sm_75"
SM_80_86 = "-gencode=arch=compute_80,code=[sm_80,sm_86]"
SM_90A = "-gencode=arch=compute_90a,code=[sm_90a,compute_90a]"


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """One profiled compile, as an object, an archive and a shared library."""
    if not shutil.which("nvcc"):
        pytest.skip("needs nvcc")
    folder = tmp_path_factory.mktemp("cuda")
    (folder / "k.cu").write_text(KERNEL)
    (folder / "main.c").write_text("int main(void) { return 0; }\n")
    command = ["nvcc", "-c", "k.cu", "-Xcompiler", "-fPIC", SM_75, SM_80_86, SM_90A]
    launch(folder, *command, env={"WEFT_PROFILE": "arch"})
    run("ar", "rc", "libk.a", "k.o", cwd=folder)
    run("g++", "-shared", "k.o", "-o", "k.so", cwd=folder)
    return folder


def sections(binary):
    """Address and size, by name."""
    rows = re.findall(r"\] (\S+) +\S+ +([0-9a-f]{16}) \S+ (\S+)", run("readelf", "-SW", binary))
    return {name: (int(address, 16), int(size, 16)) for name, address, size in rows}


def targets(binary):
    return report("advise", "arch", "--binary", binary)["list"]["wrapper"]


def link(built, folder, *options, env=None, code=0):
    libraries = [f"-L{built}", "-lk", *cuda_library_options(), "-lcudart_static", "-lstdc++"]
    return launch(
        folder, "--whole", "k", *options, "gcc", built / "main.c", *libraries, "-o", "app", env=env, code=code
    )


def test_a_trim_is_predicted_and_shared_work_counts_once(built):
    advice = report("advise", "arch", "--costs", built / "costs", "--binary", built / "k.so", "--keep", "80,86")
    run("nvcc", "-c", "k.cu", "-Xcompiler", "-fPIC", "-o", "trimmed.o", *advice["list"]["gencode"].split(), cwd=built)
    assert advice["fatbin_bytes"]["now"] == sections(built / "k.so")[".nv_fatbin"][1]
    assert advice["fatbin_bytes"]["predicted"] == pytest.approx(sections(built / "trimmed.o")[".nv_fatbin"][1], 0.03)
    assert [gpu.split()[0] for gpu in advice["gpus_lost"]] == ["sm_75", "sm_90"]

    rows = {row["arch"]: row for row in advice["architectures"]}
    assert rows["86"]["phases"]["cicc"] == 0 < rows["80"]["phases"]["cicc"]
    assert rows["80"]["cpu_seconds"] == rows["80"]["phases"]["ptxas"]
    assert advice["cpu_seconds"]["now"] == pytest.approx(recorded(built)[0]["cpu_seconds"], abs=0.02)
    assert advice["cpu_seconds"]["predicted"] < advice["cpu_seconds"]["now"]


@pytest.mark.parametrize("name", ["k.o", "libk.a", "k.so"])
def test_device_code_is_found_and_damage_is_refused(built, tmp_path, name):
    assert targets(built / name) == "sm_75:sm_80:sm_86:sm_90a:compute_90a"
    whole = (built / name).read_bytes()
    damaged = tmp_path / name
    for length in (0, 9, 70, len(whole) // 2, len(whole) - 2):
        damaged.write_bytes(whole[:length])
        assert name.encode() in weft("advise", "arch", "--binary", name, cwd=tmp_path, code=2).stderr
    chance = random.Random(7)
    fatbin = whole.index(bytes.fromhex("50ed55ba"))
    for _ in range(25):
        changed = bytearray(whole)
        for start, span in ((8, 120), (fatbin, 80), (len(whole) - 1500, 1500)):
            changed[start + chance.randrange(span)] = chance.choice([0, 0x7F, 0xFF])
        damaged.write_bytes(changed)
        assert weft("advise", "arch", "--binary", damaged, code=None).returncode in (0, 2)


def test_device_code_is_found_in_coff(built, tmp_path):
    for target in ("pe-x86-64", "pe-bigobj-x86-64"):
        run("objcopy", "-j", ".nv_fatbin", "-S", "-O", target, built / "k.o", tmp_path / "k.obj")
        assert targets(tmp_path / "k.obj") == targets(built / "k.o")


def test_a_cut_off_build_says_how_much_was_seen(built, tmp_path):
    (tmp_path / "build.ninja").write_text("".join(f"build {name}.o: nvcc {name}.cu\n" for name in "klmn"))
    (tmp_path / "edges.jsonl").write_text((built / "costs/edges.jsonl").read_text().replace(str(built), str(tmp_path)))
    advice = report("advise", "arch", "--costs", tmp_path, "--keep", "75")
    assert (advice["seen"]["fraction"], advice["seen"]["complete"]) == (0.25, False)
    assert advice["projected"]["cpu_seconds"]["now"] == pytest.approx(4 * advice["cpu_seconds"]["now"], abs=0.01)
    assert b"1 CUDA source of 4" in weft("advise", "arch", "--costs", tmp_path).stdout


def test_pruning_is_cached_and_leaves_the_original(built, tmp_path):
    original = (built / "libk.a").read_bytes()
    link(built, tmp_path, "--prune", "sm_86:sm_90a", env={"NVPRUNE": tool("nvprune")})
    assert targets(tmp_path / "app") == "sm_86:sm_90a"
    [copy] = (tmp_path / "cache").rglob("*.a")
    made = copy.stat().st_mtime_ns
    link(built, tmp_path, "--prune", "8.6;9.0a", env={"NVPRUNE": tool("nvprune")})
    assert [path.stat().st_mtime_ns for path in (tmp_path / "cache").rglob("*.a")] == [made]
    assert (built / "libk.a").read_bytes() == original


@pytest.mark.parametrize("way", ["-Wl", "-Xlinker", "gcc's own", "nvcc's own", "nvcc's list"])
def test_a_library_is_pruned_wherever_the_link_finds_it(built, tmp_path, way):
    """The compilers are wrapper scripts, so their paths say nothing about their folders."""
    for name, text in {"gcc": f'gcc -B{built}/ "$@"', "nvcc": f'LIBRARIES=-L{built} nvcc "$@"'}.items():
        (tmp_path / name).write_text(f"#!/bin/sh\n{text}\n")
        (tmp_path / name).chmod(0o755)
    command = {
        "-Wl": ["gcc", f"-Wl,-L,{built}"],
        "-Xlinker": ["gcc", "-Xlinker", "-L", "-Xlinker", built],
        "gcc's own": ["./gcc"],
        "nvcc's own": ["./nvcc"],
        "nvcc's list": ["nvcc", f"--library-path=/none,{built}"],
    }[way]
    libraries = ["-lk", *cuda_library_options(), "-lcudart_static", "-lstdc++"]
    (tmp_path / "main.c").write_text("void twice(float*); int main(void) { twice(0); }\n")
    launch(tmp_path, "--prune", "sm_86", *command, "main.c", *libraries, env={"NVPRUNE": tool("nvprune")})
    assert "sm_86" in targets(tmp_path / "a.out") and "sm_90a" not in targets(tmp_path / "a.out")


@pytest.mark.parametrize(
    "words",
    [
        "-Wl,--whole-archive,{0}/libk.a,--no-whole-archive",
        "-Xlinker {0}/libk.a",
        "-L{0} -Wl,-lk",
        "-L{0} -Wl,-l:libk.a",
    ],
)
def test_a_library_that_goes_straight_to_the_linker_is_pruned(built, tmp_path, words):
    (tmp_path / "main.c").write_text("void twice(float*); int main(void) { twice(0); }\n")
    libraries = [*words.format(built).split(), *cuda_library_options(), "-lcudart_static", "-lstdc++"]
    launch(tmp_path, "--prune", "sm_86", "gcc", "main.c", *libraries, env={"NVPRUNE": tool("nvprune")})
    assert targets(tmp_path / "a.out") == "sm_86"


def test_what_cannot_be_pruned_or_profiled_gets_a_warning(built, tmp_path):
    run("ar", "rcT", "libthin.a", built / "k.o", cwd=tmp_path)
    assert b"thin archive" in launch(tmp_path, "--prune", "sm_86", "gcc", built / "main.c", "libthin.a").stderr
    run("nvcc", "-lib", built / "k.cu", "-gencode=arch=compute_90,code=sm_90", "-o", "libnew.a", cwd=tmp_path)
    done = launch(tmp_path, "--prune", "sm_80", "gcc", built / "main.c", "libnew.a", env={"NVPRUNE": tool("nvprune")})
    assert b"no device code, since it has only sm_90" in done.stderr
    done = launch(tmp_path, "nvcc", "-c", built / "k.cu", "--time", "own.csv", env={"WEFT_PROFILE": "arch"})
    assert b"its own --time" in done.stderr


def test_nvprune_is_found_in_the_toolkit_behind_a_wrapper(built, tmp_path):
    (tmp_path / "toolkit").mkdir()
    (tmp_path / "toolkit/nvprune").symlink_to(tool("nvprune"))
    (tmp_path / "nvcc").write_text(f"#!/bin/sh\necho '#$ _HERE_={tmp_path}/toolkit' >&2\n")
    (tmp_path / "nvcc").chmod(0o755)
    variables = {"PATH": f"{tmp_path}:/usr/bin", "CUDA_HOME": "", "CUDA_PATH": ""}
    link(built, tmp_path, "--prune", "sm_86", env=variables)
    assert targets(tmp_path / "app") == "sm_86"


def test_pruning_is_refused_where_a_listed_gpu_needs_what_would_go(built, tmp_path):
    refusal = link(built, tmp_path, "--prune", "sm_75:sm_89", code=2).stderr
    assert b"leave sm_89 without code" in refusal and b"sm_80:sm_86" in refusal
    assert not (tmp_path / "app").exists()


def test_shared_cuda_and_the_fatbins_place(built, tmp_path):
    link(built, tmp_path)
    before = sections(tmp_path / "app")
    assert before[".nv_fatbin"] < before[".bss"] and "libcudart" not in run("readelf", "-d", tmp_path / "app")
    link(built, tmp_path, "--shared-cuda", "--fatbin-last")
    after = sections(tmp_path / "app")
    assert after[".nv_fatbin"] > after[".bss"] and "libcudart.so" in run("readelf", "-d", tmp_path / "app")


def test_the_options_work_where_nvcc_links(built, tmp_path):
    (tmp_path / "link.rsp").write_text(f"{built}/main.c {built}/libk.a -o 'my app'")
    launch(tmp_path, "--whole", "k", "--shared-cuda", "--fatbin-last", "nvcc", "--options-file", "link.rsp")
    assert "sm_90a" in targets(tmp_path / "my app") and "libcudart.so" in run("readelf", "-d", tmp_path / "my app")


@pytest.mark.parametrize("through_a_file", [False, True])
def test_nvcc_links_with_spaces_in_paths(built, tmp_path, through_a_file):
    shutil.copy(built / "libk.a", tmp_path / "libmy k.a")
    words = [f"{built}/main.c", "libmy k.a", "-cudart", "static", "-o", "app"]
    (tmp_path / "link.rsp").write_text(" ".join(f'"{word}"' for word in words))
    options = ["--cache", "my cache", "--whole", "my k", "--shared-cuda", "--fatbin-last"]
    assert launch(tmp_path, *options, "nvcc", *(["-optf=link.rsp"] if through_a_file else words)).stderr == b""
    assert "sm_90a" in targets(tmp_path / "app")


def test_a_bare_fatbin_is_read_and_weft_costs_is_the_default(built, tmp_path):
    run("objcopy", "-j", ".nv_fatbin", "-O", "binary", built / "k.o", tmp_path / "k.fatbin")
    assert targets(tmp_path / "k.fatbin") == targets(built / "k.o")
    assert report("advise", "arch", env={"WEFT_COSTS": built / "costs"})["seen"]["files"] == 1


def test_a_trim_of_device_lto_is_predicted(tmp_path):
    nvcc = tool("nvcc")  # conda-forge's, since some installs lack the libnvvm that the link needs
    (tmp_path / "k.cu").write_text(KERNEL)
    (tmp_path / "main.c").write_text("int main(void) { return 0; }\n")
    run("gcc", "-c", "main.c", cwd=tmp_path)
    for name, numbers in {"whole": (80, 90), "trimmed": (80,)}.items():
        codes = {kind: [f"-gencode=arch=compute_{n},code={kind}_{n}" for n in numbers] for kind in ("lto", "sm")}
        variables = {"WEFT_PROFILE": "arch", "WEFT_COSTS": tmp_path / f"{name}-costs"}
        launch(tmp_path, nvcc, "-dc", "k.cu", *codes["lto"], env=variables)
        launch(tmp_path, nvcc, "-dlto", "k.o", "main.o", *codes["sm"], "-o", name, env=variables)
    rebuilt = sum(sections(tmp_path / "trimmed")[name][1] for name in (".nv_fatbin", "__nv_relfatbin"))

    for keep in ("80", "80-real", "sm_80:lto_80"):
        advice = report("advise", "arch", "--costs", "whole-costs", "--binary", "whole", "--keep", keep, cwd=tmp_path)
        assert [gpu.split()[0] for gpu in advice["gpus_lost"]] == ["sm_90"]
        assert advice["fatbin_bytes"]["predicted"] == pytest.approx(rebuilt, 0.03)
        assert not [warning for warning in advice["warnings"] if "the binary has" in warning]


@needs("nvcc")
def test_a_wrapper_that_refuses_unknown_options_is_profiled(tmp_path):
    (tmp_path / "k.cu").write_text(KERNEL)
    (tmp_path / "nvcc_wrapper").write_text('#!/bin/sh\n[ $# = 2 ] && exec nvcc "$@"\n')
    (tmp_path / "nvcc_wrapper").chmod(0o755)
    variables = {"WEFT_PROFILE": "arch", "WEFT_COSTS": tmp_path / "my costs", "NVCC_APPEND_FLAGS": "-arch=sm_80"}
    launch(tmp_path, "./nvcc_wrapper", "-cubin", "k.cu", env=variables)
    assert report("advise", "arch", "--costs", tmp_path / "my costs")["list"]["wrapper"] == "sm_80"


@needs("nvcc")
def test_a_jobs_profile_reaches_the_daemon(daemon):
    (daemon.source / "k.cu").write_text(KERNEL)
    command = f'weft launch nvcc -c k.cu -o "$WEFT_JOB_DIR/k.o" {SM_75} {SM_90A!r}'
    daemon.run({"tasks": {"cuda": {"env": {"WEFT_PROFILE": "arch"}, "run": command}}})
    assert [profile["name"] for profile in daemon.get("/profiles")["profiles"]] == ["cuda"]
    advice = daemon.json("advise", "arch", "--keep", "90")
    assert advice["list"]["cmake"] == "90a" and advice["bytes"]["predicted"] < advice["bytes"]["now"]
    daemon.get("/advise/arch?keep=", status=422)
    check_reply(daemon.get("/openapi.json"), "GET", "/advise/arch", daemon.request("GET", "/advise/arch?fit=1s"))


@pytest.mark.parametrize("path", cases("costs/nvcc-time.csv"))
def test_host_phases_stay_when_the_architecture_they_name_goes(path):
    rows = [[field.strip() for field in line.split(",")] for line in path.read_text().splitlines()[1:]]
    kept = [
        row for row in rows if row[0] and (not row[4].endswith("_120") or row[1] in ("cudafe++", "gcc (compiling)"))
    ]
    advice = report("advise", "arch", "--costs", path, "--keep", "75,80,86,90")
    assert advice["cpu_seconds"]["predicted"] == pytest.approx(sum(float(row[6]) for row in kept) / 1000, abs=0.01)


def test_an_architecture_newer_than_weft_is_a_warning():
    listed = weft("advise", "arch", "--list", "90-real;107f;130")
    assert b"90-real;107f;130" in listed.stdout
    assert re.findall(rb"does not know sm_(\d+)", listed.stderr) == [b"107", b"130"]
    assert b"does not know sm_107" in weft("launch", "--prune", "sm_107", "true").stderr
