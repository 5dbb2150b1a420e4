import gzip
import io
import zipfile
from contextlib import suppress

import pytest
from hypothesis import given, settings

from feedsift.connectors.files import read_labelled, read_posts
from feedsift.errors import FeedsiftError
from tests.fuzzing import damaged


def zipped(files, method=zipfile.ZIP_DEFLATED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


def test_every_data_file_is_read_and_the_others_counted(read):
    files = {"a.csv": "text\none", "in/b.txt": "two", "README.txt": "no", "__MACOSX/._a.csv": "no"}
    found = read("all.zip", zipped(files | {"c.png": "no"}))
    assert found.texts == ["one", "two"]
    assert found.notes == ["files in it that were read: 2; not: 3"]


def test_of_an_apps_export_only_the_posts_are_read(read):
    files = {"actor.json": '{"text": "no"}', "outbox.json": '{"orderedItems": [{"text": "a"}]}'}
    assert read("archive.zip", zipped(files)).texts == ["a"]
    own = '[{"ID": 7, "Timestamp": "2026-03-04 10:00:00", "Contents": "b", "Attachments": ""}]'
    files = {"Messages/c1/messages.json": own, "Messages/c1/channel.json": '{"id": "1"}'}
    assert read("package.zip", zipped(files)).texts == ["b"]


def test_doccano_gives_each_annotators_labels(save):
    files = {"ann.csv": "id,text,label\n1,a,scam#spam\n", "bob.csv": "id,text,label\n1,a,ham\n"}
    posts = read_labelled([save("doccano.zip", zipped(files))])
    assert [post["labels"]["scam"] for post in posts] == [True, False]


def test_file_that_cannot_be_read_is_named_after_the_others_are_served(save):
    posts = []
    with pytest.raises(FeedsiftError, match=r"a.zip/bad.csv: no text column"):
        for rows in read_posts(save("a.zip", zipped({"bad.csv": "x,y\n1,2", "ok.txt": "hi"}))):
            posts += rows.posts
    assert posts == [b'{"text":"hi"}']


def with_password(archive):
    at = archive.index(b"PK\1\2") + 8
    return archive[:at] + b"\1" + archive[at + 1 :]


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"a.txt": "a\n" * 9_000_000}), "unpacks to too much"),
        (lambda: zipped({f"{n}.txt": "a\n" * 3_000_000 for n in range(3)}), "unpacks to too much"),
        (lambda: zipped({"a.txt": zipped({"b.txt": "hi"})}), "packed twice"),
        (lambda: zipped({"a.txt": gzip.compress(b"hi")}), "packed twice"),
        (lambda: zipped({"a.txt": "hi"}, zipfile.ZIP_BZIP2), "unusual method"),
        (lambda: with_password(zipped({"a.txt": "hi"})), "password"),
        (lambda: zipped({"a.txt": "hi"})[:-30], "cut short"),
        (lambda: zipped({"a.txt": "hello"}, 0).replace(b"hello", b"jello"), "damaged"),
        (lambda: zipped({"a.png": "hi"}), "none of the 1 files"),
        (lambda: zipped({"mimetype": "ods", "content.xml": ""}), "save it as xlsx"),
    ],
)
def test_zip_that_is_not_safe_to_read_is_refused_with_the_cause(read, make, cause):
    with pytest.raises(FeedsiftError, match=cause):
        read("download", make())


@settings(max_examples=150, derandomize=True)
@given(damaged(zipped({"a.csv": "text\none", "b.jsonl": '{"text": "two"}'})))
def test_damaged_zip_gives_its_own_posts_or_an_error(read, content):
    with suppress(FeedsiftError):
        found = read("a.zip", content)
        assert set(found.texts) <= {"one", "two"} or not content.startswith(b"PK\3\4")


def test_a_name_that_only_begins_like_a_licence_is_read(read):
    files = {"licensed_ads.txt": "one", "LICENSE.txt": "MIT", "README_2.txt": "Notes"}
    assert read("a.zip", zipped(files)).texts == ["one"]
