"""The XML of SMS Backup & Restore, with its SMS and the text of its MMS."""

import re
import sys
from collections.abc import Iterator
from html import unescape
from xml.parsers import expat

from feedsift.connectors.files.layout import Layout
from feedsift.connectors.files.paths import digest, media, moment
from feedsift.connectors.files.rows import Record, Rows
from feedsift.connectors.files.source import Source
from feedsift.connectors.files.text import head_text, json_encoding, utf8_blocks
from feedsift.connectors.shown import with_parts
from feedsift.errors import FeedsiftError
from feedsift.schema import MAX_DEPTH

SOURCE = "sms"
MAX_TAG_BYTES = 32 * 1024 * 1024  # an MMS holds its pictures and videos in attributes
_RECEIVED = "1"
_TYPES = "part types"  # no attribute can have this name
_FROM = "137"  # the type of an MMS's address that sent it
_START = re.compile(r"\s*<(?:\?xml\s|smses[\s>])")
_REFERENCE = re.compile(r"&#([0-9]{1,7});|&#x([0-9a-fA-F]{1,6});|&(?:amp|lt|gt|quot|apos);")


def recognises(source: Source, layout: Layout) -> bool:
    head = head_text(source, json_encoding(source, layout))
    return source.suffix == ".xml" or bool(_START.match(head))


def read(source: Source, layout: Layout) -> Iterator[Rows]:
    backup = _Backup(source.name)
    try:
        for block in utf8_blocks(source, json_encoding(source, layout)):
            backup.feed(block)
            yield backup.take()
        backup.feed(b"", last=True)
    except expat.ExpatError as error:
        yield backup.take()
        raise FeedsiftError(
            f"{source.name}, line {error.lineno}: not valid XML "
            f"({expat.ErrorString(error.code)}); the rest is not read"
        ) from None
    except FeedsiftError:
        yield backup.take()
        raise
    yield backup.take()


class _Backup:
    def __init__(self, name: str) -> None:
        self._name = name
        self._parser = expat.ParserCreate("utf-8")
        self._parser.StartDoctypeDeclHandler = self._refuse_doctype
        self._parser.StartElementHandler = self._start_root
        self._parser.EndElementHandler = self._end
        self._messages: list[tuple[int, Record]] = []
        self._mms: tuple[int, Record] = (0, {})
        self._parts: list[str] = []
        self._skipped = 0
        self._fed = 0
        self._depth = 0

    def feed(self, block: bytes, last: bool = False) -> None:
        # The app writes emoji as references to surrogates, which no XML parser accepts. With
        # every & escaped the parser expands nothing at all, and `_resolved` does that part.
        block = block.replace(b"&", b"&amp;")
        self._parser.Parse(block, last)
        self._fed += len(block)
        if self._fed - self._parser.CurrentByteIndex > MAX_TAG_BYTES:
            raise FeedsiftError(
                f"{self._name}, line {self._parser.CurrentLineNumber}: a message over 32 MiB; "
                "the rest is not read. Back up again without media"
            )

    def take(self) -> Rows:
        rows = Rows(self._name, skipped=self._skipped).fill(self._messages, _post)
        self._messages, self._skipped = [], 0
        return rows

    def _refuse_doctype(self, *declaration: object) -> None:
        raise FeedsiftError(f"{self._name}: has a DOCTYPE, which an SMS backup never has")

    def _start_root(self, tag: str, attributes: Record) -> None:
        if tag != "smses":
            raise FeedsiftError(
                f"{self._name}: XML that starts with <{tag[:40]}>; only the <smses> files of "
                "SMS Backup & Restore can be read"
            )
        self._parser.StartElementHandler = self._start

    def _start(self, tag: str, attributes: Record) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            line = self._parser.CurrentLineNumber
            raise FeedsiftError(
                f"{self._name}, line {line}: nested too deeply; the rest is not read"
            )
        if tag == "sms":
            self._messages.append((self._parser.CurrentLineNumber, attributes))
        elif tag == "mms":
            self._mms, self._parts = (self._parser.CurrentLineNumber, attributes), []
        elif tag == "part" and attributes.get("ct") == "text/plain":
            self._parts.append(attributes.get("text", ""))
        elif tag == "part":
            self._mms[1].setdefault(_TYPES, []).append(attributes.get("ct", ""))
        elif tag == "addr" and attributes.get("type") == _FROM:
            self._mms[1]["sender"] = attributes.get("address", "")

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if tag == "mms" and (self._parts or _subject(self._mms[1])):
            line, mms = self._mms
            text = "\n".join(self._parts)
            self._messages.append((line, mms | {"body": text, "type": mms.get("msg_box", "")}))
        elif tag == "mms":
            self._skipped += 1


def _post(message: Record) -> Record:
    if "body" not in message:
        raise ValueError("the message has no body")
    text, address = _resolved(message["body"]), _resolved(message.get("address", ""))
    date, box = message.get("date", ""), message.get("type", _RECEIVED)
    # Backups overlap, and a message keeps its id in all of them.
    post: Record = {"id": f"{SOURCE}:{digest(address, date, box, text)}"}
    post |= {"text": with_parts(text, [_subject(message)]), "source": SOURCE}
    if box == _RECEIVED:  # a group's address is all of its members'
        post["author"] = _resolved(message.get("sender", "")) or address
    else:
        post["recipient"] = address
    known: Record = {"conversation": address, "created_at": moment(date)}
    known |= {"media": media(message.get(_TYPES, ()))}
    return post | {field: value for field, value in known.items() if value}


def _subject(message: Record) -> str:
    subject = message.get("sub") or message.get("subject", "")
    return "" if subject == "null" else _resolved(subject)


def _resolved(value: str) -> str:
    if "&" not in value:
        return value
    halves = _REFERENCE.sub(_character, value).encode("utf-16", "surrogatepass")
    return halves.decode("utf-16", "replace")  # a long SMS can be cut in the middle of an emoji


def _character(reference: re.Match[str]) -> str:
    decimal, hexadecimal = reference.groups()
    if not (decimal or hexadecimal):
        return unescape(reference[0])
    code = int(decimal) if decimal else int(hexadecimal, 16)
    return chr(code) if code <= sys.maxunicode else "\ufffd"
