"""weft reads of real binaries what readelf, objdump and cuobjdump read.

The binaries are this machine's Debian packages and the conda-forge programs of scripts/install-tools.
CHECKED_FOLDERS, with colons between them, adds every binary of further folders.
"""

import os
import random
import re
import subprocess
from pathlib import Path

from built_packages import check
from conda_tools import tool

FURTHER = [Path(folder) for folder in os.environ.get("CHECKED_FOLDERS", "").split(":") if folder]


def binaries(folders, start):
    files = sorted(path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if os.access(path, os.R_OK) and head_of(path).startswith(start)]


def head_of(path):
    with open(path, "rb") as file:
        return file.read(8)


def some(folders, start, count):
    small = [path for path in binaries(folders, start) if path.stat().st_size < 8 << 20]
    return random.Random(19).sample(small, min(count, len(small)))


def conda_folder():
    return Path(tool("rattler-build")).parents[1]


def output(*command):
    return subprocess.run(command, capture_output=True, text=True, errors="replace").stdout


def read_by_weft(files):
    found = {
        Path(file["path"]): file["binaries"]
        for start in range(0, len(files), 200)
        for file in check(*files[start : start + 200])["files"]
    }
    print(f"compared {len(files)} files")
    return [(path, *found[path]) for path in files]


def test_readelf_agrees():
    debian = some([Path("/usr/bin"), Path("/usr/lib/x86_64-linux-gnu")], b"\x7fELF", 150)
    conda = some([conda_folder() / "bin", conda_folder() / "lib"], b"\x7fELF", 100)
    assert len(debian) + len(conda) >= 200
    for path, found in read_by_weft(debian + conda + binaries(FURTHER, b"\x7fELF")):
        text = output("readelf", "--wide", "--dynamic", "--version-info", path)
        wanted = text.partition("Version needs section")[2].replace("GLIBC_ABI_DT_RELR", "GLIBC_2.36")
        versions = re.findall(r"Name: GLIBC_([\d.]+) ", wanted)
        paths = re.findall(r"Library r(?:un)?path: \[(.+)\]", text)
        assert found["needs"] == re.findall(r"Shared library: \[(.*)\]", text), path
        assert found["soname"] == next(iter(re.findall(r"Library soname: \[(.*)\]", text)), None), path
        assert sorted(found["run_paths"]) == sorted(one for listed in paths for one in listed.split(":")), path
        assert found["glibc"] == max(versions, key=lambda one: [*map(int, one.split("."))], default=None), path


def test_objdump_agrees():
    files = some([conda_folder() / "powershell"], b"MZ", 20) + binaries(FURTHER, b"MZ")
    files += some([Path("/usr/lib/gcc/x86_64-w64-mingw32"), Path("/usr/x86_64-w64-mingw32")], b"MZ", 20)
    compared = 0
    for path, found in read_by_weft(files):
        # It does not know every machine, and does not list imports that are loaded late.
        if text := output("objdump", "--private-headers", path):
            listed = re.findall(r"DLL Name: (.*)", text)
            has_late = re.search(r"Entry d 0*[1-9a-f]", text)
            assert (found["needs"][: len(listed)] if has_late else found["needs"]) == listed, path
            compared += bool(listed)
    assert compared > 0


def test_cuobjdump_agrees():
    cuobjdump = tool("cuobjdump")
    files = binaries([conda_folder() / "targets", *FURTHER], (b"\x7fELF", b"!<arch>"))
    with_code = 0
    for path, found in read_by_weft(files):
        cubins = re.findall(r"\.(sm_\w+)\.cubin", output(cuobjdump, "--all-fatbin", "--list-elf", path))
        ptx = re.findall(r"\.sm_(\w+)\.ptx", output(cuobjdump, "--all-fatbin", "--list-ptx", path))
        # Its lists leave out the f of code for a family.
        ours = {target.removesuffix("f") for target in found["cuda"] if not target.startswith("lto")}
        assert ours == {name.removesuffix("f") for name in [*cubins, *(f"compute_{number}" for number in ptx)]}, path
        with_code += bool(ours)
    print(f"{with_code} have device code")
    assert with_code > 0
