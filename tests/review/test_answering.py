from concurrent.futures import ThreadPoolExecutor

import pytest

from feedsift.errors import FeedsiftError
from feedsift.labels.files import exported
from feedsift.review.answering import Conflict, Labels
from feedsift.review.label_index import LabelIndex


@pytest.fixture
def labels(open_desk, settings):
    return open_desk(settings.model_copy(update={"detectors": ("toxic",)})).labels


def current(labels):
    return list(labels.services.label_topic.current())


def post(post_id="a", text="Some text", **said):
    return {"id": post_id, "text": text, "labels": said}


def test_change_keeps_earlier_answers_and_undo_brings_them_back(labels):
    labels.give_one(post(scam=True, spam=True), "ann")
    assert labels.give_one(post(scam=False), "bob").labels == {"scam": False, "spam": True}
    label = labels.undo("a", "cy")
    assert (label.labels, label.by) == ({"scam": True, "spam": True}, "ann")
    assert label.answers[1].undone_by == "cy"
    assert labels.undo("a", "cy").labels == {}
    assert (labels.count(), current(labels)) == (0, [])
    with pytest.raises(FeedsiftError, match="no answer to undo"):
        labels.undo("a", "cy")


def test_bad_items_are_refused_one_by_one(labels):
    results = labels.give(
        [
            post("a", scm=True),
            post("b", scam="yes"),
            post("c"),
            {"labels": {"scam": True}},
            "text",
            post("d", "x" * 300_000, scam=True),
            post("e", "\ud800", scam=True),
            post(7, toxic=True) | {"labelled_by": "someone else"},
            {"text": "no id", "labels": {"scam": False}},
        ],
        "ann",
    )
    causes = [
        'no detector "scm"',
        "true or false",
        "no answer",
        "`text`",
        "object",
        "limit",
        "surr",
    ]
    for cause, result in zip(causes, results, strict=False):
        assert isinstance(result, FeedsiftError)
        assert cause in str(result)
    assert [(one.id[:5], one.by) for one in current(labels)] == [("7", "ann"), ("text-", "ann")]


def test_answers_about_an_earlier_text_lapse_and_an_import_overwrites_none(labels):
    labels.give_one(post(scam=False, spam=False), "ann")
    (refused,) = labels.restore([post(text="Another file's row", scam=True)], "bob")
    assert "another text" in str(refused)
    edit = post(text="Now a scam", scam=True) | {"revision": 1}
    assert labels.give_one(edit, "bob").labels == {"scam": True}
    with pytest.raises(FeedsiftError, match="another text"):
        labels.give_one(post(scam=False), "ann")


def test_importing_an_export_neither_repeats_an_answer_nor_brings_one_back(labels):
    row = exported(labels.give_one(post(scam=True), "ann"))
    assert len(labels.restore([row], "bob")[0].answers) == 1
    labels.undo("a", "ann")
    assert labels.restore([row], "bob")[0].labels == {}


def test_history_pages_and_one_moderators_answers_can_all_be_undone(labels):
    labels.give([post(f"p{number}", scam=False) for number in range(5)], "ann")
    labels.give([post(f"p{number}", scam=True) for number in range(3, 8)], "mallory")
    first = labels.history(limit=6)
    rest = labels.history(before=first.before, limit=6)
    assert [one.id[1] for one in first.labels + rest.labels] == list("76543210")
    assert rest.before is None
    assert len(labels.history("mallory").labels) == 5
    assert labels.undo_all("mallory", "ann") == 5
    assert {one.id: one.labels for one in current(labels)} == {
        f"p{number}": {"scam": False} for number in range(5)
    }


def test_concurrent_answers_on_one_post_are_all_kept(labels):
    def answer(desk):
        with Labels(labels.settings) as own:
            for turn in range(4):
                own.give_one(post(scam=bool(turn % 2)), f"desk {desk} turn {turn}")

    with ThreadPoolExecutor(3) as threads:
        list(threads.map(answer, range(3)))
    assert len(labels.get("a").answers) == 12


def test_label_whose_writer_died_before_the_store_heard_is_not_lost(labels, monkeypatch):
    def die(*arguments):
        raise KeyboardInterrupt

    assert labels.count() == 0
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(LabelIndex, "_index", die)
        labels.give_one(post(spam=True), "ann")
    labels.services.broker.publish("labels", [b"junk"], [b"not a label"])
    assert labels.give_one(post(scam=True), "bob").labels == {"spam": True, "scam": True}


def test_answer_or_undo_that_is_sent_twice_counts_once(desk, parcel):
    desk.post(("a", parcel()))
    desk.answer("a", answer={"id": "first"}, scam=True)
    desk.answer("a", "bob", answer={"id": "second"}, scam=False)
    assert len(desk.answer("a", answer={"id": "first"}, scam=True).answers) == 2
    assert desk.actions() == {"a": "pass"}
    for _ in range(2):
        desk.labels.undo("a", "bob", answer_id="second")
    assert desk.actions() == {"a": "flag"}


def test_answer_that_waited_does_not_overturn_a_colleagues_unseen(desk, parcel):
    desk.post(("a", parcel(0)), ("b", parcel(1)))
    desk.answer("b", "bob", answer={"id": "bobs", "seen": None}, scam=True)
    with pytest.raises(Conflict, match="bob has since answered scam: yes"):
        desk.answer("a", answer={"seen": None}, scam=False)
    assert desk.actions() == {"a": "flag", "b": "flag"}
    agreed = desk.answer("a", "cy", answer={"seen": None}, scam=True).answers[-1]
    desk.answer("a", answer={"seen": agreed.id}, scam=False)
    assert desk.actions() == {"a": "pass", "b": "pass"}


def test_an_answer_that_was_seen_and_then_undone_is_no_conflict(labels):
    labels.give_one(post(scam=True), "ben")
    seen = labels.give_one(post(scam=True), "cy").answers[-1].id
    labels.undo("a", "cy")
    assert labels.give_one(post(scam=False) | {"answer": {"seen": seen}}, "ana").by == "ana"
