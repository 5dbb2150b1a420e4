from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError
from feedsift.labels.records import Answer, Label, decode_label

STORED = Path(__file__).with_name("stored") / "label-format-1.json"
answers = st.builds(
    Answer,
    st.dictionaries(st.sampled_from(["scam", "spam"]), st.booleans(), min_size=1),
    st.sampled_from(["ann", "bob"]),
    st.integers(1, 5),
).map(Answer.with_id)


def test_record_of_the_first_format_opens():
    label = decode_label(STORED.read_bytes())
    assert (label.id, label.revision, label.by, label.at) == ("sms-1", 2, "ann", 1798876800120)
    assert label.labels == {"scam": True, "spam": True}
    assert label.answers[1].undone_by == "ann"
    assert label.sampled().probability == 0.005
    assert (
        len({answer.id for answer in label.answers + decode_label(STORED.read_bytes()).answers})
        == 2
    )


def test_record_of_the_third_format_opens():
    label = decode_label(STORED.with_name("label-format-3.json").read_bytes())
    assert (label.entity, label.labels, label.by) == ("domain:post-help.top", {"scam": True}, "ann")


def test_record_of_the_second_format_opens():
    label = decode_label(STORED.with_name("label-format-2.json").read_bytes())
    assert label.labels == {"scam": False}
    assert [(one.id, one.scope, one.note) for one in label.answers] == [
        ("5f0c2d9a7b1e4c36", "campaign", None),
        ("appeal-311", "post", "The sender showed the invoice."),
    ]


def test_record_of_a_later_release_asks_for_an_upgrade():
    with pytest.raises(FeedsiftError, match=r"format 4.*upgrade"):
        decode_label(b'{"format": 4, "anything": 1}')


@pytest.mark.parametrize("raw", [b"", b"\xff", b"[]", b'{"text": "a"}', b'{"format": 1}'])
def test_foreign_record_is_no_label(raw):
    assert decode_label(raw) is None


@given(st.lists(answers, min_size=1, max_size=4), st.lists(answers, min_size=1, max_size=4))
def test_merging_loses_no_answer_and_comes_to_rest(ours, theirs):
    one, other = (Label(1, "a", {"text": "t"}, "c", tuple(each), 9) for each in (ours, theirs))
    merged = one.merged(other.answers)
    assert all(answer in merged.answers for answer in ours + theirs)
    assert merged.merged(other.answers).merged(one.answers) == merged
