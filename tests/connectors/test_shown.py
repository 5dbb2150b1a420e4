import msgspec
from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.shown import Attached, with_parts
from feedsift.pipeline.decode import check_post
from feedsift.text import read

LINK = "https://card.example/a"


@given(
    st.sampled_from(["", "hi"]),
    st.sampled_from("x\0😀"),
    st.integers(0, 300_000),
    st.integers(0, 9),
)
def test_no_padding_takes_a_post_over_the_limit_or_hides_its_link(text, filler, length, files):
    attached, post = Attached(), {"text": text}
    attached.add_card(LINK, {"title": "Title", "description": filler * length})
    for number in range(files):
        attached.add_file("image", f"alt {number} {filler * length}")
    attached.add_to(post)
    assert check_post(msgspec.json.encode(post)) is None
    assert {LINK, "Title", *map(str, range(files))} <= set(post["text"].split())


def test_a_contact_does_not_run_into_the_next_part():
    text = with_parts("call +1 555 010 0142", ["24 hours at evil.top", ".com news"])
    assert [contact.name for contact in read(text).contacts] == ["15550100142", "evil.top"]
