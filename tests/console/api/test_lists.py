import pytest

from feedsift.console.access import guard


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
        ("PATCH", "new?action=flag", {"json": {"ad": ["a.top"]}}, "add"),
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
