"""What every format promises. A new format needs a writer here."""

import bz2
import csv
import gzip
import html
import io
import json
import lzma
import re
import zipfile
from contextlib import suppress
from unittest.mock import patch

import openpyxl
import pyarrow
import pytest
from backports import zstd
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import parquet

from feedsift.connectors.files import read_posts, source
from feedsift.connectors.files.formats import FORMATS
from feedsift.errors import FeedsiftError
from tests.connectors.files.test_archive import zipped

TEXTS = ["Win £500, now!", 'She said "no"; twice', "{name}, hi 😀", "007", "<b>a &amp; b</b>"]


def as_csv(texts, delimiter=","):
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter).writerows([("id", "message"), *enumerate(texts)])
    return file.getvalue().encode()


def as_xlsx(texts):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [("id", "message"), *enumerate(texts)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def as_parquet(texts):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table({"message": texts}), file, row_group_size=2)
    return file.getvalue()


def as_sms_backup(texts):
    def references(text):
        units = memoryview(text.encode("utf-16")[2:]).cast("H")
        return "".join(f"&#{unit};" for unit in units)

    messages = [f'<sms address="1" type="1" body="{references(text)}"/>' for text in texts]
    return "\n".join(["<smses>", *messages, "</smses>"]).encode()


def as_event_stream(texts):
    statuses = [{"id": "1", "content": html.escape(text)} for text in texts]
    return b"".join(b"event: update\ndata: %b\n\n" % as_json(status) for status in statuses)


def as_json(value, **options):
    return json.dumps(value, ensure_ascii=False, **options).encode()


WRITERS = {
    "whatsapp": lambda texts: "".join(f"4/3/26, 09:12 - Zoe: {text}\n" for text in texts).encode(),
    "fasttext": lambda texts: "".join(f"__label__ham {text}\n" for text in texts).encode(),
    "csv": as_csv,
    "xlsx": as_xlsx,
    "parquet": as_parquet,
    "sms-xml": as_sms_backup,
    "sse": as_event_stream,
    "json": lambda texts: as_json([{"message": text} for text in texts], indent=1),
    "jsonl": lambda texts: b"\n".join(as_json({"text": text}) for text in texts),
    "lines": lambda texts: "\n".join(texts).encode(),
}
PACKERS = {"": bytes, ".gz": gzip.compress, ".zst": zstd.compress}
PACKERS |= {".xz": lzma.compress, ".bz2": bz2.compress, ".zip": lambda file: zipped({"a": file})}
LOSSY = {"xlsx", "lines", "sse", "whatsapp", "fasttext"}  # they cannot hold every character
each_format = pytest.mark.parametrize("name", FORMATS)


@each_format
@pytest.mark.parametrize("packing", PACKERS)
def test_format_is_told_from_the_content_and_read_in_order(read, name, packing):
    found = read(f"export{packing}", PACKERS[packing](WRITERS[name](TEXTS)))
    assert (found.texts, found.problems) == (TEXTS, {})
    assert found.lines == sorted(set(found.lines))


@each_format
def test_format_can_be_named(read, name):
    assert read("wrong.csv", WRITERS[name](TEXTS), input_format=name).texts == TEXTS


@each_format
def test_large_file_comes_in_several_batches(save, name):
    texts = [f"{number} {'words ' * 20}" for number in range(4100)]
    sizes = [len(rows.posts) for rows in read_posts(save("large", WRITERS[name](texts)))]
    assert sum(sizes) == len(texts) > max(sizes)


@each_format
@pytest.mark.parametrize("packing", [".gz", ".zst"])
def test_packed_file_that_is_cut_short_is_an_error(read, name, packing):
    packed = PACKERS[packing](WRITERS[name](TEXTS))
    with pytest.raises(FeedsiftError, match="cut short"):
        read(f"cut{packing}", packed[:-6])


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - LOSSY))
@settings(max_examples=40)
@given(texts=st.lists(st.text(), min_size=1, max_size=8), block=st.integers(2, 80))
def test_any_texts_come_back_however_the_bytes_arrive(read, name, texts, block):
    with patch.object(source, "BLOCK_BYTES", block):
        found = read("any", WRITERS[name](texts), input_format=name)
    assert (found.texts, found.problems) == (texts, {})


@each_format
@settings(max_examples=40)
@given(at=st.floats(0, 1), junk=st.binary(max_size=6), lost=st.integers(0, 9))
def test_damage_is_reported_and_never_a_crash(read, name, at, junk, lost):
    whole = WRITERS[name](TEXTS)
    cut = int(at * len(whole))
    with suppress(FeedsiftError):
        found = read("damaged", whole[:cut] + junk + whole[cut + lost :], input_format=name)
        assert found.texts or found.problems


@pytest.mark.parametrize("name", ["empty", "empty.csv", "empty.json", "empty.jsonl"])
def test_empty_file_has_no_posts(read, name):
    assert read(name, "").posts == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"\xd0\xcf\x11\xe0\xa1", "save it as xlsx"),
        (b"%PDF-1.7", "a PDF"),
        (b"\1\0\2\0\0", "binary"),
    ],
)
def test_other_kinds_of_file_are_named(read, content, cause):
    with pytest.raises(FeedsiftError, match=cause):
        read("other", content * 100)


def test_zstd_window_of_reddit_dumps_is_accepted(read):
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 31})
    packed = packer.compress(WRITERS["jsonl"](TEXTS)) + packer.flush()
    assert read("RC_2027-01.zst", packed).texts == TEXTS


def test_workbook_keeps_shown_zeros_and_reads_every_sheet(read):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["Messages"], [], ["ID", "Phone", "Body"], [7, 15550100, "hi"], [8, 1.0, 2024]]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.active["B4"].number_format = r"\+0"
    book.create_sheet("Totals").append(["count", 3])
    more = book.create_sheet("More")
    for row in (["text"], ["again"], ["=) hi"]):
        more.append(row)
    book.save(file)
    found = read("book.xlsx", file.getvalue())
    assert found.posts == [
        {"id": "007", "author": "+15550100", "text": "hi"},
        {"id": "8", "author": "1", "text": "2024"},
        {"text": "again"},
        {"text": "=) hi"},
    ]
    assert '"Totals"' in found.notes[-1]
    assert read("book.xlsx", file.getvalue(), sheet="More").texts == ["again", "=) hi"]


def test_formula_in_a_workbook_gives_its_saved_value(read):
    file = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(as_xlsx(["a", "=B2"]))) as old,
        zipfile.ZipFile(file, "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, re.sub(rb"</f><v ?/>|</f><v></v>", b"</f><v>42</v>", old.read(name)))
    assert read("book.xlsx", file.getvalue()).texts == ["a", "42"]


def test_workbook_that_unpacks_to_a_bomb_is_refused(read):
    file = io.BytesIO(as_xlsx(TEXTS))
    with zipfile.ZipFile(file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings2.xml", b" " * 20_000_000)
    with pytest.raises(FeedsiftError, match="unpacks to too much"):
        read("bomb.xlsx", file.getvalue())


def test_parquet_types_become_a_posts(read):
    file = io.BytesIO()
    columns = {
        "tweet_id": [2**62 + 1, 2],
        "Tweet": ["hi", None],
        "context": [["first"], []],
        "timestamp": pyarrow.array([1_700_000_000_000_000_001, 0], pyarrow.timestamp("ns", "UTC")),
    }
    parquet.write_table(pyarrow.table(columns), file)
    found = read("tweets.parquet", file.getvalue())
    moment = "2023-11-14T22:13:20.000000001Z"
    assert found.posts == [
        {"id": str(2**62 + 1), "text": "hi", "context": ["first"], "created_at": moment}
    ]
    assert found.problems == {2: '"Tweet" holds no text'}


def test_parquet_skips_empty_rows_as_csv_does_and_keeps_the_others_numbers(read):
    file = io.BytesIO()
    columns = {"text": ["one", None, None, None, None, "two"], "likes": [1, None, None, 4, None, 6]}
    parquet.write_table(pyarrow.table(columns), file, row_group_size=1)
    found = read("sheet.parquet", file.getvalue())
    assert [post["text"] for post in found.posts] == ["one", "two"]
    assert list(found.problems) == [4]


def test_parquet_that_repeats_one_huge_text_comes_in_small_batches(save):
    file = io.BytesIO()
    texts = pyarrow.DictionaryArray.from_arrays([0] * 2000, ["x" * 200_000])
    parquet.write_table(pyarrow.table({"text": texts}), file, store_schema=False)
    first = next(read_posts(save("repeats.parquet", file.getvalue())))
    assert 0 < sum(map(len, first.posts)) < 10_000_000


def test_parquet_row_that_is_too_large_is_refused_before_it_is_unpacked(read, monkeypatch):
    monkeypatch.setattr(FORMATS["parquet"], "MAX_ROW_BYTES", 1000)
    monkeypatch.delattr(parquet.ParquetFile, "iter_batches")
    with pytest.raises(FeedsiftError, match="a row of over"):
        read("huge.parquet", as_parquet(["a" * 2000]))
