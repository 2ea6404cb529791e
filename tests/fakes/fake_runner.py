"""The machine that a fake provider rents out: it runs a worker's steps on this one."""

import contextlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

MARK = "FAKE_RUNNER"
JOB_TOKEN = "ghs_job"  # with which a job may read its repository


@dataclass
class Step:
    name: str
    started: float
    ended: float | None = None
    code: int | None = None
    output: bytes = b""


@dataclass
class Machine:
    """`outcome` is None until it has ended, then success, failure or cancelled."""

    folder: Path
    started: float | None = None
    ended: float | None = None
    outcome: str | None = None
    messages: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    lost: bool = False
    stopping: bool = False
    process: subprocess.Popen | None = None
    thread: threading.Thread | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)

    def boot(self, work: Callable[[], bool]) -> None:
        """`work` calls `run_step`, and returns whether the job passed."""

        def live() -> None:
            passed = False
            try:
                passed = work()
            finally:
                self.kill_everything()
                self.ended = time.time()
                self.outcome = (
                    "failure" if self.lost else "cancelled" if self.stopping else "success" if passed else "failure"
                )

        if self.started or self.outcome:
            return
        (self.folder / "temp").mkdir(parents=True)
        self.started = time.time()
        self.thread = threading.Thread(target=live, daemon=True)
        self.thread.start()

    def run_step(self, name: str, command: list[str], env: dict[str, str], cwd: Path | None = None) -> Step:
        step = Step(name, time.time())
        output = self.folder / f"step-{len(self.steps)}.log"
        inherited = {"PATH": os.environ["PATH"], "HOME": str(self.folder), MARK: str(self.folder)}
        with self.lock, open(output, "wb") as out:
            if self.stopping:
                return step
            self.steps.append(step)
            pipes = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": out}
            self.process = subprocess.Popen(command, env=inherited | env, cwd=cwd or self.folder, **pipes)
        code = self.process.wait()
        step.output, step.ended, step.code = output.read_bytes(), time.time(), code if code >= 0 else 128 - code
        return step

    def cancel(self, force: bool = False) -> None:
        with self.lock:
            self.stopping = True
        if not self.started:
            self.ended, self.outcome = time.time(), "cancelled"
        elif force:
            self.kill_everything()
        elif self.process:
            self.process.terminate()

    def lose(self, *messages: str) -> None:
        """It goes dark, and its provider says this of it."""
        self.messages += messages
        self.lost = True
        self.cancel(force=True)

    def run_out_of_time(self, message: str, seconds: float = 0) -> None:
        """Both providers cancel a job at its time limit, and say why only in a message. It seems `seconds` older."""
        self.messages.append(message)
        self.started -= seconds
        self.cancel(force=True)

    def processes(self) -> list[int]:
        found = []
        for environ in Path("/proc").glob("[0-9]*/environ"):
            with contextlib.suppress(OSError):
                if f"{MARK}={self.folder}".encode() in environ.read_bytes().split(b"\0"):
                    found.append(int(environ.parent.name))
        return found

    def kill_everything(self) -> None:
        while processes := self.processes():
            # All stop first, so that none lives to report another's death.
            for signal_number in (signal.SIGSTOP, signal.SIGKILL):
                for pid in processes:
                    with contextlib.suppress(ProcessLookupError):
                        os.kill(pid, signal_number)
            time.sleep(0.01)

    def close(self) -> None:
        if self.thread:
            self.cancel(force=True)
            self.thread.join()
            print(f"--- {self.folder.name}\n{self.output()[-2000:].decode(errors='replace')}")  # shown on a failure

    def output(self) -> bytes:
        return b"".join(step.output for step in self.steps)


def provider_log(output: bytes, stamp: str) -> bytes:
    """Both providers decode a step's bytes and stamp each line."""
    lines = output.decode(errors="replace").splitlines()
    return ("\ufeff" + "".join(f"{stamp} {line}\n" for line in lines)).encode()
