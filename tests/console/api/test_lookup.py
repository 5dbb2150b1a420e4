import pytest

from feedsift.registry.publishing import Registry
from feedsift.settings.policy import Policy

PARCEL = "Your parcel waits, pay the {} dollar fee at parcel-desk.com"
SECRETS = ("4111 1111 1111 1111", "Tr0ub4dor3", "9f8Xk2Lm7Qp4Rs1Tv6Wy3Za5")
PRIVATE = "Card {}, my password is {}. Sign in at https://app.example.com/in?token={}".format(
    *SECRETS
)
LEARNERS_OWN = {"action": "pass", "why": "sample", "sample_probability": 1.0}


def look_up(console, name):
    return console.client("moderator").get("/v1/lookup", params={"id": name}).json()


def test_a_post_is_found_by_its_id_sender_or_contact_with_its_verdicts_and_answers(
    console, eventually
):
    posts = [{"text": PARCEL.format(fee), "author": f"sender{fee}"} for fee in (2, 3)]
    first, second = console.stock(posts, "flagged", reasons=[{"rule": "scam is high"}])
    given = {"id": first, "labels": {"scam": False}, "answer": {"id": "a-1", "note": "an appeal"}}
    console.client("moderator", "ana").post("/v1/labels", json=[given])
    eventually(lambda: look_up(console, second)[0]["action"] == "pass")

    (case,) = look_up(console, second)
    assert (case["post"]["text"], case["last_answer"]) == (PARCEL.format(3), "a-1")
    assert [(one["by"], one["action"]) for one in case["verdicts"]] == [
        ("model", "flag"),
        ("moderator", "pass"),
    ]
    assert case["verdicts"][0]["reasons"] == [{"rule": "scam is high"}]
    (answer,) = case["answers"]
    assert (answer["post"], answer["by"], answer["note"]) == (first, "ana", "an appeal")
    assert look_up(console, "sender3") == [case]
    assert {one["id"] for one in look_up(console, "parcel-desk.com")} == {first, second}
    assert look_up(console, "nobody") == []


@pytest.mark.parametrize("name", ["\0", '"', "sender:", "phone:", " ", "a' | 'b"])
def test_an_odd_name_finds_nothing(shared_console, name):
    assert look_up(shared_console, name) == []


def test_only_an_admin_exports_an_author_and_gets_all_that_is_held_unmasked(console):
    console.stock([{"text": PRIVATE, "author": "kim"}], **LEARNERS_OWN)
    console.stock([{"text": PARCEL.format(2), "author": "kim"}, "Not by that author"], "flagged")
    path = "/v1/lookup/export?author=kim"
    exported = console.client().get(path).json()
    assert {case["post"]["text"] for case in exported} == {PRIVATE, PARCEL.format(2)}
    assert console.client("moderator").get(path).status_code == 403
    for role in ("ingest", "metrics"):
        assert console.client(role).get("/v1/lookup?id=kim").status_code == 403


def all_that_a_moderator_reads(console, *names):
    moderator = console.client("moderator")
    responses = [moderator.get(path) for path in ("/v1/review", "/v1/flagged", "/v1/labels")]
    responses.append(moderator.post("/v1/review/lease", json={"count": 100}))
    for name in names:
        responses.append(moderator.get("/v1/lookup", params={"id": name}))
        responses.append(moderator.get("/v1/flagged", params={"q": name}))
    assert all(response.is_success for response in responses)
    return [response.text for response in responses]


def test_no_route_shows_a_moderator_a_post_that_only_the_learner_holds(console):
    post = {"id": "dm", "text": "My biopsy is on Friday, see clinic-north.com", "author": "kim"}
    console.stock([post], **LEARNERS_OWN)
    assert len(console.backend.pool.sample(10)) == 1
    bare = [{"id": "dm", "labels": {"scam": False}}]
    (refused,) = console.client("moderator").post("/v1/labels", json=bare).json()
    assert "give its text" in refused["error"]
    read = all_that_a_moderator_reads(console, "dm", "kim", "clinic-north.com", "Friday")
    assert "biopsy" not in "".join(read)


@pytest.mark.parametrize("revision", [0, 1])
def test_labelling_another_text_under_its_id_does_not_show_the_learners_post(
    console, eventually, revision
):
    post = {"id": "dm", "text": "My biopsy is on Friday", "author": "kim", "revision": revision}
    console.stock([post], revision=revision, **LEARNERS_OWN)
    (other,) = console.stock([PARCEL.format(2)])
    labels = [{"id": "dm", "text": "A guess"}, {"id": other}]
    moderator = console.client("moderator")
    moderator.post("/v1/labels", json=[one | {"labels": {"scam": False}} for one in labels])
    eventually(lambda: other in console.corrections())
    moderator.post("/v1/labels", json=[{"id": "dm", "labels": {"scam": False}}])
    assert "biopsy" not in "".join(all_that_a_moderator_reads(console, "dm", "kim"))


def test_cards_passwords_and_sign_in_links_are_masked_in_every_route(console):
    span = {"detector": "scam", "start": 0, "end": len(PRIVATE), "text": PRIVATE, "weight": 1}
    post = {"text": PRIVATE, "context": [PRIVATE], "author": "kim", "raw": PRIVATE}
    console.stock([post | {"id": "a"}, post | {"text": f"{PRIVATE} ok"}], reasons=[span])
    console.stock([post | {"id": "b"}], "flagged", reasons=[span])
    edited = post | {"id": "b", "text": f"{PRIVATE} (edited)", "revision": 1}
    console.stock([edited], "flagged", revision=1, reasons=[span])
    label = {"id": "b", "labels": {"sarcasm": False}}
    console.client("moderator").post("/v1/labels", json=[label])

    for text in all_that_a_moderator_reads(console, "b", "kim"):
        assert "Card •••• •••• •••• 1111" in text
        assert not [secret for secret in SECRETS if secret in text]
    assert console.backend.labels.get("b").text == edited["text"]
    assert "post" in look_up(console, "b")[0]["verdicts"][0]  # the text before the edit


def test_a_case_asks_about_each_detector_that_stops_it(console, eventually):
    with Registry(console.settings) as registry:
        registry.apply_policy(Policy(thresholds={"spam": {"flag": 0.5}, "sarcasm": {"flag": 0.5}}))
    (post,) = console.stock([PARCEL.format(2)], "flagged")
    eventually(lambda: look_up(console, post)[0]["asks"] == ["scam", "spam"])
