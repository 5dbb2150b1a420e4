"""Feeds the kernels hostile texts. A test runs it with numba's bounds checks on."""

import random

from feedsift.text import fold, read, undisguise
from feedsift.text.index import EntityIndex, Mentions
from tests.models.fast.posts import starter

PIECES = [
    *"ab1 0.-/@$:[](){}+*x\0\ud800\u200b\u0301ﬃ…เก中😀\U0010ffff",
    *("hxxp", "://", "www.", ".com", ".co.uk", "bit.ly", "web.app", "[.]", " (dot) ", "a b c d "),
    *("1.2.3.4", "07700900123", "paypal", "a.b.c.d", ". ", "verify your bank parcel won "),
    *("\u202e", "\u202c", " . top", " dot ", "one two three ", "word.", "word_", "яα", "🇺", "한"),
    *("*1*", "#", " - 1", "ab1" * 8, "\u0316\u0301", "a@", "一二三四", "¶"),
]


def hostile_texts(count):
    draw = random.Random(0)
    yield from ("", " ", *PIECES)
    yield from (piece * (3000 // len(piece)) for piece in PIECES)
    for _ in range(count):
        pieces = draw.sample(PIECES, draw.randint(1, 8))
        text = "".join(draw.choices(pieces, k=draw.choice((2, 5, 20, 150))))
        yield draw.choice(("", "", " ", ".")).join(text)


if __name__ == "__main__":
    model = starter()
    for number, text in enumerate(hostile_texts(1500)):  # one at a time, so room is at its tightest
        contexts = [[text]] if number % 2 else None
        assert ((scores := model.score([text], contexts)) >= 0).all() and (scores <= 1).all()
        for span in next(model.spans([text], [number % 3], contexts)):
            assert 0 <= span.start < span.end <= len(text), ascii(text)
        matrix, _ = model.design([text], contexts, model.detectors[number % 3])
        matrix.check_format(full_check=True)
        assert fold(text).count(" ") == undisguise(text).count(" ")
        assert all(read(text, literal=True).hosts())
        assert Mentions([text], [None], [text]).named(EntityIndex(["phone:123"])).keys() <= {0}
