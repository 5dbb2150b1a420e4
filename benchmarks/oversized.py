"""Posts and files of any size in one respect, for `benchmarks.limits` and `.growth`."""

import io
import json
import zipfile
from collections.abc import Callable

import fastavro
import openpyxl
import pyarrow
from backports import zstd
from pyarrow import parquet

from harness.services.smsc import deliver_sm

SCAM = "Your parcel is on hold. Pay the fee at http://redeliver-parcel.top now. "
MIB = 2**20


def text(size: int) -> str:
    return (SCAM * (size // len(SCAM) + 1))[:size]


def long_post(size: int) -> bytes:
    return json.dumps({"id": "a", "text": text(size - 30)}).encode()


def long_id(size: int) -> bytes:
    return json.dumps({"id": "a" * size, "text": SCAM}).encode()


def deep_post(size: int) -> bytes:
    return b'{"text": "a", "b": %b%b}' % (b"[" * (size - 1), b"]" * (size - 1))


def long_integer(size: int) -> bytes:
    return b'{"text": "a", "b": %b}' % (b"9" * size)


def posts(count: int, size: int = 100, **fields: object) -> bytes:
    """A JSON array."""
    items = ({"id": f"p{n}", "text": f"{n} {text(size - 40)}", **fields} for n in range(count))
    return json.dumps(list(items)).encode()


def chatter(count: int, size: int) -> bytes:
    """JSON Lines."""
    words = b"see you " * (size // 8 - 3)
    return b"".join(b'{"id": %d, "text": "%b"}\n' % (number, words) for number in range(count))


def long_line(size: int) -> bytes:
    return b'id,text\n1,"%b"\n' % text(size).encode()


def packed_run(start: bytes, size: int) -> bytes:
    return zstd.compress(start) + zstd.compress(b"a" * MIB) * (size // MIB)


def tall_row(size: int) -> bytes:
    return b'id,text\n1,"%b"\n' % (b"a\n" * (size - 1))


def wide_table(size: int) -> bytes:
    names = ",".join(["text", *(f"c{number}" for number in range(size - 1))])
    return f"{names}\n".encode() + (b"hello" + b",1" * (size - 1) + b"\n") * 100


def mms(size: int) -> bytes:
    parts = b'<part ct="image/png" data="%b"/><part ct="text/plain" text="a"/>' % (b"A" * size)
    return b"<smses><mms>%b</mms></smses>" % parts


def parquet_row(size: int) -> bytes:
    file = io.BytesIO()
    parquet.write_table(pyarrow.table({"text": ["a" * size]}), file, compression="zstd")
    return file.getvalue()


def padded_workbook(size: int) -> bytes:
    book, plain, padded = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in (["text"], [SCAM]):
        book.active.append(row)
    book.save(plain)
    with zipfile.ZipFile(plain) as old, zipfile.ZipFile(padded, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            content = old.read(name)
            new.writestr(name, content.ljust(size) if "worksheets/" in name else content)
    return padded.getvalue()


def padded_zip(size: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("posts.txt", (b"a" * 1023 + b"\n") * (size // 1024))
    return file.getvalue()


def domains(count: int) -> bytes:
    return b"".join(b"d%08d.top\n" % number for number in range(count))


def long_entry(size: int) -> bytes:
    return b"sender:sms:".ljust(size, b"a")


def rules(count: int, when: str = "scam > 0.5") -> bytes:
    every = [{"name": f"r{n}", "when": when, "action": "review"} for n in range(count)]
    return json.dumps({"rules": every}).encode()


def long_rule(size: int) -> bytes:
    return rules(1, "source == '".ljust(size - 1, "a") + "'")


def deep_rule(size: int) -> bytes:
    return rules(1, "not " * (size - 1) + "scam > 0.5")


def noted(size: int) -> bytes:
    return posts(1, id=f"n{size}", labels={"scam": True}, answer={"note": "a" * size})


def answered(count: int) -> bytes:
    answers = [{"labels": {"scam": True}, "by": "ann", "at": at + 1} for at in range(count)]
    label = {"id": f"a{count}", "text": SCAM, "labels": {"scam": True}, "answers": answers}
    return json.dumps(label).encode()


def policy(size: int) -> bytes:
    return json.dumps({"block_domains": [f"d{n:012}.top" for n in range(size // 20 - 9)]}).encode()


def smpp_packet(size: int) -> bytes:
    return size.to_bytes(4) + deliver_sm(short_message=b"a")[4:].ljust(size - 4, b"\0")


def repeated(start: str, unit: str, end: str = "") -> Callable[[int], bytes]:
    return lambda size: (start + unit * (size // len(unit)) + end).encode()


def many_members(size: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for number in range(size // 300):
            archive.writestr(f"{'WhatsApp' * 10}{number}.csv", "text\nhi\n")
    return file.getvalue()


_CHAT = "24/03/2026, 21:05 - Zoe: hi\n"
_STATUS = '{"id": "1", "account": {"acct": "a"}, "in_reply_to_id": null, "content": "'
_EVENT = (
    '{"did": "d", "time_us": 1, "kind": "commit", "commit": {"operation": "create", "rkey": "a", '
    '"collection": "app.bsky.feed.post", "record": {"text": "hi", '
)
_FACET = '{"index": {"byteStart": 0, "byteEnd": 1}, "features": [{"uri": "https://a.top"}]},'
_TELEGRAM = '{"id": 1, "messages": [{"type": "message", "date": "1", "from_id": "a", "text": ['
_TWEET = '[{"tweet": {"id_str": "1", "full_text": "'
# Files that make a careless parser backtrack or reread, by a name that says the format.
HARD_FILES: dict[str, Callable[[int], bytes]] = {
    "open quotes.csv": repeated("id,text\n", '1,"a\n'),
    "quotes that chain.csv": repeated("id,text\n", 'a","b\n'),
    "commas.csv": repeated("id,text\n", ","),
    "blank lines after a brace": repeated("{", "\n", "a"),
    "spaces after a bracket": repeated("[", " ", "a"),
    "brackets.json": repeated("", "["),
    "keys.json": lambda size: json.dumps({f"k{n:07}": 1 for n in range(size // 15)}).encode(),
    "trailing commas.json": repeated("[", '{"text": "a",},', "]"),
    "small chats.json": repeated("[", '{"dmConversation": {"messages": [{}]}},', "]"),
    "Telegram runs.json": repeated(_TELEGRAM, '{"text": "a", "href": "b"},', '""]}]}'),
    "short links.json": repeated(_TWEET, "https://t.co/a ", '"}}]'),
    "new keys.jsonl": lambda size: b"".join(
        b'{"body": "a", "k%07d": 1}\n' % number for number in range(size // 29)
    ),
    "Mastodon tags.jsonl": repeated(_STATUS, "<a href='", '"}'),
    "Mastodon links.jsonl": repeated(_STATUS, "<a href='x'>@y", '"}'),
    "Bluesky facets.jsonl": repeated(_EVENT + '"facets": [', _FACET, "{}]}}}"),
    "Bluesky images.jsonl": repeated(_EVENT + '"embed": {"images": [', '{"alt": "a"},', "{}]}}}}"),
    "WhatsApp lines": repeated(_CHAT, "1/1/1, 1\n"),
    "WhatsApp repeats": repeated("", _CHAT),
    "fastText labels": repeated("__label__a", " __label__a", " ,"),
    "fastText open quote": lambda size: b'"__label__a\n%b\n%b' % (b"b" * size, b"c\n" * size),
    "heartbeats": repeated("", ":)\n"),
    "references.xml": repeated('<smses><sms body="', "&#55357;", '"/></smses>'),
    "members.zip": many_members,
}


def _avro(kind: object, item: bytes) -> tuple[str, str, Callable[[int], bytes]]:
    def make(size: int) -> bytes:
        file = io.BytesIO()
        fastavro.schemaless_writer(file, "long", size)
        return file.getvalue() + item * size + b"\0" * (kind is not _DECIMAL)

    return "avro", json.dumps(kind), make


_DECIMAL = {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}
_TREE = 'syntax = "proto3"; message Tree { repeated Tree trees = 1; string text = 2; }'
# The same for an input's records: the format, the schema, and a record without its frame.
HARD_RECORDS = {
    "Avro array": _avro({"type": "array", "items": "string"}, b"\0"),
    "Avro decimal": _avro(_DECIMAL, b"\x7f"),
    "Protobuf messages": ("protobuf", _TREE, lambda size: b"\0" + b"\n\0" * (size // 2)),
    "Protobuf indexes": ("protobuf", _TREE, lambda size: b"\xfe\xff\xff\x7f" + b"\0" * size),
}
