import random

import pytest

from feedsift.models.unmasking import unmasked
from feedsift.text import undisguise

WORDS = [
    *["claim", "Your", "PRIZE", "now", "at", "7", "Café", "İstanbul", "ΟΔΟΣ", "мама", "звонила"],
    *["fr33", "pr1z3", "p@y", "w i n n e r", "рrizе", "𝐟𝐫𝐞𝐞", "ba\u200bnk", "\u202eezirp"],
    *[
        "paypa1.com",
        "hxxp://Evil[.]top/Ab",
        "+44 7700 900123",
        "รางวัล",
        "中奖",
        "🎁",
        "\n",
        " ",
        "",
    ],
]


def one_post(text):
    """The rule, written plainly."""
    plain = undisguise(text)
    words, before = plain.split(), set(text.lower().split())
    changed = sum(word not in before and word.isascii() for word in words)
    is_latin = 4 * sum(map(str.isascii, words)) >= 3 * len(words)
    return plain if is_latin and changed > 0.2 * len(words) else text


@pytest.mark.parametrize("seed", range(5))
def test_a_batch_reads_as_its_posts_do_one_by_one(seed):
    draw = random.Random(seed)
    texts = [" ".join(draw.choices(WORDS, k=draw.randrange(12))) for _ in range(500)]
    texts += ["half \ud83d fr33", "nul \0", "fr33 " * 2000]
    assert texts != unmasked(texts) == list(map(one_post, texts))


def test_only_a_disguised_post_changes():
    honest = ["Мама звонила насчёт ужина в семь", "See you at the Café at 7 then", ""]
    assert unmasked([*honest, "Claim your fr33 pr1z3"]) == [*honest, "claim your free prize"]
    assert unmasked([]) == []
