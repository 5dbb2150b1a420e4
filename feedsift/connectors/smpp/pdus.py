"""The SMPP 3.4 packets that a receiver reads and writes."""

import struct
from enum import IntEnum
from typing import NamedTuple

HEADER = struct.Struct(">IIII")  # length, command, status, sequence number
MAX_PDU_BYTES = 128 * 1024  # message_payload holds at most 64 KiB
RESPONSE = 0x8000_0000  # this bit turns a command into its response; alone, it is generic_nack
VERSION = 0x34

_MESSAGE_TYPE = 0x3C  # bits of esm_class that mark receipts and acknowledgements
_HAS_USER_HEADER = 0x40
_SAR_TAGS = (0x020C, 0x020E, 0x020F)  # reference, total, number
_MESSAGE_PAYLOAD = 0x0424
_CONCATENATION = {0x00: struct.Struct(">BBB"), 0x08: struct.Struct(">HBB")}


class Command(IntEnum):
    BIND_RECEIVER = 0x001
    DELIVER_SM = 0x005
    UNBIND = 0x006
    ENQUIRE_LINK = 0x015
    ALERT_NOTIFICATION = 0x102
    DATA_SM = 0x103


class Status(IntEnum):
    OK = 0x00
    INVALID_COMMAND = 0x03
    INVALID_PASSWORD = 0x0E
    INVALID_SYSTEM_ID = 0x0F
    PERMANENT_ERROR = 0x65


class Pdu(NamedTuple):
    command: int
    status: int
    sequence: int
    body: bytes = b""

    def encode(self) -> bytes:
        length = HEADER.size + len(self.body)
        return HEADER.pack(length, self.command, self.status, self.sequence) + self.body

    def response(self, status: Status = Status.OK) -> "Pdu":
        has_message_id = self.command in (Command.DELIVER_SM, Command.DATA_SM)
        return Pdu(self.command | RESPONSE, status, self.sequence, b"\0" * has_message_id)


class Part(NamedTuple):
    """A whole message, or one of the `total` parts that share a `reference`."""

    sender: str
    recipient: str
    coding: int
    data: bytes
    reference: int = 0
    total: int = 1
    number: int = 1


def bind_body(system_id: str, password: str, system_type: str) -> bytes:
    any_address = bytes(3)
    return f"{system_id}\0{password}\0{system_type}\0".encode() + bytes([VERSION]) + any_address


class _Fields:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._at = 0

    def take(self, size: int) -> bytes:
        self._at += size
        if self._at > len(self._data):
            raise ValueError("a field runs past the end of the packet")
        return self._data[self._at - size : self._at]

    def number(self, size: int = 1) -> int:
        return int.from_bytes(self.take(size))

    def string(self) -> str:
        end = self._data.find(0, self._at)
        if end < 0:
            raise ValueError("a string has no end")
        return self.take(end + 1 - self._at)[:-1].decode("latin-1")

    def address(self) -> str:
        """With a plus sign if it is international, as the other connectors write it."""
        international = self.take(2)[0] == 1
        address = self.string()
        return f"+{address}" if international and address.isdecimal() else address

    def tagged(self, size: int) -> dict[int, bytes]:
        """The rest, as values that each follow a tag and a length of `size` bytes."""
        values = {}
        while self._at + 2 * size <= len(self._data):
            tag = self.number(size)
            values[tag] = self.take(self.number(size))
        return values


def read_part(pdu: Pdu) -> Part | None:
    """What a deliver_sm or data_sm holds; None for a receipt. Raises ValueError if malformed."""
    fields = _Fields(pdu.body)
    fields.string()  # service_type
    sender, recipient, esm_class = fields.address(), fields.address(), fields.number()
    if esm_class & _MESSAGE_TYPE:
        return None
    coding, data = _short_message(fields) if pdu.command == Command.DELIVER_SM else _no_text(fields)
    optional = fields.tagged(2)
    data = optional.get(_MESSAGE_PAYLOAD) or data
    concatenation = tuple(int.from_bytes(optional.get(tag, b"")[:2]) for tag in _SAR_TAGS)
    if esm_class & _HAS_USER_HEADER and data:
        concatenation = _concatenation_in(data[1 : 1 + data[0]]) or concatenation
        data = data[1 + data[0] :]
    reference, total, number = concatenation
    if not 1 <= number <= total <= 255:  # a phone shows such a part by itself
        return Part(sender, recipient, coding, data)
    return Part(sender, recipient, coding, data, reference, total, number)


def _short_message(fields: _Fields) -> tuple[int, bytes]:
    fields.take(2)  # protocol_id, priority_flag
    fields.string()  # schedule_delivery_time
    fields.string()  # validity_period
    _, _, coding, _, length = fields.take(5)
    return coding, fields.take(length)


def _no_text(fields: _Fields) -> tuple[int, bytes]:
    _, coding = fields.take(2)
    return coding, b""


def _concatenation_in(user_header: bytes) -> tuple[int, ...] | None:
    try:
        elements = _Fields(user_header).tagged(1)
    except ValueError:
        return None  # the sender writes this header; a broken one must not hide the text
    for tag, layout in _CONCATENATION.items():
        if len(elements.get(tag, b"")) == layout.size:
            return layout.unpack(elements[tag])
    return None
