"""`weft check` on what is cut, corrupt, explosive or very large."""

import gzip
import json
import os
import random
import subprocess
import tarfile
import zipfile

import pytest
from built_packages import breaches, check, tar_bytes
from programs import WEFT, clean_environment

EVERY_RULE = ["--libraries", "*", "--forbid", "x", "--glibc", "2.99", "--cuda", "80", "--size", "1TB", "--names", "*"]
# 2048 is the size that the manual's figure was measured with.
WHEEL_MIB = int(os.environ.get("CHECKED_WHEEL_MIB", 256))


def cuts_of(path, end=None):
    whole = path.read_bytes()
    end = end or len(whole)
    lengths = {0, 3, 10, 512, 1024, end - 1, end - 9, *random.Random(path.name).sample(range(end), 25)}
    for length in sorted(length for length in lengths if length < end):
        cut = path.parent / "cuts" / str(length) / path.name
        cut.parent.mkdir(parents=True, exist_ok=True)
        cut.write_bytes(whole[:length])
        yield cut


def test_every_cut_of_an_archive_fails_every_rule(shop):
    members = {"p/a.py": "a = 1", "p/core.so": shop.elf("core.so")}
    archives = [shop.wheel(members), shop.conda(members)]
    archives += [shop.tar(f"a.tar.{ending}", members) for ending in ("gz", "bz2", "xz", "zst")]
    cuts = [cut for archive in archives for cut in cuts_of(archive)]
    plain = shop.tar("a.tar", members)
    cuts += cuts_of(plain, len(plain.read_bytes().rstrip(b"\0")))
    failed = {
        (one["file"], one["rule"])
        for one in check(*cuts, *EVERY_RULE, code=1)["breaches"]
        if "cannot be read" in one["message"]
    }
    assert {(str(cut), rule[2:]) for cut in cuts for rule in EVERY_RULE[::2]} - failed == set()


def test_every_cut_of_a_library_fails(shop):
    libraries = [shop.elf("a.so"), shop.dll("a.dll", "-s"), shop.dylib("a.dylib")]
    wheel = shop.wheel({f"p/{cut.parent.name}/{cut.name}": cut for one in libraries for cut in cuts_of(one)})
    found = breaches(wheel, "--forbid", "x")
    assert len(found) == len(zipfile.ZipFile(wheel).namelist()) - 1
    assert all("cannot be read" in one and "weft-check-" not in one for one in found)
    check(wheel, "--size", "1GB", "--names", "pkg")
    assert breaches(wheel)[0].startswith("read: ")


def test_a_changed_byte_fails_the_checksum(shop):
    wheel = shop.zip("a.whl", {"p/a.py": "value = 1"}, zipfile.ZIP_STORED)
    wheel.write_bytes(wheel.read_bytes().replace(b"value = 1", b"value = 2"))
    assert "CRC" in breaches(wheel, "--forbid", "x")[0]


def test_what_only_looks_like_a_binary_passes_and_another_format_does_not(shop):
    java = bytes.fromhex("cafebabe00000041") + bytes(100)
    check(shop.wheel({"A.class": java, "mz.txt": "MZ is a name " * 20, "libc.so": "INPUT(libc.so.6)"}), "--forbid", "x")
    (shop.folder / "a.7z").write_bytes(b"7z\xbc\xaf\x27\x1c")
    assert "reads only" in breaches(shop.folder / "a.7z", "--forbid", "x")[0]
    check(shop.folder / "a.7z", "--size", "1MB")


def test_bombs_are_refused(shop):
    zeros = gzip.compress(bytes(32 << 20))
    giant = tarfile.TarInfo("zeros")
    giant.size = 1 << 40
    nested = shop.zip("0.zip", {"a": ""})
    for level in range(1, 7):
        nested = shop.zip(f"{level}.zip", {"inner.zip": nested})
    bombs = {
        "declared.tar.gz": gzip.compress(giant.tobuf()) + zeros * 8,
        "trailing.tar.gz": gzip.compress(tar_bytes({"a": ""})) + zeros * 16,
        "bare.gz": zeros * 16,
    }
    for name, content in bombs.items():
        (shop.folder / name).write_bytes(content)
        assert "unpacks to more than" in breaches(shop.folder / name, "--forbid", "x")[0]
    with zipfile.ZipFile(shop.folder / "a.whl", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as wheel:
        wheel.writestr("zeros", bytes(600 << 20))
    assert "unpacks to more than" in breaches(shop.folder / "a.whl", "--forbid", "x")[0]
    assert "nested in more than 3" in breaches(nested, "--forbid", "x")[0]


@pytest.mark.plain_build
def test_memory_does_not_grow_with_the_wheel(shop, tmp_path):
    wheel, scratch = shop.folder / "big.whl", tmp_path / "scratch"
    scratch.mkdir()
    block = random.Random(1).randbytes(1 << 20)
    with zipfile.ZipFile(wheel, "w") as archive, archive.open("p/big.so", "w", force_zip64=True) as member:
        member.write(shop.elf("big.so", "-lm").read_bytes())
        for _ in range(WHEEL_MIB):
            member.write(block)
    measured = ["/usr/bin/time", "--quiet", "--format=%M", WEFT, "check", wheel, "--forbid", "libm.so.6", "--json"]
    done = subprocess.run(measured, env=clean_environment(TMPDIR=scratch), capture_output=True)
    wheel.unlink()
    print(f"a wheel of {WHEEL_MIB} MiB was checked in {int(done.stderr) / 1024:.1f} MiB")
    assert json.loads(done.stdout)["breaches"][0]["member"] == "p/big.so"
    assert int(done.stderr) < 128 << 10
    assert list(scratch.iterdir()) == []
