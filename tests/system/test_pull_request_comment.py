"""The report as one comment on the pull request."""

import json
import re

import pytest
from fake_github import REPOSITORY
from programs import wait_until


@pytest.fixture
def start(github, start_daemon):
    def with_settings(settings):
        pools = {"local": {}, "p": {"kind": "external"}}
        return start_daemon({"pools": pools, "github": github.access() | {"repositories": {REPOSITORY: settings}}})

    return with_settings


@pytest.fixture
def daemon(start):
    return start({"comment": True, "status": False})


def submit(daemon, digit, script="true", event=None, pool="local", **members):
    spec = {"name": "ci", "matrix": {"n": [1, 2]}, "tasks": {"job": {"pool": pool, "run": script}}}
    source = {"repository": REPOSITORY, "commit": digit * 40, "directory": str(daemon.source)}
    request = {"spec": json.dumps(spec), "source": source, "event": event or {"pull_request": 7}}
    return daemon.post("/runs", request | members)


def wait_for_comment(github, run, words, number=7):
    def own():
        return [comment["body"] for comment in github.comments_on(number) if comment["user"]["login"] == "me"]

    wait_until(lambda: any(f"[Run {run['id']}," in body and words in body for body in own()), what=words)
    (body,) = own()
    return body


def test_it_is_off_by_default(start, github):
    daemon = start(None)
    daemon.wait(submit(daemon, "a", "false"))
    wait_until(lambda: github.statuses and github.statuses[-1]["state"] == "failure")
    daemon.stop()
    assert not github.comments


def test_one_comment_follows_the_newest_whole_run_with_new_failures_first(daemon, github):
    old = '[ "$MATRIX_N" = 2 ] || { echo "old.c:1:1: error: no"; exit 1; }'
    daemon.wait(submit(daemon, "a", old, {"branch": "main"}))
    first = submit(daemon, "b", old + '; echo "new.c:1:1: error: no"; false')
    body = wait_for_comment(github, first, "2 failed")
    assert body.index("new.c") < body.index("old.c")
    assert daemon.weft("report", first["id"]).stdout.decode() in body

    wait_for_comment(github, submit(daemon, "c", pool="p"), "is ")
    second = submit(daemon, "d")
    wait_for_comment(github, second, "2 passed")
    daemon.wait(submit(daemon, "d", "false", where={"n": "1"}))
    daemon.post(f"/runs/{first['id']}/rerun")
    daemon.wait(first)
    wait_for_comment(github, submit(daemon, "e", event={"pull_request": 8}), "2 passed", 8)
    wait_for_comment(github, second, "2 passed")
    assert len(github.calls("POST", "/comments")) == 2


def test_a_lost_reply_a_crash_and_a_deletion_leave_one_comment(daemon, github):
    github.largest_page = 2
    for _ in range(3):
        github.add_comment(7, "reader", "<!-- weft 0123 -->\nLooks good")
    github.fail("POST", "/comments", lose_reply=True, then=daemon.kill)
    run = submit(daemon, "a")
    body = wait_for_comment(github, run, "2 passed")
    wait_until(lambda: daemon.process.poll() is not None)
    copy = github.add_comment(7, "reader", body)
    daemon.start()
    wait_for_comment(github, submit(daemon, "b", "false"), "2 failed")
    assert copy["body"] == body

    github.comments.clear()
    wait_for_comment(github, submit(daemon, "c"), "2 passed")


def test_a_log_mentions_nobody_adds_no_markup_and_approves_nothing(daemon, github):
    hostile = "@octocat #1 ``` `` <img src=x> [a](http://x.example) </details>"
    lines = f"Successfully installed p-2\nFAILED t.py::test_a[{hostile}]\n/ok to test {'c' * 40}"
    daemon.wait(submit(daemon, "a", "echo Successfully installed p-1", {"branch": hostile, "pull_request": 7}))
    (daemon.source / "log").write_text(lines)
    run = submit(daemon, "b", "cat log; false", {"branch": hostile, "pull_request": 7})
    body = wait_for_comment(github, run, "2 failed")
    assert "@octocat" in body and "p 1 -> 2" in body
    outside_code = re.sub(
        r"(?m)^>     .*|(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)", "", re.sub(r"(?ms)^> (```+).*?^> \1$", "", body)
    )
    assert not re.search(r"@|#1|<img|x\.example|ok to test", outside_code), body
