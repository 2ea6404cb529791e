"""GitHub's OIDC tokens, from agents and from workflows."""

import json
import time

import jwt
import pytest
from fake_azure import POOL_SECRET
from fake_github import REPOSITORY, REPOSITORY_ID
from fake_server import Response
from pool_rigs import RIGS, serve, submit
from programs import wait_until, weft

WORKER = "weft-worker.yml"


def bad_tokens(github, claims):
    """Each differs from a good token in one way."""
    issuer, now = github.issuer, int(time.time())
    good = issuer.token(claims)
    head, body, signature = good.split(".")
    content = jwt.decode(good, options={"verify_signature": False})
    return {
        "another key": issuer.token(claims, key_name="stranger"),
        "changed claims": f"{head}.{issuer.token(claims | {'actor': 'other'}).split('.')[1]}.{signature}",
        "no signature": f"{head}.{body}.",
        "alg none": jwt.encode(content, None, "none", {"kid": issuer.key_name}),
        "alg HS256": jwt.encode(content, "issuer", "HS256", {"kid": issuer.key_name}),
        "expired": issuer.token(claims | {"exp": now - 120}),
        "no expiry": issuer.token(claims | {"exp": None}),
        "early": issuer.token(claims | {"nbf": now + 600}),
        "another audience": issuer.token(claims | {"aud": "cloud"}),
        "another issuer": issuer.token(claims | {"iss": github.blobs.url}),
        "another repository of that name": issuer.token(claims | {"repository_id": "999"}),
        "no token at all": "a.b.c",
    }


def join(daemon, key, token):
    return daemon.request("POST", "//agent/join", {"protocol": 1, "instance": "i", "session": key}, token)


def queue_two_sessions(daemon, fake):
    fake.has_runners = False
    run = submit(daemon, {"job": {"run": "true"}}, matrix={"n": [1, 2]})
    wait_until(lambda: len(fake.runs) == 2)
    return run


@pytest.mark.parametrize("id_is_known", [True, False])
def test_only_the_dispatched_run_joins_its_session(request, github, start_daemon, id_is_known):
    github.gives_run_details, github.listing_delay = id_is_known, 600
    daemon = serve(start_daemon, RIGS["github"](request))
    queue_two_sessions(daemon, github)
    own, other = github.runs
    claims = github.claims(WORKER, own.id)
    refused = bad_tokens(github, claims) | {
        "the other session's run": github.issuer.token(github.claims(WORKER, other.id)),
        "a run that was never dispatched": github.issuer.token(github.claims(WORKER, 5)),
        "the admin's token": daemon.token,
    }

    statuses = {why: join(daemon, own.inputs["session"], token).status for why, token in refused.items()}
    assert statuses == dict.fromkeys(refused, 401)
    assert github.blobs.exchanges == []
    assert join(daemon, own.inputs["session"], github.issuer.token(claims)).status == 200


def test_a_sessions_token_is_good_for_that_session_alone(request, azure, start_daemon):
    daemon = serve(start_daemon, RIGS["azure"](request))
    run = queue_two_sessions(daemon, azure)
    keys = [build.inputs["session"] for build in azure.runs]
    assert join(daemon, keys[0], POOL_SECRET + "x").status == 401
    own = join(daemon, keys[0], POOL_SECRET).json()["token"]
    assert join(daemon, keys[1], own).status == 401
    other = join(daemon, keys[1], POOL_SECRET).json()["token"]
    theirs = daemon.post("//agent/next", token=other)["job"]
    daemon.post("//agent/next", token=own)

    upload = f"//agent/jobs/{theirs['job']}/1/log?offset=0"
    assert daemon.request("PUT", upload, b"mine", own).status in (403, 410)
    assert daemon.request("PUT", upload, b"theirs", other).status == 200
    assert daemon.request("GET", f"//agent/jobs/{theirs['job']}/1/inputs", token=own).status in (403, 410)
    daemon.post("//agent/next", {"finished": {"job": theirs["job"], "attempt": 1, "state": "passed"}}, token=own)
    assert daemon.job(run, theirs["name"])["state"] == "running"
    assert daemon.log(run, theirs["name"]) == b"theirs"
    for path in ("/runs", f"/jobs/{theirs['job']}/log"):
        assert daemon.request("GET", path, token=own).status == 403


def serve_workflows(start_daemon, github, **grant):
    repositories = {REPOSITORY: {"id": REPOSITORY_ID} | grant}
    pools = {"local": {}, "p": {"kind": "external"}}
    return start_daemon({"pools": pools, "github": {"oidc-issuer": github.issuer.url, "repositories": repositories}})


def submit_as(daemon, token, pool="p", **members):
    spec = json.dumps({"name": "ci", "tasks": {"job": {"pool": pool, "run": "true"}}})
    return daemon.request("POST", "/runs", {"spec": spec} | members, token)


def test_a_workflow_submits_as_its_repository_and_actor(github, start_daemon):
    daemon = serve_workflows(start_daemon, github, workflows=["ci.yml", WORKER])
    claims = github.claims("ci.yml", actor="writer", event_name="pull_request", ref="refs/pull/8/merge")
    token = github.issuer.token(claims)

    run = submit_as(daemon, token, event={"author": "other", "pull_request": 3}).json()
    assert (run["repository"], run["author"], run["pull_request"]) == (REPOSITORY, "writer", 8)
    refused = bad_tokens(github, claims)
    assert {why: submit_as(daemon, bad).status for why, bad in refused.items()} == dict.fromkeys(refused, 401)
    assert submit_as(daemon, token, source={"repository": "me/other", "commit": "1" * 40}).status == 403
    assert submit_as(daemon, token, pool="local").status == 403
    assert daemon.request("GET", "/tokens", token=token).status == 403
    for workflow in (WORKER, "other.yml"):
        assert submit_as(daemon, github.issuer.token(github.claims(workflow))).status == 403
    assert len(github.issuer.calls("GET", "/keys")) == 1


def test_a_private_repositorys_pull_request_may_be_a_forks(github, start_daemon):
    section = github.access() | {"repositories": {REPOSITORY: {"id": REPOSITORY_ID}}}
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}, "github": section})
    pulls = {1: (REPOSITORY_ID, "bot"), 2: (9, "stranger"), 3: (9, "me"), 4: (None, "stranger")}

    def pull(_, number):
        if int(number) not in pulls:
            return Response(403, {"message": "Resource not accessible by personal access token"})
        head, opener = pulls[int(number)]
        sides = {"head": {"repo": head and {"id": head}}, "base": {"repo": {"id": REPOSITORY_ID}}}
        return Response(body=sides | {"user": {"login": opener}})

    def trusted(number, actor, visibility="private"):
        claims = {"event_name": "pull_request", "ref": f"refs/pull/{number}/merge", "actor": actor}
        token = github.issuer.token(github.claims("ci.yml", repository_visibility=visibility, **claims))
        return submit_as(daemon, token).json()["trusted"]

    github.route("GET", rf"/repos/{REPOSITORY}/pulls/(\d+)", pull)
    assert trusted(1, "bot") and trusted(3, "me") and trusted(5, "bot", "public")
    assert not any([trusted(2, "me"), trusted(3, "stranger"), trusted(4, "me", "internal"), trusted(5, "me")])
    daemon = serve_workflows(start_daemon, github)  # with no credential to ask with
    assert not trusted(1, "me")
    # These replies have only the members that weft reads.
    github.exchanges[:] = [one for one in github.exchanges if "/pulls/" not in one.request.path]


def test_a_daemon_may_have_an_audience_of_its_own(request, github, start_daemon):
    audience = "https://weft.example.org/a&b"
    section = {"oidc-issuer": github.issuer.url, "repositories": {REPOSITORY: {"id": REPOSITORY_ID}}}
    own = {"oidc-audience": audience}
    daemon = serve(start_daemon, RIGS["github"](request), {"github": section | own}, **own)
    github.variables["WEFT_OIDC_AUDIENCE"] = audience
    run = daemon.wait(submit(daemon, {"job": {"run": "true"}}))
    assert run["state"] == "passed"

    workflow = github.issuer.variables(github.claims("ci.yml")) | {"WEFT_URL": daemon.url}
    assert f"WEFT_OIDC_AUDIENCE={audience}".encode() in weft("status", env=workflow, code=3).stderr
    weft("status", env=workflow | {"WEFT_OIDC_AUDIENCE": audience})


def test_a_forks_run_is_held_unless_its_author_may_write(github, start_daemon):
    section = github.access() | {"repositories": {REPOSITORY: {"id": REPOSITORY_ID}}}
    daemon = start_daemon({"pools": {"p": {"kind": "external"}}, "github": section})

    def state_for(actor):
        token = github.issuer.token(github.claims("ci.yml", actor=actor, event_name="pull_request_target"))
        return submit_as(daemon, token).json()["state"]

    assert (state_for("me"), state_for("outsider")) == ("queued", "held")
    github.fail("GET", "/permission$", 503)
    assert state_for("me") == "held"


def test_the_local_pool_is_granted_by_name(github, start_daemon):
    daemon = serve_workflows(start_daemon, github, pools=["local"])
    token = github.issuer.token(github.claims("ci.yml"))
    assert daemon.wait(submit_as(daemon, token, pool="local").json())["state"] == "passed"
    assert submit_as(daemon, token, pool="p").status == 403


def test_an_absent_issuer_is_waited_for_and_a_new_key_is_fetched(github, start_daemon):
    daemon = serve_workflows(start_daemon, github)
    github.issuer.fail("GET", "/keys", 503)

    def status():
        return daemon.request("GET", "/whoami", token=github.issuer.token(github.claims("ci.yml"))).status

    assert status() == 503
    wait_until(lambda: status() == 200)
    github.issuer.key_name = "stranger"
    wait_until(lambda: status() == 200)
    assert len(github.issuer.calls("GET", "/keys")) == 3
