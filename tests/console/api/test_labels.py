import pytest


@pytest.fixture
def console(shared_console):
    return shared_console


def give(client, post_id, **labels):
    post = {"id": post_id, "text": f"the text of {post_id}", "labels": labels}
    return client.post("/v1/labels", json=[post]).json()[0]


def test_a_label_is_by_the_token_whatever_the_post_says(console):
    post = {"id": "a", "text": "a", "labels": {"scam": True}, "labelled_by": "eve", "by": "eve"}
    (saved,) = console.client("moderator", "ana").post("/v1/labels", json=[post]).json()
    assert (saved["by"], saved["labels"]) == ("ana", {"scam": True})
    assert console.backend.labels.get("a").by == "ana"


def test_an_undeclared_detector_and_an_unknown_id_are_refused(console):
    assert 'no detector "scma"' in give(console.client(), "b", scma=True)["error"]
    bare = [{"id": "unknown", "labels": {"scam": True}}]
    assert "give its text" in console.client().post("/v1/labels", json=bare).json()[0]["error"]
    assert console.backend.labels.get("b") is None


def test_undo_lets_the_earlier_answer_stand(console):
    ana, ben = console.client("moderator", "ana"), console.client("moderator", "ben")
    give(ana, "c", scam=True)
    give(ben, "c", scam=False)
    undone, unknown, bad = ana.post("/v1/labels/undo", json=["c", "never", {}]).json()
    assert (undone["labels"], undone["by"]) == ({"scam": True}, "ana")
    assert "no answer" in unknown["error"]
    assert "error" in bad
    assert console.backend.labels.get("c").answers[1].undone_by == "ana"


def test_one_moderators_labels_are_listed_in_pages_and_undone_together(console):
    eve = console.client("moderator", "eve")
    for post_id in ("d", "e", "f"):
        give(eve, post_id, scam=False)
    give(console.client(), "g", scam=True)
    first = eve.get("/v1/labels", params={"moderator": "eve", "limit": 2}).json()
    rest = eve.get("/v1/labels", params={"moderator": "eve", "before": first["before"]}).json()
    assert [label["id"] for label in first["labels"] + rest["labels"]] == ["f", "e", "d"]
    undone = console.client().post("/v1/labels/undo-all", json={"moderator": "eve"})
    assert undone.json() == {"posts": 3}
    assert [console.backend.labels.get(name).labels for name in "dg"] == [{}, {"scam": True}]


def test_an_erased_post_leaves_the_history_and_cannot_come_back(console):
    give(console.client(), "h", scam=True)
    receipt = console.client().post("/v1/erasures", json={"ids": ["h"]}).json()
    assert receipt["removed"]["labels"] == 1
    assert "the text of h" not in console.client().get("/v1/labels").text
    assert "erased" in give(console.client(), "h", scam=True)["error"]


def answer(client, post_id, scam, **given):
    post = {"id": post_id, "text": f"see {post_id}.com", "labels": {"scam": scam}, "answer": given}
    return client.post("/v1/labels", json=[post]).json()[0]


def test_a_retry_with_the_same_id_changes_nothing_even_after_a_colleagues_answer(console):
    ana, ben = console.client("moderator", "ana"), console.client("moderator", "ben")
    first = {"id": "i-1", "seen": None, "scope": "post", "note": "the bank denies it"}
    assert answer(ana, "retried", True, **first)["answer"] == "i-1"
    answer(ben, "retried", False, id="i-2", seen="i-1")
    retried = answer(ana, "retried", True, **first)
    assert (retried["answer"], retried["labels"]) == ("i-1", {"scam": False})
    given = ana.get("/v1/labels?limit=1").json()["labels"][0]["answers"]
    assert [one["id"] for one in given] == ["i-1", "i-2"]
    assert (given[0]["scope"], given[0]["note"]) == ("post", "the bank denies it")


def test_only_a_contrary_answer_that_was_not_seen_is_a_conflict(console):
    ana, ben = console.client("moderator", "ana"), console.client("moderator", "ben")
    bens = answer(ben, "contested", False)["answer"]
    refused = answer(ana, "contested", True, seen=None)
    assert refused["conflict"] is True
    assert "ben has since answered scam: no" in refused["error"]
    assert console.backend.labels.get("contested").labels == {"scam": False}
    assert answer(ana, "contested", True, seen=bens)["labels"] == {"scam": True}
    assert answer(ben, "contested", True, seen=None)["by"] == "ben"


@pytest.mark.parametrize(
    "given", [{"id": ""}, {"id": 7}, {"scope": "all"}, {"note": "a" * 1001}, {"saw": None}]
)
def test_a_bad_answer_is_refused_and_is_no_conflict(console, given):
    refused = answer(console.client(), "bad", True, **given)
    assert list(refused) == ["error"]
    assert refused["error"].startswith("answer: ")


def test_an_undo_that_names_its_answer_undoes_one_however_often_it_is_sent(console):
    ana = console.client("moderator", "ana")
    answer(ana, "twice", True, id="j-1")
    answer(ana, "twice", False, id="j-2")
    items = [{"id": "twice", "answer": name} for name in ("j-2", "j-2", "never")]
    first, again, unknown = ana.post("/v1/labels/undo", json=items).json()
    assert first == again
    assert (first["answer"], first["labels"]) == ("j-2", {"scam": True})
    assert "no answer never" in unknown["error"]
    (last,) = ana.post("/v1/labels/undo?moderator=ana", json=["twice"]).json()
    assert (last["answer"], last["labels"]) == ("j-1", {})
