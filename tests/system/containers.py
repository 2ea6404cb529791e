"""A real Podman with storage of its own and no network. conftest.py offers it as the fixture `podman`.

daemon = start_daemon(env=podman.env)
task = {"container": podman.IMAGE, "run": "..."}                  # bash and busybox
task = {"container": podman.with_our_programs(), "run": "..."}    # this machine's /usr
"""

import contextlib
import io
import os
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

import pytest
from programs import wait_until

from daemon import OWNER, end_owned_processes

CONFIGURATION = """
[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
netns = "none"
[network]
network_config_dir = "{0}/networks"
[engine]
runtime = "runc"
cgroup_manager = "cgroupfs"
events_logger = "file"
tmp_dir = "{0}/tmp"
"""
STORAGE = '[storage]\ndriver = "vfs"\ngraphroot = "{0}/images"\nrunroot = "{0}/run"\n'
REGISTRIES = '[[registry]]\nlocation = "{0}"\ninsecure = true\n'


def root_files(programs=()):
    """A tar file with bash, busybox and those programs in /usr/bin, and the libraries that they need."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w", dereference=True) as tar:

        def add(name, kind, target=""):
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname, entry.mode = kind, target, 0o1777 if name == "tmp" else 0o755
            tar.addfile(entry)

        for name in ("tmp", "root", "etc"):
            add(name, tarfile.DIRTYPE)
        for name in ("bin", "sbin", "lib", "lib64"):
            add(name, tarfile.SYMTYPE, f"usr/{name}")
        files = {f"usr/bin/{Path(name).name}": shutil.which(name) for name in ("bash", "busybox", *programs)}
        needed = subprocess.run(["ldd", *files.values()], capture_output=True, text=True).stdout
        for library in re.findall(r"(/\S+) \(0x", needed):
            files[f"usr{library.removeprefix('/usr')}" if re.match("(/usr)?/lib", library) else library[1:]] = library
        for name, file in files.items():
            tar.add(file, name)
        for name in subprocess.check_output(["busybox", "--list"], text=True).split():
            if f"usr/bin/{name}" not in files:
                add(f"usr/bin/{name}", tarfile.SYMTYPE, "busybox")
    return archive.getvalue()


class Podman:
    IMAGE = "localhost/small"

    def __init__(self, folder):
        self.folder = folder
        (folder / "containers.conf").write_text(CONFIGURATION.format(folder))
        (folder / "storage.conf").write_text(STORAGE.format(folder))
        (folder / "registries.conf").touch()
        self.env = {
            "WEFT_CONTAINER_ENGINE": "podman",
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "CONTAINERS_REGISTRIES_CONF": str(folder / "registries.conf"),
            "DOCKER_HOST": f"unix://{folder}/docker.sock",  # never this machine's own
        }

    def __call__(self, *arguments, check=True, **options):
        done = subprocess.run(["podman", *arguments], env=os.environ | self.env, capture_output=True, **options)
        assert not check or done.returncode == 0, done.stderr
        return done

    def image(self, name, programs=(), changes=()):
        """Makes localhost/NAME. `changes` are lines of a Dockerfile."""
        options = [f"--change={line}" for line in ("ENV PATH=/usr/bin", *changes)]
        self("import", "--quiet", *options, "-", f"localhost/{name}", input=root_files(programs))
        return f"localhost/{name}"

    def with_our_programs(self, options=""):
        return {"image": self.IMAGE, "options": f"-v /usr:/usr:ro -v /etc/alternatives:/etc/alternatives:ro {options}"}

    def containers(self):
        return self("ps", "--all", "--quiet").stdout.decode().split()

    def trust(self, registry):
        (self.folder / "registries.conf").write_text(REGISTRIES.format(registry.host))

    @contextlib.contextmanager
    def serving_docker(self, user):
        """Gives the variables with which that user's Docker client drives this Podman, as it would a Docker daemon."""
        socket = user.folder / "docker.sock"
        command = ["podman", "system", "service", "--time=0", f"unix://{socket}"]
        with subprocess.Popen(command, env=os.environ | self.env | {OWNER: str(self.folder)}) as service:
            try:
                wait_until(socket.exists)
                os.chown(socket, user.identity.get("user", os.getuid()), -1)
                yield {"DOCKER_HOST": f"unix://{socket}"}
            finally:
                service.kill()


@pytest.fixture(scope="session")
def podman():
    if not all(map(shutil.which, ["podman", "runc", "busybox"])):
        pytest.skip("needs podman, runc and busybox")
    folder = Path(tempfile.mkdtemp(prefix="weft-pod-"))  # Podman wants a short name
    made = Podman(folder)
    try:
        if made("info", check=False).returncode != 0:
            pytest.skip("Podman does not work on this machine")
        made.image("small", changes=["ENV OF_THE_IMAGE=yes", "ENTRYPOINT /bin/false", "USER 1234"])
        if (tried := made("run", "--rm", "--entrypoint=true", made.IMAGE, check=False)).returncode != 0:
            pytest.skip(f"this machine cannot run containers: {tried.stderr.decode()}")
        yield made
    finally:
        made("rm", "--all", "--force", "--time=0", check=False)
        end_owned_processes(folder)
        shutil.rmtree(folder, ignore_errors=True)
