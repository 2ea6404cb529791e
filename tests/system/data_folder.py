"""What an operator, or an accident, does to a daemon's data folder."""

import hashlib
import shutil
import subprocess

from programs import WEFTD, clean_environment


def weftd(*arguments, code=0):
    done = subprocess.run([WEFTD, *map(str, arguments)], env=clean_environment(), capture_output=True, text=True)
    assert code is None or done.returncode == code, (done.returncode, done.stdout, done.stderr)
    return done


def back_up(daemon, name="backup", code=0):
    weftd("backup", daemon.folder / name, "--data", daemon.data, code=code)
    return daemon.folder / name


def restore(daemon, backup, only_database=False):
    """Kills the daemon, and starts it on the backup's data. Its agents live on, and find it again."""
    daemon.kill()
    for stale in daemon.data.glob("weft.db*"):
        stale.unlink()
    shutil.copy(backup / "weft.db", daemon.data)
    for name in () if only_database else ("logs", "artifacts"):
        shutil.rmtree(daemon.data / name, ignore_errors=True)
        shutil.copytree(backup / name, daemon.data / name)
    daemon.start()


def attempt_folder(data, kind, job):
    return data / kind / str(job["id"] // 1000) / f"{job['id']}-{job['attempt']}"


def artifact_file(data, job, path):
    return attempt_folder(data, "artifacts", job) / hashlib.sha256(path.encode()).hexdigest()


def log_file(data, job):
    """The largest."""
    return max(attempt_folder(data, "logs", job).iterdir(), key=lambda file: file.stat().st_size)


def flip_a_byte(file):
    content = bytearray(file.read_bytes())
    content[len(content) // 2] ^= 0xFF
    file.write_bytes(content)


DAMAGES = {
    "removed": lambda file: file.unlink(),
    "emptied": lambda file: file.write_bytes(b""),
    "halved": lambda file: file.write_bytes(file.read_bytes()[: file.stat().st_size // 2]),
    "changed": flip_a_byte,
}
