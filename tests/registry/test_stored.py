"""What earlier releases stored still opens. The samples are never edited."""

from pathlib import Path

import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from feedsift.errors import FeedsiftError
from feedsift.pipeline.lists import NEVER
from feedsift.registry.list_format import ListRecord, decode_entries, encode_entries
from feedsift.registry.versions import Pointer, checksum, decode_policy, encode_policy
from feedsift.transport.control import decode

STORED = Path(__file__).with_name("stored")


def test_a_list_of_format_1_opens_without_its_expired_entries():
    record = decode((STORED / "list-record-format-1.json").read_bytes(), ListRecord, "the list")
    content = (STORED / "list-format-1.zst").read_bytes()
    assert (record.current.action, record.current.file) == ("flag", checksum(content))
    lasting = {"domain:evil.top": NEVER, "domain:пример.рф": NEVER}
    lasting["phone:+447700900123"] = 4102444800000
    lapsing = {"sender:sms:Prize Desk": 1798880400000}
    assert dict(decode_entries(content, record.current.at)) == lasting | lapsing
    assert dict(decode_entries(content, 1798880400000)) == lasting


def test_a_list_of_a_later_format_is_refused():
    with pytest.raises(FeedsiftError, match=r"format 2, .* upgrade feedsift"):
        list(decode_entries(zstd.compress(b"feedsift-list 2 0\ndomain:evil.top\n"), 0))


@given(st.dictionaries(st.text("aé :#\u2028", min_size=1), st.integers(1, NEVER)))
def test_any_entries_come_back_in_order(entries):
    assert list(decode_entries(encode_entries(entries), 0)) == list(entries.items())


def test_a_pointer_without_lists_and_a_policy_without_rules_open_and_keep_their_checksum():
    pointer = decode((STORED / "pointer-without-lists.json").read_bytes(), Pointer, "the pointer")
    policy = decode_policy((STORED / "policy-without-rules.json").read_bytes())
    assert (pointer.position, pointer.model.version, pointer.lists) == (7, "aa14b0e77c0b", {})
    assert (policy.block_domains, policy.rules) == ({"evil.top"}, ())
    assert checksum(encode_policy(policy)) == pointer.policy
