import pytest

from feedsift.console.access import guard
from feedsift.registry.publishing import Registry
from feedsift.settings.policy import Policy


@pytest.fixture(scope="module")
def client(shared_console):
    return shared_console.client()


def test_a_list_is_put_changed_read_and_deleted_and_classify_follows(client, eventually):
    def actions():
        texts = ["lunch menu at one.example", "lunch menu at two.example"]
        return [one["action"] for one in client.post("/v1/classify", json=texts).json()]

    put = client.put("/v1/lists/bad?action=flag", content="# new\nOne.example\nnonsense\n").json()
    assert (put["entries"], put["bad"], put["errors"][0][:17]) == (1, 1, "the body, line 3:")
    eventually(lambda: actions() == ["flag", "pass"])
    body = {"add": ["two.example"], "remove": ["http://one.example/"]}
    changed = client.patch("/v1/lists/bad?expires=2h", json=body).json()
    assert (changed["added"], changed["removed"]) == (1, 1)
    eventually(lambda: actions() == ["pass", "flag"])
    entities = client.get("/v1/lists/bad").json()["entities"]
    assert entities == {"domain:two.example": changed["expires"]}
    assert client.put("/v1/lists/bad", json=["a.top", "b.top"]).json()["entries"] == 2
    assert [one["name"] for one in client.get("/v1/lists").json()] == ["bad"]
    assert client.delete("/v1/lists/bad").is_success
    assert client.get("/v1/lists/bad").status_code == 404


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("PUT", "new", {"content": "a.top"}, "give its action"),
        ("PUT", "new?action=block", {"content": "a.top"}, "action"),
        ("PUT", "new?action=flag", {"content": ""}, "no good entry"),
        ("PUT", "new?action=flag", {"json": {"entries": ["a.top"]}}, "JSON array of strings"),
        ("PUT", "new?action=flag&expires=2", {"content": "a.top"}, "such as 2h"),
        ("PUT", "a b?action=flag", {"content": "a.top"}, "name has"),
        ("PATCH", "new?action=flag", {"json": {}}, "add"),
        ("PATCH", "new?action=flag", {"json": {"add": ["a.top"], "remvoe": ["b.top"]}}, "remvoe"),
        ("PATCH", "new?action=flag", {"json": {"add": ["nonsense"]}}, "not a domain"),
    ],
)
def test_a_bad_request_names_its_cause(client, method, path, body, cause):
    answer = client.request(method, f"/v1/lists/{path}", **body)
    assert (answer.status_code, cause in answer.json()["detail"]) == (400, True)


def test_only_an_admin_may(shared_console):
    moderator = shared_console.client("moderator")
    assert moderator.put("/v1/lists/new?action=allow", content="a.top").status_code == 403


def test_a_list_may_be_larger_than_other_bodies(client, monkeypatch):
    body = "a.top\n" + f"#{'x' * 2**20}\n" * 9
    assert client.put("/v1/lists/large?action=flag", content=body).json()["entries"] == 1
    client.delete("/v1/lists/large")
    monkeypatch.setattr(guard, "MAX_LIST_BYTES", 1)
    assert client.put("/v1/lists/large?action=flag", content=body).status_code == 413


def test_a_moderator_searches_and_reads_the_policy_but_exports_nothing(console):
    entries = ["not-evil.top", "Evil.top", "bit.ly/AbC", "+44 7700 900123", "sender:*:MyBank"]
    console.client().put("/v1/lists/bad?action=flag&expires=2h", json=entries)
    console.client().put("/v1/lists/ours?action=allow", json=["pay.evil.top"])
    moderator = console.client("moderator")

    def found(query, **more):
        matches = moderator.get("/v1/list-entries", params={"q": query, **more}).json()
        return [(one["entity"].partition(":")[2], one["covers"]) for one in matches]

    assert found("EVIL.top") == [
        ("evil.top", True),
        ("not-evil.top", False),
        ("pay.evil.top", False),
    ]
    assert found("hxxps://pay.evil[.]top/x") == [("evil.top", True), ("pay.evil.top", True)]
    assert found("evil.top", limit=1) == [("evil.top", True)]
    assert found("evil", list="ours") == found("", list="ours") == [("pay.evil.top", False)]
    assert found("bit.ly/abc") == [("bit.ly/AbC", False)]  # a path's case matters
    assert found("07700 900123") == found("sender:sms:+447700900123") == [("+447700900123", True)]
    assert found("+1 770 090 0123") == [("+447700900123", False)]
    assert found("sender:sms:MyBank") == [("*:MyBank", True)]
    expires = moderator.get("/v1/lists").json()[0]["expires"]
    assert found(str(expires)) == found("feedsift-list") == found("\0(") == []
    assert len(found("")) == 6
    assert moderator.get("/v1/list-entries?list=none").status_code == 404
    assert moderator.get("/v1/lists/bad").status_code == 403

    assert moderator.get("/v1/policy").json()["version"] is None
    with Registry(console.settings) as registry:
        registry.apply_policy(Policy(block_domains=["evil.top"]))
    applied = moderator.get("/v1/policy").json()
    assert (len(applied["version"]), applied["policy"]["block_domains"]) == (12, ["evil.top"])
    for path in ("/v1/lists", "/v1/list-entries", "/v1/policy", "/v1/waves"):
        assert console.client("ingest").get(path).status_code == 403


def test_any_entry_is_removed_by_the_name_under_which_it_is_listed(client):
    client.put("/v1/lists/odd?action=flag", json=["a.top/a%2520b", "a.top/%7Cx", "www.www.a.top"])
    for entity in client.get("/v1/lists/odd").json()["entities"]:
        assert client.patch("/v1/lists/odd", json={"remove": [entity]}).json()["removed"] == 1
    client.delete("/v1/lists/odd")
