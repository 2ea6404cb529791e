"""The trends routes. Their views are tested in tests/browser."""

import pytest
from made_history import SERIES, write_history


@pytest.fixture
def long_history(start_daemon):
    daemon = start_daemon("pools: {local: {kind: local, cap: 1h, price-per-minute: 0.5}}")
    daemon.stop()
    write_history(daemon.data, 20_000, slow_runs=10)
    return daemon.start()


def only_series(daemon, query):
    (series,) = daemon.get(f"/trends?{query}")["series"]
    return series


def test_a_slowdown_is_found_at_its_commit_and_sets_the_present_level(long_history):
    listed = only_series(long_history, "name=spec-0&q=BUILD-p1-v0")
    trend = long_history.get(f"/trends/{listed['id']}")
    points = trend["points"]
    assert listed["imported"] and len(listed["recent_seconds"]) == 60 and len(points) == 100
    assert [point["run"] for point in points] == list(range(4, 401, 4))
    for series in (listed, trend):
        (shift,) = series["shifts"]
        assert (shift["run"], shift["commit"]) == (points[-10]["run"], points[-10]["commit"])
        assert shift["after_seconds"] / shift["before_seconds"] == pytest.approx(1.4, abs=0.08)
    slow = [point["seconds"] for point in points[-10:]]
    assert min(slow) <= trend["seconds"]["low"] < trend["seconds"]["median"] < trend["seconds"]["high"] <= max(slow)
    assert trend["headroom"] == pytest.approx(1 - max(slow) / 3600)
    assert trend["price"] == pytest.approx(trend["seconds"]["median"] / 60 * 0.5)
    assert trend["bytes"] == points[-1]["bytes"] > 40_000_000


def test_every_view_has_the_same_changes(start_daemon):
    daemon = start_daemon()
    daemon.stop()
    write_history(daemon.data, 20_000, slow_runs=70)
    listed = only_series(daemon.start(), "name=SPEC-0&by_part=1&q=build-p1-v0")
    (shift,) = listed["shifts"]
    assert daemon.get(f"/trends/{listed['id']}?limit=5")["shifts"] == [shift]
    slowdowns = daemon.json("advise", "overhead", "--name", "spec-0")["slowdowns"]
    assert [row["commit"] for row in slowdowns if row["name"] == listed["name"]] == [shift["commit"]]


def test_pages_hold_every_series_once_the_longest_first(long_history):
    listed, query = [], ""
    while True:
        page = long_history.get(f"/trends?limit=80{query}")
        listed += page["series"]
        if page["next"] is None:
            break
        query = f"&after={page['next']}"
    assert sorted(series["id"] for series in listed) == list(range(1, SERIES + 1))
    longest = [max(series["recent_seconds"][-3:]) for series in listed if not series["causes"]]
    assert longest == sorted(longest, reverse=True)
    assert long_history.get("/trends?pool=other")["series"] == []
    assert long_history.get("/trends?q=%25")["series"] == []
    assert "no series 999" in long_history.get("/trends/999", status=404)["detail"]


def test_the_commit_of_a_point_finds_its_run_by_its_first_digits(long_history):
    point = long_history.get("/trends/1")["points"][0]
    runs = long_history.get(f"/runs?commit={point['commit'][:7]}&origin=github")["runs"]
    assert [run["id"] for run in runs] == [point["run"]]


def test_a_retry_counts_in_the_rates_and_not_in_the_duration(daemon):
    run = daemon.run("tasks: {build: {run: 'test -e fixed'}, other: {run: 'true'}}", code=1)
    job = daemon.job(run, "build")["id"]
    assert only_series(daemon, f"job={job}")["seconds"] is None
    (daemon.source / "fixed").touch()
    daemon.json("rerun", run["id"])
    series = only_series(daemon, f"job={job}")
    assert (series["attempts"], series["retry_rate"], series["failure_rate"]) == (2, 0.5, 0.5)
    assert series["causes"] == {"unknown": 1}
    assert series["recent_seconds"] == [daemon.job(run, "build")["seconds"]]
    assert (series["headroom"], series["price"], series["bytes"]) == (None, None, None)
