"""From the bytes of packets that smpplib wrote, to posts."""

import sqlite3
import time
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st
from smpplib import gsm

from feedsift.connectors.smpp.alphabets import UCS2, decode_text
from feedsift.connectors.smpp.joining import SCHEMA, Joiner
from feedsift.connectors.smpp.pdus import HEADER, Command, Pdu, read_part
from harness.services.smsc import deliver_sm, in_parts, packet


class Receiver:
    def __init__(self, default_alphabet="gsm"):
        self.state = sqlite3.connect(":memory:")
        self.state.executescript(SCHEMA)
        self.joiner = Joiner(self.state, default_alphabet)

    def posts(self, *packets):
        parts = [read_part(Pdu(*HEADER.unpack(raw[:16])[1:], raw[16:])) for raw in packets]
        return [post for part in parts if part for post in self.joiner.add(part)]

    def texts(self, *packets):
        return [post["text"] for post in self.posts(*packets)]

    def overdue(self):
        return list(self.joiner.expire(time.time() + 1))


@pytest.mark.parametrize(
    ("coding", "data", "text"),
    [
        (0, b"\x00 \x01\x02\x11 \x1b\x65\x1b\x3c\x1b\x3e \x7e", "@ £$_ €[] ü"),
        (0, b"pay\x1bpal\x1b", "paypal"),
        (1, b"a@b_c", "a@b_c"),
        (3, b"caf\xe9 \xa3", "café £"),
        (4, b"\x01\xffbad.example", "\x01ÿbad.example"),
        (6, "Приз".encode("iso8859-5"), "Приз"),
        (8, "Приз 🎁".encode("utf-16-be"), "Приз 🎁"),
        (8, b"\x00a\xd8\x3c", "a\ufffd"),
        (0x10, b"\x01", "£"),
        (0x18, "flash".encode("utf-16-be"), "flash"),
        (0xF0, b"\x01", "£"),
    ],
)
def test_each_coding_is_read(coding, data, text):
    assert Receiver().texts(deliver_sm(data_coding=coding, short_message=data)) == [text]


def test_default_alphabet_can_be_another():
    assert Receiver("latin-1").texts(deliver_sm(short_message=b"a@b \xa3")) == ["a@b £"]


@given(st.text(min_size=1, max_size=120), st.integers(2, 134), st.randoms())
def test_parts_join_in_any_order_and_cut_anywhere(text, size, random):
    parts = in_parts(text.encode("utf-16-be"), size, 7, data_coding=8)
    random.shuffle(parts)
    receiver = Receiver()
    assert receiver.texts(*parts) == [text]
    assert receiver.overdue() == []


def test_gsm_text_that_smpplib_split_inside_an_escape_is_joined():
    text = "x" * 152 + "€ to win {now}"
    parts, coding, esm_class = gsm.make_parts(text)
    packets = [deliver_sm(short_message=p, data_coding=coding, esm_class=esm_class) for p in parts]
    assert Receiver().texts(*packets) == [text]


def test_sar_parts_and_16_bit_references_are_joined():
    sar = {"sar_msg_ref_num": 300, "sar_total_segments": 2}
    ports = b"\x05\x04\x0b\x84\x23\xf0"
    assert Receiver().texts(
        deliver_sm(short_message=b"two", sar_segment_seqnum=2, **sar),
        deliver_sm(short_message=b"\x0c" + ports + b"\x08\x04\x02\x2c\x02\x01a", esm_class=0x40),
        deliver_sm(short_message=b"one ", sar_segment_seqnum=1, **sar),
        deliver_sm(short_message=b"\x06\x08\x04\x02\x2c\x02\x02b", esm_class=0x40),
    ) == ["one two", "ab"]


def test_message_payload_is_read_past_a_vendors_parameter_and_from_data_sm():
    vendors = b"\x14\x00\x00\x02hi"
    assert Receiver().texts(
        deliver_sm(message_payload=b"long " * 100) + vendors,
        packet("data_sm", source_addr="1", destination_addr="2", message_payload=b"data"),
    ) == ["long " * 100, "data"]


def test_delivery_receipt_is_no_post():
    assert Receiver().posts(deliver_sm(esm_class=0x04, short_message=b"id:1 stat:DELIVRD")) == []


@pytest.mark.parametrize("header", [b"\x05\x00\x03\x07\x02\x03", b"\x03\x00\x09\x07", b"\x00"])
def test_broken_header_does_not_hide_the_text(header):
    assert Receiver().texts(deliver_sm(esm_class=0x40, short_message=header + b"win")) == ["win"]


def test_senders_who_share_a_reference_are_kept_apart():
    ann, bob = (in_parts(name * 2, 3, 7, source_addr=name.decode()) for name in (b"ann", b"bob"))
    assert Receiver().texts(ann[0], bob[0], bob[1], ann[1]) == ["bobbob", "annann"]


def test_message_that_stays_incomplete_is_scored_as_far_as_it_came():
    receiver = Receiver()
    first, _, third = in_parts(b"onetwosix", 3, 7)
    assert receiver.posts(third, first, first) == []
    assert list(receiver.joiner.expire(time.time() - 60)) == []
    (post,) = receiver.overdue()
    assert (post["text"], post["missing_parts"], post["author"]) == ("one six", 1, "+15550100")
    assert receiver.overdue() == []


def test_repeated_part_of_a_joined_message_is_no_new_post_and_its_text_is_not_kept():
    receiver, parts = Receiver(), in_parts(b"onetwo", 3, 7)
    assert receiver.texts(*parts) == ["onetwo"]
    assert receiver.state.execute("SELECT DISTINCT data FROM parts").fetchall() == [(None,)]
    assert receiver.posts(parts[1]) + receiver.overdue() == []


def test_reference_used_again_starts_a_new_message():
    receiver = Receiver()
    assert receiver.texts(*in_parts(b"onetwo", 3, 7), *in_parts(b"onesix", 3, 7)) == [
        "onetwo",
        "onesix",
    ]
    unfinished = in_parts(b"tenten", 3, 7)[0]
    assert receiver.texts(unfinished, *in_parts(b"abcdef", 3, 7)) == ["ten", "abcdef"]


@given(st.binary(max_size=40), st.integers(0, 40))
def test_damaged_packet_is_read_or_refused_and_never_crashes(noise, at):
    body = in_parts(b"onetwo", 3, 7)[0][16:]
    part = None
    with suppress(ValueError):
        part = read_part(Pdu(Command.DELIVER_SM, 0, 1, body[:at] + noise + body[at + len(noise) :]))
    receiver = Receiver()
    posts = [*receiver.joiner.add(part), *receiver.overdue()] if part else []
    assert len(posts) == (part is not None)


@pytest.mark.parametrize("order", ["utf-16-le", "utf-16-be"])
def test_a_byte_order_mark_says_how_ucs2_is_written(order):
    parts = "\ufeffYou won ".encode(order) + "\ufeff🎁".encode(order)
    assert decode_text(parts, UCS2) == "You won 🎁"
