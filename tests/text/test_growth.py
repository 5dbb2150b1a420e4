"""Whatever reads a post does work in proportion to its length. Only growth is compared."""

import time

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from feedsift.console.masking import masked
from feedsift.models.deep.words.splitting import split
from feedsift.text import read
from feedsift.text.campaigns import campaigns_of
from feedsift.text.index import EntityIndex, Mentions
from feedsift.text.replies import asks_for_a_reply
from tests.models.fast.hostile import PIECES
from tests.models.fast.posts import starter

SHORT, TIMES = 2_000, 24  # quadratic work would grow 576 times
READERS = {
    "scores": lambda text: starter().score([text], [[text]]),
    "reasons": lambda text: list(starter().spans([text], [0])),
    "familiarity": lambda text: starter().unfamiliar([text]),
    "contacts": lambda text: (read(text), read(text, literal=True)),
    "campaigns": lambda text: campaigns_of([text]),
    "replies": asks_for_a_reply,
    "lists": lambda text: Mentions([text], [None], [text]).named(EntityIndex(["domain:web.app"])),
    "masks": lambda text: masked([f"code {text}"]),
    "words": split,
}


def cost(reader, text):
    costs = []
    for _ in range(3):
        started = time.thread_time()
        reader(text)
        costs.append(time.thread_time() - started)
    return min(costs)


@pytest.mark.parametrize("name", READERS)
@settings(max_examples=12)
@given(st.sampled_from(PIECES), st.lists(st.sampled_from(PIECES), min_size=1, max_size=3))
@example("a", ["\u0316\u0301"])
@example("http://", ["a.", "\u0316\u0301"])
@example("www . ", ["a . "])
@example("", ["a.com/", "1"])
@example("", ["one "])
def test_work_grows_no_faster_than_the_text(name, opening, pieces):
    unit = "".join(pieces)
    short, long = (opening + unit * (size // len(unit)) for size in (SHORT, SHORT * TIMES))
    assert cost(READERS[name], long) < 5 * TIMES * cost(READERS[name], short) + 0.005
