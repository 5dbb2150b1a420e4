import hashlib
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedsift.settings.stream import Sampling


def distinct_texts(count):
    return [f"look at {hashlib.md5(b'%d' % number).hexdigest()}.com" for number in range(count)]


def test_reading_takes_nothing_and_a_lease_keeps_others_off_until_it_is_released(console):
    console.stock(distinct_texts(1))
    ana, ben = console.client("moderator", "ana"), console.client("moderator", "ben")
    assert len(ana.get("/v1/review").json()) == 1
    (item,) = ana.post("/v1/review/lease").json()
    held = {"campaigns": [item["campaign"]]}
    assert ben.get("/v1/review").json()[0]["leased_by"] == "ana"
    assert ben.post("/v1/review/lease", json={}).json() == []
    assert ben.post("/v1/review/renew", json=held).json() == []
    assert ben.post("/v1/review/release", json=held).json() == []
    assert ana.post("/v1/review/renew", json=held).json() == held["campaigns"]
    ana.post("/v1/review/release", json=held | {"skip": True})
    assert ana.post("/v1/review/lease").json() == []
    assert ben.post("/v1/review/lease", json={"count": 5}).json()[0]["id"] == item["id"]


def test_twenty_moderators_get_no_item_twice_and_lose_no_label(console):
    ids = console.stock(distinct_texts(60))
    clients = {f"m{number}": console.client("moderator", f"m{number}") for number in range(20)}

    def work(name):
        done = []
        while items := clients[name].post("/v1/review/lease").json():
            answer = {"id": items[0]["id"], "labels": {"scam": False}}
            (saved,) = clients[name].post("/v1/labels", json=[answer]).json()
            done.append((saved["id"], name))
        return done

    with ThreadPoolExecutor(20) as threads:
        given = sorted(pair for done in threads.map(work, clients) for pair in done)
    stored = console.client().get("/v1/labels?limit=100").json()["labels"]
    assert [post_id for post_id, _ in given] == sorted(ids)
    assert sorted((one["id"], answer["by"]) for one in stored for answer in one["answers"]) == given


def test_no_code_is_shown_and_the_masked_post_is_labelled_as_it_really_is(console):
    texts = [f"Your bank code is {code}.Do not share it" for code in (482913, 482913, 771204)]
    posts = [{"text": text, "context": ["PIN 9921"], "raw": text} for text in texts]
    span = {"detector": "scam", "start": 13, "end": 24, "text": "e is 482913", "weight": 1}
    console.stock(posts, reasons=[span])
    moderator = console.client("moderator")
    listed = moderator.get("/v1/review")
    shown = listed.json()[0]["post"]
    moderator.post("/v1/labels", json=[shown | {"labels": {"scam": False}}])
    history = moderator.get("/v1/labels")
    assert shown["text"] == "Your bank code is ••••••.Do not share it"
    for secret in ("482913", "771204", "PIN 9921"):
        assert secret not in listed.text + history.text
    stored = console.backend.labels.get(shown["id"])
    assert stored.text in texts
    assert stored.post["context"] == ["PIN 9921"]


def test_a_post_that_came_for_learning_asks_about_its_own_detector(settings, serving):
    learning = settings.model_copy(update={"sampling": Sampling(learning={"sarcasm"})})
    with serving(learning) as console:
        console.stock(["oh great, more rain"], why="learning", action="pass")
        console.stock(["pay the fee at parcel.example.com"])
        asked = {item["why"]: item["asks"] for item in console.client().get("/v1/review").json()}
    assert asked == {"learning": "sarcasm", "unsure": "scam"}


@pytest.mark.parametrize(
    ("method", "path", "body", "cause"),
    [
        ("GET", "/v1/review?limit=0", None, "limit"),
        ("GET", "/v1/flagged?limit=501", None, "limit"),
        ("POST", "/v1/review/lease", b'{"count": 101}', "count"),
        ("POST", "/v1/review/lease", b'{"cuont": 1}', "cuont: unknown name"),
        ("POST", "/v1/review/lease", b"{", "JSON"),
        ("POST", "/v1/review/renew", b'{"campaigns": ["\\ud83d"]}', "campaigns"),
        ("POST", "/v1/labels/undo-all", b'{"moderator": "\\ud83d"}', "moderator"),
        ("POST", "/v1/erasures", b"{}", "name the posts"),
    ],
)
def test_a_bad_request_names_its_cause(shared_console, method, path, body, cause):
    headers = {"Content-Type": "application/json"}
    response = shared_console.client().request(method, path, content=body, headers=headers)
    assert response.status_code == 400
    assert cause in response.json()["detail"]


def test_an_item_names_its_campaigns_last_answer_until_that_is_undone(console):
    texts = [f"Your parcel waits, pay the {fee} dollar fee at parcel-desk.com" for fee in (2, 3)]
    first, _ = console.stock(texts, "flagged")
    ana = console.client("moderator", "ana")

    def last_answer():
        (item,) = ana.get("/v1/flagged").json()
        return item["last_answer"]

    assert last_answer() is None
    (saved,) = ana.post("/v1/labels", json=[{"id": first, "labels": {"scam": True}}]).json()
    assert last_answer() == saved["answer"]
    ana.post("/v1/labels/undo", json=[first])
    assert last_answer() is None


def test_a_revoked_tokens_leases_end_but_not_those_of_its_successor(console):
    (post,) = console.stock(distinct_texts(1))
    ben, tokens = console.client("moderator", "ben"), console.backend.keyring.tokens
    (item,) = console.client("moderator", "ana").post("/v1/review/lease").json()
    tokens.revoke("ana")
    assert [one["id"] for one in ben.post("/v1/review/lease").json()] == [post]
    successor = console.client_with(tokens.create("ana", "moderator"))
    ben.post("/v1/review/release", json={"campaigns": [item["campaign"]]})
    assert successor.post("/v1/review/lease").json()
    assert ben.post("/v1/review/lease").json() == []


def test_a_flag_keeps_its_reasons_and_time_through_an_answer_and_an_undo(console, eventually):
    span = {"detector": "scam", "start": 0, "end": 4, "text": "look", "weight": 2.0}
    (post,) = console.stock(distinct_texts(1), "flagged", reasons=[span])
    ana = console.client("moderator", "ana")
    (before,) = ana.get("/v1/flagged").json()

    def flag_once(rule):
        (item,) = ana.get("/v1/flagged").json()
        return {"rule": rule} in item["reasons"] and item

    ana.post("/v1/labels", json=[{"id": post, "labels": {"scam": True}}])
    confirmed = eventually(lambda: flag_once("a moderator answered scam: yes"))
    assert confirmed["answered_by"] == "ana"
    assert "unknown name" in ana.post("/v1/labels/undo?moderater=ben", json=[post]).text
    assert "unknown name" in ana.post("/v1/labels/undo", json=[{"id": post, "anser": "a"}]).text
    ana.post("/v1/labels/undo", json=[post])
    for item in (confirmed, eventually(lambda: flag_once("the answer was undone"))):
        assert (item["reasons"][0], item["last_at"]) == (span, before["last_at"])


def test_an_answer_to_a_text_that_was_since_edited_is_refused(console):
    old, new, carded = distinct_texts(3)
    edited, grown = console.stock([old, carded])
    console.stock([{"id": edited, "text": new}], revision=1)
    console.stock([{"id": grown, "text": f"{carded}\n¶ A link card"}], revision=1)
    ana, said = console.client("moderator"), {"labels": {"scam": True}, "answer": {"seen": None}}
    shown = [{"id": edited, "text": old} | said, {"id": grown, "text": carded} | said]
    refused, saved = ana.post("/v1/labels", json=shown).json()
    assert refused["conflict"]
    assert "edited" in refused["error"]
    assert [label.id for label in console.labels()] == [saved["id"]]
    current = ana.post("/v1/review/current", json={"ids": [edited, "unknown"]}).json()
    assert [(one["post"]["text"], one["why"]) for one in current] == [(new, "unsure")]


def test_a_post_that_is_held_for_the_learner_alone_cannot_be_read_by_its_id(console):
    fields = {"action": "pass", "why": "sample", "sample_probability": 1.0}
    ids = console.stock(distinct_texts(1), **fields)
    assert console.client().post("/v1/review/current", json={"ids": ids}).json() == []
