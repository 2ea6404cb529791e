"""Mistakes in a provider's keys of weftd.yml stop the daemon, with the place and the fix."""

import subprocess

import pytest
from programs import WEFTD, clean_environment

GITHUB = "kind: github, repository: me/proj, api-url: URL"
NAMESPACE = "kind: namespace, repository: me/proj, api-url: URL, token-file: token"
AZURE = "kind: azure, organization: o, project: p, pipeline: 1, api-url: URL, token-file: token"


def pool(keys):
    return f"pools:\n  p: {{{keys}}}"


@pytest.mark.parametrize(
    ("config", "words"),
    [
        (pool(f"{GITHUB}, token: hush-hush"), "use `token-file` or `token-env`"),
        (pool(f"{GITHUB}, token-env: ghp_hush"), "takes a variable's name"),
        (pool(f"{GITHUB}, token-env: NOT_SET"), "the variable NOT_SET is empty or not set"),
        (pool(f"{GITHUB}, token-file: two-lines"), "holds more than a token"),
        (pool(f"{GITHUB}, app-id: 7, app-key-file: token"), "is not an RSA private key"),
        (pool(f"{NAMESPACE}, labels: [ubuntu-latest]"), "nscloud-"),
        (pool(f"{NAMESPACE}, labels: [nscloud-ubuntu-24.04-amd64-8x16, namespace-profile-a]"), "keep one"),
        (pool(f"{NAMESPACE}, labels: [nscloud-ubuntu-24.04-amd64-8x16], cpus: 16"), "more than the label's shape"),
        (pool(f"{NAMESPACE}, labels: [nscloud-ubuntu-24.04-amd64-8x16], capacity: {{cpus: 4}}"), "none could start"),
        (pool(f"{AZURE}, secret-file: token"), "easy to guess"),
        ("\nurl: https://me:hush@weft.example.org", "has a user or password"),
        ("\nhosts: [weft.example.org:7420]", "no scheme or port"),
        ("github:\n  repositories: {me/proj: {pools: [local]}}", "gh api repos/me/proj --jq .id"),
        ("github:\n  repositories: {me/proj: {id: 1, pools: [locl]}}", "did you mean 'local'?"),
        ("github:\n  repositories: {me/proj: {id: 1, status: true}}", "`status` needs a credential"),
    ],
)
def test_a_mistake_is_refused_with_its_place(github, tmp_path, config, words):
    (tmp_path / "token").write_text("hush-hush\n")
    (tmp_path / "two-lines").write_text("hush-hush\nX-Other: header\n")
    (tmp_path / "weftd.yml").write_text(config.replace("URL", github.url))
    command = [WEFTD, "--config", "weftd.yml", "--data", "data", "--listen", "127.0.0.1:0"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "weftd.yml:2:" in done.stderr and words in done.stderr
    assert "hush" not in done.stderr and github.exchanges == []


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        (GITHUB, "add `token-file`"),
        ("kind: namespace, repository: me/proj, api-url: URL, labels: [namespace-profile-a]", "add `token-file`"),
        (AZURE.replace(", token-file: token", ""), "add `token-file`"),
        (AZURE.replace("token-file: token", "token-env: TOKEN"), "add `secret-file`"),
    ],
)
def test_a_pool_without_a_credential_plans_and_sends_nothing(github, start_daemon, keys, words):
    daemon = start_daemon(pool(keys).replace("URL", github.url), env={"TOKEN": "hush"})
    body = {"spec": "name: ci\ntasks: {t: {pool: p, run: 'true'}}"}
    assert daemon.post("/plan", body)["sessions"][0]["pool"] == "p"
    (job,) = daemon.wait(daemon.post("/runs", body))["jobs"]
    (check,) = daemon.post("/pools/p/check")["checks"]
    assert (job["state"], job["attempt"], check["passed"]) == ("failed", 1, False)
    assert all(words in text for text in (job["evidence"], check["text"], daemon.output()))
    assert github.exchanges == []


@pytest.mark.parametrize(
    ("labels", "doubt"),
    [
        ("nscloud-ubuntu-22.04", ""),
        ("nscloud-ubuntu-22.04-amd64", ""),
        ("nscloud-ubuntu-22.04-with-cache, nscloud-cache-size-20gb", ""),
        ("nscloud-macos-sequoia-stable-arm64-6x14", ""),
        ("nscloud-macos-tahoe-slim-latest-arm64-12x28-with-features", ""),
        ("nscloud-ubunt-24.04-amd64-8x16", "did you mean 'ubuntu-24.04'"),
        ("nscloud-windows-2022-arm64-8x16", "unknown windows architecture"),
        ("nscloud-ubuntu-24.04-amd64-large", "'large' is no shape"),
        ("nscloud-ubuntu-24.04-amd64-8x16-with-gpu", "unknown suffix 'with-gpu'"),
        ("nscloud-ubuntu-24.04-amd64-8x16, nscloud-cache-tag-a", "-with-cache"),
        ("nscloud-freebsd-15", "names no system"),
    ],
)
def test_a_namespace_label_that_is_unknown_is_only_warned_of(github, start_daemon, labels, doubt):
    keys = {"kind": "namespace", "repository": "me/proj", "labels": labels.split(", ")} | github.access()
    daemon = start_daemon({"pools": {"p": keys}})
    checked = daemon.post("/pools/p/check")
    assert checked["passed"]
    for said in (daemon.output(), " ".join(check["text"] for check in checked["checks"])):
        assert doubt in said and ("may never schedule" in said) == bool(doubt)


def test_check_fails_for_what_the_machine_lacks(github, tmp_path):
    config = pool(f"{GITHUB}, token-env: NOT_SET") + "\ntls: {certificate: chain.pem, key: key.pem}"
    (tmp_path / "weftd.yml").write_text(config.replace("URL", github.url))
    command = [WEFTD, "--check", "--config", "weftd.yml"]
    done = subprocess.run(command, cwd=tmp_path, env=clean_environment(), capture_output=True, text=True, timeout=60)
    assert done.returncode == 1 and all(name in done.stderr for name in ("NOT_SET", "chain.pem", "key.pem"))
    assert [path.name for path in tmp_path.glob("*.*")] == ["weftd.yml"] and github.exchanges == []
