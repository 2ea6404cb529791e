"""`weft launch ccache nvcc`, with the user's own ccache."""

import os
import shutil

import pytest
from conda_tools import tool
from toolchains import launch, needs, recorded

pytestmark = needs("nvcc", "ccache")

ARCHES = ["-gencode", "arch=compute_80,code=sm_80", "-gencode", "arch=compute_90,code=sm_90", "--no-compress"]
SOURCE = """
#ifndef __CUDA_ARCH__
#include "host.h"
const char* on_host() { return HOST FLAG; }
#endif
__global__ void on_device(const char** text) {
#if __CUDA_ARCH__ >= 900
  *text = "%s";
#endif
}
"""


@pytest.mark.parametrize(("ccache", "dependencies"), [("Debian's", []), ("conda-forge's", ["-MD", "-MF", "k.d"])])
def test_an_edit_that_only_one_pass_sees_is_compiled(tmp_path, ccache, dependencies):
    ccache = "/usr/bin/ccache" if ccache == "Debian's" else tool("ccache")

    def compile_with(host, device, flag):
        (tmp_path / "host.h").write_text(f'#define HOST "{host}"\n')
        (tmp_path / "k.cu").write_text(SOURCE % device)
        command = [ccache, "nvcc", *ARCHES, *dependencies, f'-DFLAG="{flag}"', "-c", "k.cu", "-o", "k.o"]
        launch(tmp_path, *command, env={"CCACHE_DIR": tmp_path / "ccache"})
        made = (tmp_path / "k.o").read_bytes()
        assert f"{host}{flag}".encode() in made and device.encode() in made
        return recorded(tmp_path)[-1].get("cache")

    assert compile_with("host-1", "device-1", "flag-1") == "miss"
    assert compile_with("host-2", "device-1", "flag-1") == "miss"
    assert compile_with("host-2", "device-2", "flag-1") == "miss"
    assert compile_with("host-2", "device-2", "flag-2") == "miss"
    assert compile_with("host-1", "device-1", "flag-1") == "hit"


@pytest.mark.parametrize("hidden_by", ["link", "script"])
def test_a_ccache_behind_the_compilers_name_gives_no_old_object(tmp_path, hidden_by):
    nvcc = tmp_path / "bin" / "nvcc"
    nvcc.parent.mkdir()
    if hidden_by == "link":
        nvcc.symlink_to(shutil.which("ccache"))
    else:
        nvcc.write_text(f'#!/bin/sh\nexec ccache {shutil.which("nvcc")} "$@"\n')
        nvcc.chmod(0o755)
    env = {"CCACHE_DIR": tmp_path / "ccache", "PATH": f"{nvcc.parent}:{os.environ['PATH']}"}
    for text in "first-text", "second-text":
        (tmp_path / "k.cu").write_text(f'#ifndef __CUDA_ARCH__\nconst char* f() {{ return "{text}"; }}\n#endif\n')
        launch(tmp_path, "nvcc", "-c", "k.cu", env=env)
        assert text.encode() in (tmp_path / "k.o").read_bytes()
