"""`weft check`: each rule, passing and failing, on what real compilers build."""

import os
import random

import pytest
from built_packages import CALLS_ANSWER, Workshop, breaches, check, conda_index
from conda_tools import tool
from programs import weft
from toolchains import run


@pytest.fixture(scope="module")
def kernels(tmp_path_factory):
    shop = Workshop(tmp_path_factory.mktemp("kernels"))
    targets = {"ampere": ["sm_80"], "both": ["sm_80", "sm_90"], "ptx": ["compute_80"], "hopper": ["sm_90a"]}
    return {name: shop.kernel(f"{name}.o", *wanted) for name, wanted in targets.items()}


def test_with_no_rule_it_lists_what_it_finds(shop, kernels):
    wheel = shop.wheel({"pkg/é.so": shop.elf("k.so", kernels["both"], "-lm", "-Wl,-rpath,/build/lib"), "pkg/a.py": ""})
    text = weft("check", wheel).stdout.decode()
    for part in (
        "wheel of pkg",
        "pkg/é.so: elf, x86_64",
        "libm.so.6, ",
        "/build/lib",
        "sm_80",
        "sm_90",
        "note:",
    ):
        assert part in text


@pytest.mark.parametrize("kind", ["wheel", "conda", "a.zip", "a.tar", "a.tar.gz", "a.tar.bz2", "a.tar.xz", "a.tar.zst"])
def test_a_needed_library_is_bundled_or_allowed(shop, kind):
    helper = shop.elf("libhelper.so.1")
    members = {"pkg/core.so": shop.elf("core.so", helper)}

    def pack(members):
        return getattr(shop, kind)(members) if "." not in kind else getattr(shop, kind.split(".")[1])(kind, members)

    [breach] = check(pack(members), "--libraries", "system", code=1)["breaches"]
    assert (breach["rule"], breach["member"]) == ("libraries", "pkg/core.so")
    assert "'libhelper.so.1'" in breach["message"]
    assert ("run requirements" if kind == "conda" else "auditwheel") in breach["fix"]
    check(pack(members), "--libraries", "libc.so.6,lib{helper,other}.so.*")
    assert len(breaches(pack(members), "--libraries", "libhelper*")) == 1
    check(pack(members | {"pkg.libs/libhelper.so.1": helper}), "--libraries", "system")


def test_only_a_library_that_would_load_counts_as_bundled(shop):
    helper = shop.elf("libhelper.so.1")
    core = {"lib/core.so": shop.elf("core.so", helper)}
    link = {"lib/libhelper.so.1": "libhelper.so.1.2"}
    check(shop.conda(core | {"lib/libhelper.so.1.2": helper}, links=link), "--libraries", "system")
    for package in (
        shop.tar("dangling.tar", core, links=link),
        shop.tar("renamed.tar", core | {"lib/libhelper.so.1.2": helper}),
        shop.tar("arm.tar", core | {"lib/libhelper.so.1": shop.clang("arm.so", "aarch64-linux-gnu")}),
    ):
        assert "needs 'libhelper.so.1'" in breaches(package, "--libraries", "system")[0]
    check(core["lib/core.so"], helper, "--libraries", "system")
    assert breaches(shop.wheel(core), helper, "--libraries", "system")


@pytest.mark.parametrize("target", ["i386-linux-gnu", "powerpc64-linux-gnu", "powerpc-linux-gnu"])
def test_elf_of_any_width_and_order(shop, target):
    core = shop.clang("core.so", target, shop.clang("libx.so", target, "-Wl,-soname,libx.so"), "-Wl,-rpath,/b")
    [found] = check(core)["files"][0]["binaries"]
    assert (found["needs"], found["run_paths"]) == (["libx.so"], ["/b"])


def test_a_wheel_for_windows_that_imports_the_cpp_runtime(shop):
    runtime = shop.dll("MSVCP140.dll")
    bad = shop.wheel({"pkg/core.pyd": shop.dll("core.pyd", runtime, source=CALLS_ANSWER)}, folder="bad")
    done = weft("check", bad, "--forbid", "msvcp140.dll", code=1).stdout.decode()
    assert f"{bad}: pkg/core.pyd needs 'MSVCP140.dll', which is forbidden [forbid]" in done and "/MT" in done
    assert "delvewheel" in check(bad, "--libraries", "system", code=1)["breaches"][0]["fix"]
    check(shop.wheel({"pkg/core.pyd": shop.dll("static.pyd")}), "--forbid", "msvcp140.dll", "--libraries", "system")
    repaired = shop.wheel({f"pkg.libs/msvcp140-{'a1' * 16}.dll": runtime})
    assert "is a forbidden library" in breaches(repaired, "--forbid", "msvcp140.dll")[0]


def test_a_library_that_is_loaded_late_is_needed_too(shop):
    target = "x86_64-pc-windows-msvc"
    shop.clang("late.dll", target, "-Wl,/noentry", source="__declspec(dllexport) int answer(void) { return 1; }")
    source = "void __delayLoadHelper2(void) {} __declspec(dllexport) " + CALLS_ANSWER
    core = shop.clang("core.dll", target, "-Wl,/noentry,/delayload:late.dll", shop.folder / "late.lib", source=source)
    assert "needs 'late.dll'" in breaches(core, "--forbid", "late.dll")[0]


def test_mach_o_and_universal_files(shop):
    near = shop.dylib("libnear.dylib", "-Wl,-install_name,@rpath/libnear.dylib")
    brew = shop.dylib("libbrew.dylib", "-Wl,-install_name,/opt/homebrew/lib/libbrew.dylib")
    good = shop.dylib("good.so", near, "-Wl,-rpath,@loader_path/.dylibs")
    check(shop.wheel({"p/good.so": good, "p/.dylibs/libnear.dylib": near}), "--libraries", "system")
    bad = shop.universal(
        "bad.so", shop.dylib("x.so", machine="x86_64"), shop.dylib("a.so", brew, "-Wl,-rpath,/Users/ci/b")
    )
    found = breaches(shop.wheel({"p/bad.so": bad, "p/.dylibs/libbrew.dylib": brew}), "--libraries", "system")
    assert len(found) == 2 and "needs '/opt/homebrew/lib/libbrew.dylib'" in found[0] and "'/Users/ci/b'" in found[1]
    assert breaches(bad, "--forbid", "libbrew*")


def test_two_copies_of_one_library(shop):
    one = shop.elf("libmlir.so.1")
    other = shop.elf("other/libmlir-0a1b2c3d.so.1", source="int more;")
    for second in {"pkg/libmlir.so": one}, {"pkg.libs/libmlir-0a1b2c3d.so.1": other}:
        wheel = shop.wheel({"pkg/libmlir.so.1": one} | second)
        assert breaches(wheel, "--libraries", "system") == [
            f"libraries: {[*second][0]} is a second copy of pkg/libmlir.so.1"
        ]
        check(wheel, "--libraries", "system", "--copies", "libmlir*")
    assert breaches(shop.wheel({"a/z.dll": shop.dll("z.dll"), "b/Z.dll": shop.dll("y.dll")}), "--libraries", "system")
    modules = {"a/_core.so": shop.elf("_core.so"), "b/_core.so": shop.elf("b/_core.so", source="int b;")}
    check(shop.wheel(modules), "--libraries", "system")
    os.symlink(one, shop.folder / "libmlir.so")
    check(one, shop.folder / "libmlir.so", "--libraries", "system")


@pytest.mark.parametrize("tags", ["--enable-new-dtags", "--disable-new-dtags"])
def test_a_run_path_into_the_build_folder(shop, tags):
    check(shop.elf("good.so", f"-Wl,{tags},-rpath,$ORIGIN/../lib:/usr/lib64"), "--libraries", "system")
    bad = shop.elf("bad.so", f"-Wl,{tags},-rpath,$ORIGIN:{shop.folder}/build")
    assert "has the run path" in breaches(bad, "--libraries", "*")[0]
    check(bad, "--libraries", f"system,{shop.folder}/*")


def test_the_glibc_floor(shop):
    library = shop.elf("new.so", source='#include <dlfcn.h>\nvoid* f(void) { return dlopen("x", 1); }')
    assert breaches(library, "--glibc", "2.28") == ["glibc: None needs glibc 2.34 for dlopen, and the floor is 2.28"]
    assert breaches(library, "--glibc", "2.4")
    check(library, "--glibc", "2.34")
    check(shop.elf("old.so"), shop.dll("a.dll"), "--glibc", "2.17")
    packed = shop.elf(
        "relr.so", "-Wl,-z,pack-relative-relocs", source="int puts(char*); int f(void) { return puts(0); }"
    )
    assert "needs glibc 2.36" in breaches(packed, "--glibc", "2.34")[0]


def test_each_gpu_has_code_in_every_library_with_kernels(shop, kernels):
    members = {"p/plain.so": shop.elf("plain.so"), "p/a.so": shop.elf("a.so", kernels["both"], kernels["hopper"])}
    check(shop.wheel(members), "--cuda", "8.0;8.6;9.0")
    wheel = shop.wheel(members | {"p/b.so": shop.elf("b.so", kernels["ampere"])})
    [found] = breaches(wheel, "--cuda", "80,90")
    assert found.startswith("cuda: p/b.so has no code for sm_90") and found.endswith("it has sm_80")
    assert len(breaches(wheel, "--cuda", "sm_75")) == 2
    mixed = shop.elf("mixed.so", kernels["both"], kernels["ampere"])
    assert "in 1 of its 2 compiled sources" in breaches(mixed, "--cuda", "90")[0]
    assert "only PTX" in check(shop.elf("jit.so", kernels["ptx"]), "--cuda", "120")["notes"][0]["message"]
    run("ar", "rc", shop.folder / "libk.a", kernels["ampere"])
    assert "has no code" in breaches(shop.conda({"lib/libk.a": shop.folder / "libk.a"}), "--cuda", "90")[0]


def test_a_cuda_wheel_has_device_code_at_all(shop, kernels):
    good = shop.wheel({"p/a.so": shop.elf("a.so", kernels["ampere"])})
    hollow = shop.wheel({"p/a.so": shop.elf("cpu.so")}, tag="cp313-cp313-linux_x86_64")
    pure = shop.wheel({"p/a.py": ""}, tag="py3-none-any")
    for files in [hollow], [pure], [good, hollow]:
        [breach] = check(*files, "--cuda", "80", code=1)["breaches"]
        assert (breach["file"], breach["message"]) == (str(files[-1]), "has no device code at all")
    check(good, pure, "--cuda", "80")


def test_size_and_growth_are_laid_to_the_file_and_the_architecture(shop, kernels):
    steady = {"p/data.bin": random.Random(1).randbytes(20_000)}
    old = shop.wheel(steady | {"p/k.so": shop.elf("old/k.so", kernels["ampere"])}, version="1.9")
    new = shop.wheel(steady | {"p/k.so": shop.elf("k.so", kernels["both"])}, version="1.10.dev3+g12ab")
    check(new, "--size", new.stat().st_size)
    [found] = breaches(new, "--size", new.stat().st_size - 1)
    assert "1B over the limit" in found and "p/data.bin 19.5KiB" in found and "sm_90" in found
    [found] = breaches(new, "--growth", "1%", "--base", old)
    assert "unpacked: p/k.so +" in found and "(sm_90 +" in found and "sm_80" not in found and "data.bin" not in found
    assert breaches(new, "--growth", "100B", "--base", old)
    assert check(new, "--growth", "50%", "--base", old)["notes"] == []
    other = shop.wheel({}, name="other")
    assert "no earlier size" in check(new, "--growth", "0%", "--base", other)["notes"][0]["message"]


def test_names_come_from_the_metadata(shop):
    (shop.folder / "build.log").write_text("done")
    files = [shop.wheel({}, name="Onnx-Runtime"), shop.conda({}, name="onnx-cpp"), shop.folder / "build.log"]
    files += [
        shop.tar("old.tar.bz2", conda_index("onnx-old")),
        shop.tar("s.tar.gz", {"s-1/PKG-INFO": "Name: onnx.sdk"}),
    ]
    check(*files, "--names", "onnx_runtime,onnx-{cpp,old,sdk}")
    assert len(breaches(*files, "--names", "onnx_cpp")) == 4
    check(files[0], "--names", "Onnx_Runtime-*.whl")
    assert breaches(shop.wheel({}, name="onnx"), "--names", "onnx-*")
    assert "no name" in breaches(shop.zip("x-1-py3-none-any.whl", {"a": ""}), "--names", "*")[0]


def test_packages_in_a_zip_file_are_checked_one_by_one(shop):
    wheel = shop.wheel({"p/core.so": shop.elf("core.so", "-lm"), "p/tests/broken.zip": "PK\3\4"})
    [breach] = check(shop.zip("all.zip", {"dist/p.whl": wheel}), "--forbid", "libm.so*", code=1)["breaches"]
    assert breach["file"].endswith("all.zip/dist/p.whl") and breach["member"] == "p/core.so"


def test_what_rattler_build_makes(shop):
    library = shop.elf("libreal.so", "-lm")
    (shop.folder / "recipe.yaml").write_text(
        f"package: {{name: real, version: 1}}\nbuild:\n  script: mkdir -p $PREFIX/lib && cp {library} $PREFIX/lib\n"
    )
    path = f"{os.path.dirname(tool('patchelf'))}:{os.environ['PATH']}"
    for form in "conda", "tar-bz2":
        command = [
            tool("rattler-build"),
            "build",
            "-r",
            ".",
            "--package-format",
            form,
            "-c",
            f"file://{shop.folder}/output",
        ]
        run("env", f"PATH={path}", *command, "--test", "skip", cwd=shop.folder)
    packages = sorted(shop.folder.glob("output/*/real-*"))
    assert len(packages) == 2
    check(*packages, "--names", "real", "--libraries", "system")
    assert len(breaches(*packages, "--forbid", "libm.so.6", "--names", "other")) == 4


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--glibc", "2_28"], "such as 2.28"),
        (["--cuda", "volta2"], "no CUDA architecture"),
        (["--size", "big"], "is not a size"),
        (["--growth", "5", "--base", "."], "such as 5%"),
        (["--growth", "5%"], "--base"),
        (["dist/*.whl"], "no file or folder"),
    ],
)
def test_bad_usage_is_no_breach(shop, arguments, words):
    assert words in weft("check", shop.wheel({}), *arguments, code=2, cwd=shop.folder).stderr.decode()
