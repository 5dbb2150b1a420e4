"""Posts and files of any size in one respect, for `benchmarks.limits`."""

import io
import json
import zipfile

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


def answered(count: int) -> bytes:
    answers = [{"labels": {"scam": True}, "by": "ann", "at": at + 1} for at in range(count)]
    label = {"id": f"a{count}", "text": SCAM, "labels": {"scam": True}, "answers": answers}
    return json.dumps(label).encode()


def policy(size: int) -> bytes:
    return json.dumps({"block_domains": [f"d{n:012}.top" for n in range(size // 20 - 9)]}).encode()


def smpp_packet(size: int) -> bytes:
    return size.to_bytes(4) + deliver_sm(short_message=b"a")[4:].ljust(size - 4, b"\0")
