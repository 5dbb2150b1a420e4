RING = "domain:old-mill.org"


def answer(console, *items, role="moderator"):
    return console.client(role).post("/v1/entities/answers", json=items)


def classify(console, text):
    return console.client("ingest").post("/v1/classify", json=[{"text": text}]).json()[0]


def test_a_block_reaches_classify_and_is_undone_by_the_entitys_name(console, eventually):
    console.start_feeder()
    text = "Lunch on Friday? The menu is at https://menu.old-mill.org"
    before = classify(console, text)["action"]
    given = [
        {"entity": "Old-Mill.org", "labels": {"scam": True}},
        {"entity": "no such thing", "labels": {"scam": True}},
        {"entity": "youtube.com", "labels": {"scam": True}},
        {"entity": "x.top", "labels": {"nonsense": True}},
    ]
    stored, unnamed, shared, unknown = answer(console, *given).json()
    assert stored["id"] == RING
    assert "not a domain" in unnamed["error"]
    assert shared["confirm"]
    assert "nonsense" in unknown["error"]
    eventually(lambda: classify(console, text)["by"] == "moderator")
    assert classify(console, text)["action"] == "flag" != before

    moderator = console.client("moderator")
    profile = moderator.get("/v1/entities", params={"entity": "old-mill.org"}).json()
    assert (profile["entity"], profile["labels"]) == (RING, {"scam": True})
    assert [label["entity"] for label in moderator.get("/v1/labels").json()["labels"]] == [RING]
    moderator.post("/v1/labels/undo", json=[RING])
    eventually(lambda: classify(console, text)["action"] == before)
    assert answer(console, given[0], role="ingest").status_code == 403
    assert moderator.get("/v1/entities", params={"entity": "\0"}).status_code == 400


def test_an_entitys_activity_shows_no_secret_as_a_contact(console):
    text = "Card 4111 1111 1111 1111 is held, see old-mill.org or call +1 415 555 1024"
    console.stock([{"text": text, "author": "kim", "source": "sms"}], "flagged")
    found = console.client("moderator").get("/v1/entities/activity", params={"entity": RING})
    assert found.json()["contacts"] == [{"entity": "phone:14155551024", "posts": 1}]
    assert found.json()["senders"] == [{"entity": "sender:sms:kim", "posts": 1}]
    assert "4111" not in found.json()["examples"][0]["post"]["text"]
