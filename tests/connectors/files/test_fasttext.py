import csv
import io

from hypothesis import given
from hypothesis import strategies as st

from feedsift.connectors.files.text import MAX_LINE_BYTES

lines = st.text('ab,"é ', min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.lists(lines, min_size=1, max_size=3).map("\n".join), min_size=1, max_size=4))
def test_any_texts_come_back_from_doccanos_quoting(read, texts):
    content = io.StringIO()
    csv.writer(content).writerows([f"__label__spam {text}"] for text in texts)
    found = read("a.txt", content.getvalue(), input_format="fasttext")
    assert found.posts == [{"text": text, "label": "spam"} for text in texts]


def test_a_quoted_post_that_is_too_long_ends_at_its_closing_quote(read):
    half = "a" * (MAX_LINE_BYTES // 2)
    found = read("a.txt", f'"__label__spam\n{half}\n{half}\nend"\n no label\n')
    assert (found.texts, found.problems) == (["no label"], {1: "longer than 4 MiB"})
