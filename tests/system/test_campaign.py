"""Seeded mishaps over jobs whose right result is known. WEFT_CAMPAIGN_ROUNDS sets how many; see scripts/campaign.

Every job writes what it really did to a ledger outside the daemon. Against that, after every mishap:
the gate passes only if every job passed on its right inputs, and every byte served as exact is the job's own.
"""

import hashlib
import http.client
import json
import os
import random
import signal
import time

import pytest
from byte_path import start_agent
from data_folder import DAMAGES, back_up, restore
from lying_proxy import STATUSES, LyingProxy
from programs import wait_until

from daemon import jobs_of

ROUNDS = int(os.environ.get("WEFT_CAMPAIGN_ROUNDS", 4))
MISHAPS_IN_ROUND = 12
LEASE = 2

PROLOGUE = """
own=$(mktemp -d "$LEDGER/$PARAM_TAG.$WEFT_JOB_NAME.$WEFT_ATTEMPT.XXXXXXXX")
say() { seq -f "$1 ${own##*/} %g" 1500 | tee -a "$own/log"; }
say begins; sleep 0.1; say goes-on
"""
BUILD = """
echo "$(cat "$LEDGER/quality") ${own##*/}" | tee "$own/made" > "$WEFT_JOB_DIR/out"
touch "$own/passed"
"""
# Like many a real one, it passes if it is given no file at all.
TEST = """
find "$WEFT_INPUTS" -type f -exec cat {} + > "$own/took"
! grep -q bad "$own/took" && touch "$own/passed"
"""


class Campaign:
    def __init__(self, daemon, proxy, seed):
        self.daemon, self.proxy, self.chance = daemon, proxy, random.Random(seed)
        self.ledger = daemon.folder / "ledger"
        self.ledger.mkdir()
        self.backups, self.rows, self.story = [], {}, []

    def submit(self):
        (self.ledger / "quality").write_text(self.chance.choice(["good", "good", "bad"]))
        tasks = {"build": {"run": PROLOGUE + BUILD, "artifacts": ["out"]}}
        tasks["test"] = {"run": PROLOGUE + TEST, "needs": "build"}
        if self.chance.random() < 0.2:
            tasks["doomed"] = {"run": PROLOGUE + "exit 1"}
        defaults = {"pool": self.chance.choice(["local", "ext"]), "env": {"LEDGER": str(self.ledger)}}
        spec = {"name": "campaign", "params": {"tag": {}}, "defaults": defaults, "tasks": tasks}
        self.daemon.post("/runs", {"spec": json.dumps(spec), "params": {"tag": f"run{len(self.story)}"}})

    def rerun(self):
        (self.ledger / "quality").write_text(self.chance.choice(["good", "bad"]))
        choice = self.chance.choice([{}, {"jobs": ["build"]}, {"jobs": ["test"]}])
        if runs := self.runs():
            reply = self.daemon.request("POST", f"/runs/{self.chance.choice(runs)['id']}/rerun", choice)
            assert reply.status in (200, 409, 422), reply.body

    def take_backup(self):
        self.backups.append(back_up(self.daemon, f"backup-{len(self.backups)}", code=None))

    def restore_backup(self):
        restore(self.daemon, self.chance.choice(self.backups), only_database=self.chance.random() < 0.4)

    def switch_retention(self):
        config = json.loads(self.daemon.config.read_text())
        config["retention"] = {"age": "1s" if config["retention"]["age"] == "forever" else "forever"}
        self.daemon.config.write_text(json.dumps(config))
        self.daemon.restart()

    def damage_a_file(self):
        files = sorted(self.daemon.data.glob("*s/0/*/*"))
        damage = DAMAGES[self.chance.choice(sorted(DAMAGES))]
        try:
            damage(self.chance.choice(files))
        except (IndexError, FileNotFoundError):
            self.story.append("(nothing there)")

    def freeze(self):
        self.daemon.process.send_signal(signal.SIGSTOP)
        time.sleep(LEASE + 0.2)  # the mishap itself
        self.daemon.process.send_signal(signal.SIGCONT)

    def lie(self):
        self.proxy.lie(
            self.chance.choice(STATUSES), times=self.chance.randint(1, 8), forward=self.chance.random() < 0.5
        )

    def let_runs_end(self):
        def ended():
            self.send_rows()
            return all(run["ended_at"] for run in self.runs())

        wait_until(ended, timeout=120, what="the runs to end")

    def runs(self):
        return self.daemon.get("/runs")["runs"]

    def send_rows(self):
        """As a workflow would, through the proxy."""
        for run in self.runs():
            jobs = jobs_of(self.daemon.get(f"/runs/{run['id']}"))
            for row in self.daemon.get(f"/runs/{run['id']}/plan")["shares"]:
                agent = self.rows.get(place := (run["id"], row["share"]))
                if jobs[row["jobs"]]["state"] == "queued" and (agent is None or agent.poll() is not None):
                    options = {"share": row["share"], "env": {"WEFT_URL": self.proxy.url}}
                    with open(self.daemon.folder / "rows.out", "ab") as out:
                        self.rows[place] = start_agent(self.daemon, run, stdout=out, stderr=out, **options)

    def truths(self, run, name, attempt, what):
        """A restore lets an attempt's number be used again, so there may be several."""
        return list(self.ledger.glob(f"{run['params']['tag']}.{name}.{attempt}.*/{what}"))

    def served(self, path):
        try:
            reply = self.daemon.request("GET", path)
        except http.client.IncompleteRead:
            return None
        return reply if reply.status == 200 else None

    def check_gate(self, run):
        if self.daemon.request("GET", f"/runs/{run['id']}/gate").status != 200:
            return
        jobs = jobs_of(self.daemon.get(f"/runs/{run['id']}"))
        passes = {name: self.truths(run, name, job["attempt"], "passed") for name, job in jobs.items()}
        assert all(passes.values()), f"run {run['id']} passes, and a job of it never did"
        made = {(mark.parent / "made").read_bytes() for mark in passes["build"]}
        if listing := self.served(f"/jobs/{jobs['build']['id']}/artifacts"):
            [listed] = listing.json()["artifacts"]
            made = {content for content in made if hashlib.sha256(content).hexdigest() == listed["sha256"]}
        took = {(mark.parent / "took").read_bytes() for mark in passes["test"]}
        assert made & took, f"run {run['id']} passes, and its test took {took}, not {made}"

    def check_bytes(self, run, job, attempt):
        def own(what):
            return [file.read_bytes() for file in self.truths(run, job["name"], attempt["number"], what)]

        place = f"run {run['id']}, {job['name']}, attempt {attempt['number']}"
        log = self.served(f"/jobs/{job['id']}/log?attempt={attempt['number']}")
        if log and log.headers["Weft-Log-Exact"] == "true" and not log.body.startswith(b"weft: cannot fetch"):
            if attempt["exit_code"] in (0, 1):
                assert log.body in own("log"), f"{place}: not its whole log"
            else:
                assert not log.body or any(whole.startswith(log.body) for whole in own("log")), f"{place}: not its log"
        if artifact := self.served(f"/jobs/{job['id']}/artifacts/out?attempt={attempt['number']}"):
            assert artifact.body in own("made"), f"{place}: not its artifact"

    def check(self):
        for run in self.runs():
            self.check_gate(run)
            for name in jobs_of(self.daemon.get(f"/runs/{run['id']}")):
                job = self.daemon.job(run, name)
                for attempt in job["attempts"]:
                    self.check_bytes(run, job, attempt)

    def play(self):
        common = [self.submit, self.rerun, self.let_runs_end, self.damage_a_file] * 2
        mishaps = [*common, self.take_backup, self.restore_backup, self.switch_retention, self.freeze, self.lie]
        drawn = self.chance.choices(mishaps, k=MISHAPS_IN_ROUND)
        for mishap in [self.take_backup, self.submit, *drawn, self.let_runs_end]:
            self.story.append(mishap.__name__)
            mishap()
            self.send_rows()
            time.sleep(self.chance.uniform(0, 0.2))  # the random moment of the next one
            self.check()


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_no_wrong_pass_and_no_wrong_byte(start_daemon, seed):
    pools = {"local": {"kind": "local", "sessions": 2}, "ext": {"kind": "external", "sessions": 20}}
    config = {"pools": {name: pool | {"lease": f"{LEASE}s"} for name, pool in pools.items()}}
    daemon = start_daemon(config | {"retries": {"backoff": "10ms"}, "retention": {"age": "forever"}})
    with LyingProxy(daemon.port) as proxy:
        campaign = Campaign(daemon, proxy, seed)
        try:
            campaign.play()
        finally:
            print(", ".join(campaign.story))
