"""Real libraries for three platforms, and packages of them."""

import io
import json
import shutil
import struct
import subprocess
import tarfile
import zipfile

import pytest
from programs import weft
from toolchains import run

CALLS_ANSWER = "int answer(void); int twice(void) { return 2 * answer(); }"
MINGW = "x86_64-w64-mingw32-gcc-posix"


class Workshop:
    """Each method builds one file, with that name, and returns its path."""

    def __init__(self, folder):
        self.folder = folder

    def _build(self, name, source, ending, *command):
        if not shutil.which(command[0]):
            pytest.skip(f"needs {command[0]}")
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        code = path.with_name(path.name + ending)
        code.write_text(source)
        run(command[0], code, *command[1:], "-o", path)
        code.unlink()
        return path

    def elf(self, name, *options, source="int answer(void) { return 42; }"):
        soname = f"-Wl,-soname,{name.rpartition('/')[2]}"
        return self._build(name, source, ".c", "gcc", "-shared", "-fPIC", soname, "-Wl,--no-as-needed", *options)

    def dll(self, name, *options, source="int answer(void) { return 42; }"):
        return self._build(name, source, ".c", MINGW, "-shared", *options)

    def clang(self, name, target, *options, source="int answer(void) { return 42; }"):
        return self._build(
            name, source, ".c", "clang-19", "-target", target, "-shared", "-nostdlib", "-fuse-ld=lld", *options
        )

    def dylib(self, name, *options, machine="arm64"):
        return self.clang(name, f"{machine}-apple-macos12", *options)

    def kernel(self, name, *targets):
        """An object, for targets such as sm_80 and compute_90."""
        source = f"__global__ void {name.partition('.')[0]}(float* x) {{ x[threadIdx.x] *= 2; }}"
        options = [f"-gencode=arch=compute_{target.partition('_')[2]},code={target}" for target in targets]
        return self._build(name, source, ".cu", "nvcc", "-c", "-Xcompiler=-fPIC", *options)

    def universal(self, name, *slices):
        """As lipo lays one out."""
        head, body = struct.pack(">II", 0xCAFEBABE, len(slices)), b""
        for one in map(bytes_of, slices):
            head += struct.pack(">IIIII", *struct.unpack("<II", one[4:12]), 16384 + len(body), len(one), 14)
            body += one + bytes(-len(one) % 16384)
        (self.folder / name).write_bytes(head.ljust(16384, b"\0") + body)
        return self.folder / name

    def zip(self, name, members, compression=zipfile.ZIP_DEFLATED):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(self.folder / name, "w", compression) as archive:
            for path, content in members.items():
                archive.writestr(path, bytes_of(content))
        return self.folder / name

    def wheel(self, members, name="pkg", version="1.0", tag="cp312-cp312-linux_x86_64", folder="."):
        stem = f"{name.replace('-', '_')}-{version}"
        metadata = {f"{stem}.dist-info/METADATA": f"Metadata-Version: 2.1\r\nName: {name}\r\nVersion: {version}\r\n"}
        return self.zip(f"{folder}/{stem}-{tag}.whl", members | metadata)

    def tar(self, name, members, links=None):
        plain = tar_bytes(members, links)
        packer = {"gz": "gzip", "bz2": "bzip2", "xz": "xz", "zst": "zstd"}.get(name.rpartition(".")[2])
        (self.folder / name).write_bytes(packed(packer, plain) if packer else plain)
        return self.folder / name

    def conda(self, members, name="pkg", links=None):
        stem = f"{name}-1.0-h1234567_0"
        halves = {"info": tar_bytes(conda_index(name)), "pkg": tar_bytes(members, links)}
        parts = {f"{half}-{stem}.tar.zst": packed("zstd", plain) for half, plain in halves.items()}
        return self.zip(
            f"{stem}.conda", {"metadata.json": '{"conda_pkg_format_version": 2}'} | parts, zipfile.ZIP_STORED
        )


def conda_index(name):
    return {"info/index.json": json.dumps({"name": name, "subdir": "linux-64"})}


def bytes_of(content):
    return (
        content.encode()
        if isinstance(content, str)
        else content
        if isinstance(content, bytes)
        else content.read_bytes()
    )


def packed(packer, plain):
    return subprocess.run([packer, "-c"], input=plain, capture_output=True, check=True).stdout


def tar_bytes(members, links=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for path, content in members.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(bytes_of(content))
            archive.addfile(entry, io.BytesIO(bytes_of(content)))
        for path, target in (links or {}).items():
            entry = tarfile.TarInfo(path)
            entry.type, entry.linkname = tarfile.SYMTYPE, target
            archive.addfile(entry)
    return buffer.getvalue()


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop").mkdir()
    return Workshop(tmp_path / "shop")


def check(*arguments, code=0):
    return json.loads(weft("check", *arguments, "--json", code=code).stdout)


def breaches(*arguments):
    """Each as one line: the rule, the member and the message."""
    return [f"{one['rule']}: {one['member']} {one['message']}" for one in check(*arguments, code=1)["breaches"]]
