import signal

import pytest
from action_rig import release, repo  # noqa: F401 (fixtures)
from built_packages import shop  # noqa: F401 (fixture)
from compile_jobs import each_store, start_store, store  # noqa: F401 (fixtures)
from containers import podman  # noqa: F401 (fixture)
from fake_azure import FakeAzure
from fake_github import FakeGithub
from loopback_only import move_to_own_network
from no_server import project  # noqa: F401 (a fixture)
from planning import Planner
from slurm_cluster import SlurmCluster
from users import me, user  # noqa: F401 (fixtures)

from daemon import Daemon

# Under `&` or nohup these are ignored, and the programs that we signal would inherit that. A handler is not inherited.
for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP:
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)


def pytest_collection_modifyitems(items):
    move_to_own_network(items)


@pytest.fixture
def start_daemon(tmp_path):
    """start_daemon(config=None, env=None) gives a running Daemon, which ends with the test."""
    started = []

    def start(config=None, env=None):
        started.append(Daemon(tmp_path / f"daemon-{len(started)}", config, env))
        return started[-1].start()

    yield start
    for daemon in started:
        daemon.close()
        print(daemon.output()[-4000:])  # pytest shows it for a failure only


@pytest.fixture
def daemon(start_daemon):
    """With two local sessions, whatever the machine's size."""
    return start_daemon("pools: {local: {kind: local, sessions: 2}}")


@pytest.fixture
def github(tmp_path):
    with FakeGithub(tmp_path / "github") as fake:
        yield fake


@pytest.fixture
def azure(tmp_path):
    with FakeAzure(tmp_path / "azure") as fake:
        yield fake


@pytest.fixture
def slurm():
    cluster = SlurmCluster()
    try:
        cluster.start()
        yield cluster
    finally:
        cluster.close()


@pytest.fixture
def planner(tmp_path):
    return Planner(tmp_path)
