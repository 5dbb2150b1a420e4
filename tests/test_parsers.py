"""Whatever a parser of ours is given, it gives something usable or the error that callers expect.

Fuzzed beside their other tests: each file format and export, zips, encodings, SMPP packets,
Mastodon's HTML, Bluesky's facets, posts, links, request bodies, sessions and the scoring kernel.
"""

import hmac
import json
import time
from contextlib import suppress
from hashlib import sha256
from types import SimpleNamespace
from urllib.parse import urlencode

import msgspec
import numpy as np
import pytest
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.memory_records import MemoryRecords
from hypothesis import example, given, settings
from hypothesis import strategies as st
from pydantic import ValidationError
from twilio.request_validator import RequestValidator

from feedsift.cli.policy import _read as read_policy
from feedsift.connectors import kannel, twilio
from feedsift.connectors.bluesky import events
from feedsift.connectors.files import Layout, read_posts, stream_labelled
from feedsift.connectors.listener import Forbidden
from feedsift.connectors.mastodon import admin_webhook, statuses
from feedsift.connectors.smpp.alphabets import alphabet_of, decode_text
from feedsift.errors import FeedsiftError
from feedsift.models.bundle import MANIFEST, Bundle, load_bundle
from feedsift.operations.times import parse_expiry, parse_since
from feedsift.pipeline.decode import decode
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from feedsift.streams import fetching
from feedsift.times import epoch_ms
from tests.fuzzing import altered, damaged

NOW = 1_798_880_400
TIME = "2027-01-02T08:00:00.5+02:00"
LINK = "https://a.example/x"
STATUS = {
    "id": "7",
    "uri": LINK,
    "content": f'<p>hi <a href="{LINK}">@x</a> &#128512;</p>',
    "account": {"acct": "ann"},
    "created_at": TIME,
    "edited_at": TIME,
    "in_reply_to_id": "6",
    "card": {"url": LINK, "title": "hi"},
    "media_attachments": [{"type": "image", "description": "hi"}],
    "poll": {"options": [{"title": "hi"}]},
    "quote": {"quoted_status": {"id": "5", "content": "hi"}},
}
COMMIT = {
    "operation": "update",
    "collection": events.COLLECTION,
    "rkey": "a",
    "rev": "3mptbypcq372f",
}
FACET = {"index": {"byteStart": 0, "byteEnd": 2}, "features": [{"uri": LINK}]}
RECORD = {"text": "hi", "createdAt": TIME, "facets": [FACET], "reply": {"parent": {"uri": "a"}}}
RECORD["embed"] = {"record": {"record": {"uri": "b"}}, "media": {"images": [{"alt": "hi"}]}}
JETSTREAM = {"did": "d", "time_us": 1, "kind": "commit", "commit": COMMIT | {"record": RECORD}}
REDDIT = {"id": "a", "subreddit": "b", "created_utc": "1", "body": "hi", "edited": 5.0}
ROW = {"body": "hi", "msg_id": 7, "date": TIME, "context": ["a"], "revision": "2", "label": "spam"}
POLICY = {
    "thresholds": {"scam": {"flag": 0.9, "review": 0.2}},
    "allow_domains": ["*.bank.example"],
    "block_domains": ["bücher.example"],
    "sources": {"sms": {"block_authors": ["+1"], "thresholds": {"spam": {"flag": 0.5}}}},
    "rules": [{"name": "new", "when": "seller.age < 2", "action": "flag", "shadow": True}],
}
POLICY_TOML = '[policy]\nblock_domains = ["a.top"]\n[policy.thresholds]\nscam = { flag = 0.9 }\n'
FILES = {
    "csv": b'Inbox\n\nid;text;label\n1;"a ""b""\nc";spam\n2;\xc3\xa9;ham\n',
    "corpus": b"ham\thello there\nspam\twin a prize\n",
    "json": b'{"data": [{"text": "a", "labels": {"scam": true}}, "b"], "next": 2}',
    "jsonl": b'{"text": "a", "spam": 1}\n{"text": "b", "spam": 0}\n',
    "sse": b':)\n\nevent: update\ndata: {"id": "1", "content": "a"}\n\nevent: delete\ndata: 1\n',
    "xml": b'<?xml version="1.0"?><smses><sms body="&#55357;&#x41;" date="1"/></smses>',
    "mms": b'<smses><mms sub="&#1114111;&#9999999;"><part ct="image/png"/></mms></smses>',
    "whatsapp": b"24/3/26, 9:05 pm - Zoe: hi\nthere\n24/3/26, 9:06 pm - Al left\n",
    "fasttext": b'"__label__spam a, ""b""\nc __comment__d"\n__label__ham __label__irony e\n',
    "utf-16": "text,id\nhé,1\n".encode("utf-16"),
}


def as_json(value):
    return json.dumps(value).encode()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def starter():
    return load_bundle(device="cpu")


def check_file(path, content):
    path.write_bytes(content)
    with suppress(FeedsiftError):
        for rows in read_posts(path):
            batch = rows.decode(str)
            assert all(isinstance(json.loads(post)["text"], str) for post in batch.records)
        for post in stream_labelled(read_posts(path), Layout(), lambda problem: None):
            assert {type(answer) for answer in post["labels"].values()} <= {bool}


@given(
    st.sampled_from(list(FILES.values())).flatmap(damaged), st.sampled_from(["", ".csv", ".json"])
)
def test_telling_a_files_format_header_and_labels(folder, content, suffix):
    check_file(folder / f"file{suffix}", content)


@given(st.one_of(map(altered, (STATUS, JETSTREAM, REDDIT, ROW))), st.booleans())
def test_saved_objects(folder, record, in_an_array):
    check_file(folder / "file", as_json([record] if in_an_array else record))


@given(st.one_of(*map(altered, (STATUS, JETSTREAM)), damaged(as_json(JETSTREAM))))
def test_events_of_live_feeds(event):
    raw = event if isinstance(event, bytes) else as_json(event)
    wrapped = as_json({"event": "update", "payload": raw.decode(errors="replace")})
    for feed, given_raw in ((events, raw), (statuses, wrapped)):
        post = None
        with suppress(ValueError):
            post = feed.change_of(feed.read_event(given_raw)).post
        assert post is None or json.loads(msgspec.json.encode(post))["id"].startswith(feed.SOURCE)


@given(
    altered({"event": "status.updated", "object": STATUS | {"visibility": "public"}})
    | altered({"event": "report.created", "object": {"statuses": [STATUS]}})
)
@example({"event": "status.updated", "object": STATUS | {"edited_at": "0001-01-01T00:00:00"}})
@example({"event": "status.updated", "object": STATUS | {"edited_at": "1960-01-01T00:00:00Z"}})
def test_signed_mastodon_webhooks(event):
    body = as_json(event)
    headers = {"X-Hub-Signature": f"sha256={hmac.digest(b's', body, 'sha256').hex()}"}
    try:
        call = admin_webhook._read(b"s", SimpleNamespace(headers=headers), body)
    except ValueError as error:
        assert "edited_at" not in str(error)
        return
    posts = [msgspec.json.encode(change.post) for change in (call.changes if call else ())]
    assert decode(posts, str).rejected == []


@given(st.integers(1, 3000), st.integers(1, 300_000), st.sampled_from("a\x01😀"))
@settings(max_examples=20)
def test_no_padding_of_links_keeps_a_bluesky_post_from_being_scored(count, size, padding):
    link = f"{LINK}/{padding * (size // count)}"
    facets = [FACET | {"features": [{"uri": f"{link}{number}"}]} for number in range(count)]
    card = {"uri": LINK + padding * size, "title": padding * size}
    record = {"text": "pay the fee", "facets": facets, "embed": {"external": card}}
    event = events.read_event(as_json(JETSTREAM | {"commit": COMMIT | {"record": record}}))
    [text] = decode([msgspec.json.encode(events.change_of(event).post)], str).texts
    assert "the fee" in text and LINK in text


@given(damaged("&id=1&from=%2B1&time=1798876800&coding=2&charset=UTF-16BE&text=%00h%D8%3D"))
def test_kannel_calls(query):
    request = SimpleNamespace(raw_path=f"/?secret=s&{query}", method="POST", headers={})
    assert msgspec.json.encode(kannel._read(b"s", request, b"\xff")).startswith(b'{"id":"kannel:')


@given(damaged(b"MessageSid=1&Body=hi%F0"), damaged("sms.example:443"), st.text(max_size=30))
def test_twilio_calls_that_are_not_signed(body, host, words):
    headers = dict.fromkeys((twilio.SIGNATURE_HEADER, twilio.SIGNATURE_SETTINGS_HEADER), words)
    request = SimpleNamespace(raw_path="/?a=1", method="POST", host=host, headers=headers)
    with pytest.raises(Forbidden):
        twilio._read(b"token", None, request, body)


@given(
    st.dictionaries(st.text(max_size=4), st.text(max_size=4), max_size=3),
    st.sampled_from(["sms.example", "sms.example:80", "sms.example:8443"]),
    st.sampled_from(["HMAC_SHA1", "HMAC_SHA256"]),
)
def test_twilio_calls_that_twilios_own_library_signed(more, host, algorithm):
    form = more | {"MessageSid": "1", "Body": "hi"}
    signature = RequestValidator("token").compute_signature(f"http://{host}/?a", form, algorithm)
    headers = {twilio.SIGNATURE_HEADER: signature}
    headers[twilio.SIGNATURE_SETTINGS_HEADER] = f"key=k, algorithm={algorithm}"
    request = SimpleNamespace(raw_path="/?a", method="POST", host=host, headers=headers)
    assert twilio._read(b"token", None, request, urlencode(form).encode())["text"] == "hi"
    with pytest.raises(Forbidden):
        twilio._read(b"other", None, request, urlencode(form).encode())


@given(st.binary(max_size=12) | damaged(b"\x1b$B0!\x1b(B\x1b\x65"), st.integers(0, 255))
def test_smpp_alphabets(data, coding):
    text = decode_text(data, alphabet_of(coding, "gsm"))
    assert len(text.encode()) <= 3 * len(data)


@given(st.one_of(map(damaged, (TIME, "1d 12.5 hours ago", "1798876800000", "-1e400"))))
def test_times(text):
    assert isinstance(epoch_ms(text), int | None)
    with suppress(FeedsiftError):
        assert 0 <= parse_since(text, NOW) <= NOW * 1000
    with suppress(FeedsiftError):
        assert time.time() * 1000 - 1000 < parse_expiry(text) < 2**63


@given(altered({"msg": {"id": 1, "body": "hi"}, "ts": NOW, "source": "a", "context": ["b"]}))
def test_records_of_a_users_own_shape(record):
    shape = Shape({"id": "msg.id", "text": "msg.body", "created_at": "ts"})
    batch = decode([as_json(record)], str, shape)
    assert len(batch.records) + len(batch.rejected) == 1
    for post in batch.posts(range(len(batch))):
        assert post["text"] == record["msg"]["body"]


@given(
    st.tuples(st.just("policy.json"), altered(POLICY).map(as_json))
    | st.tuples(st.just("policy.toml"), damaged(POLICY_TOML.encode()))
)
@example(("policy.json", b"[" * 100_000))
@example(("policy.toml", b"a = " + b"[" * 100_000))
def test_policies(folder, starter, file):
    (path := folder / file[0]).write_bytes(file[1])
    batch = decode([as_json({"text": f"pay at {LINK}", "source": "sms", "author": "+2"})], str)
    with suppress(FeedsiftError):
        [verdict] = Pipeline(starter, read_policy(path)).run(batch).encode(reasons=True)
        assert json.loads(verdict)["action"] in ("flag", "review", "pass")


@given(damaged("0 < a.b <= 2 and not (c in ['x', 'y'] or scores.scam > 0.2) and 'p' in text"))
def test_rules(starter, when):
    try:
        policy = Policy(rules=[{"name": "any", "when": when, "action": "review"}])
    except ValidationError:
        return
    batch = decode([as_json({"text": "pay", "a": {"b": 1}, "c": "z"})], str)
    [verdict] = Pipeline(starter, policy).run(batch).encode()
    assert json.loads(verdict)["action"] in ("review", "pass")


@given(st.data())
def test_saved_models_whose_checksums_fit(starter, data):
    files = dict(starter.files)
    name = data.draw(st.sampled_from(sorted(files)))
    if name.endswith(".json"):
        content = as_json(data.draw(altered(json.loads(files[name]))))
    else:
        end = 8 + int.from_bytes(files[name][:8], "little")
        header = as_json(data.draw(altered(json.loads(files[name][8:end]))))
        content = len(header).to_bytes(8, "little") + header + files[name][end:]
    before, after = (sha256(each).hexdigest().encode() for each in (files[name], content))
    files[name] = content
    files[MANIFEST] = files[MANIFEST].replace(before, after)
    with suppress(FeedsiftError):
        assert np.isfinite(Bundle.from_files(files, "cpu").fast.score(["hi"], None)).all()


values = st.lists(st.none() | st.binary(max_size=9), min_size=1, max_size=4)


@given(st.lists(st.tuples(values, st.integers(0, 4)), min_size=1, max_size=4), st.data())
def test_record_batches_with_gaps_codecs_and_a_cut_end(batches, data):
    log, written, next_offset = b"", {}, 0
    for some, codec in batches:
        builder = DefaultRecordBatchBuilder(2, codec, False, -1, -1, -1, 10_000)
        for number, value in enumerate(some):
            builder.append(2 * number, 1, None, value, [])
            written[next_offset + 2 * number] = value
        last = next_offset.to_bytes(8) + builder.build()[8:]
        log, next_offset = log + last, max(written) + 2
    start = data.draw(st.integers(0, 2 * len(batches[0][0]) - 2))
    log += last[: data.draw(st.integers(0, len(last) - 1))]  # a fetch may end inside a batch
    source = SimpleNamespace(_records=MemoryRecords(log), next_fetch_offset=start, _tp="posts")
    read = fetching._all_records(source)
    found = {read.offset_of(at): value for at, value in enumerate(read.values)}
    assert found == {offset: value for offset, value in written.items() if offset >= start}
    assert source.next_fetch_offset == max(written) + 1
