import pytest

from feedsift.connectors.files import read_posts
from feedsift.errors import FeedsiftError

BACKUP = """<?xml version='1.0' encoding='UTF-8' standalone='yes' ?>
<!--File Created By SMS Backup & Restore-->
<smses count="4">
  <sms address="+15550100" date="1700000000000" type="1" body="Hi &#55357;&#56832;&#10;&amp;#65;" />
  <sms address="0170" date="1700000001000" type="2" body="cut &#55357;" />
  <mms address="0171" date="1700000002000" msg_box="1">
    <parts><part ct="image/png" data="AAAA" /><part ct="text/plain" text="Look &lt;3" /></parts>
  </mms>
  <mms address="0172" msg_box="1"><parts><part ct="image/png" data="AAAA" /></parts></mms>
  <sms address="0173" />
</smses>
"""


def test_emoji_senders_and_mms_text_are_read(read):
    found = read("sms.xml", BACKUP)
    assert found.texts == ["Hi 😀\n&#65;", "cut \ufffd", "Look <3"]
    assert [post.get("author") for post in found.posts] == ["+15550100", None, "0171"]
    assert found.posts[0]["created_at"] == "2023-11-14T22:13:20+00:00"
    assert [post.get("media") for post in found.posts] == [None, None, ["image"]]
    assert (found.lines, found.skipped, list(found.problems)) == ([4, 5, 6], 1, [10])


def test_message_keeps_its_id_in_a_later_backup(read):
    later = BACKUP.replace("<sms ", '<sms address="1" body="new" /><sms ', 1)
    assert read("b.xml", later).posts[1:] == read("a.xml", BACKUP).posts


def test_entities_are_never_expanded(read):
    with pytest.raises(FeedsiftError, match="DOCTYPE"):
        read("a.xml", '<!DOCTYPE smses [<!ENTITY a "aaaa">]><smses><sms body="&a;"/></smses>')
    assert read("a.xml", '<smses><sms body="&a; & b"/></smses>').texts == ["&a; & b"]


def test_backup_that_is_cut_short_is_served_up_to_there(save):
    posts = []
    with pytest.raises(FeedsiftError, match="line 6: not valid XML"):
        for rows in read_posts(save("a.xml", BACKUP[: BACKUP.index("msg_box")])):
            posts += rows.posts
    assert len(posts) == 2


def test_endless_nesting_is_refused(read):
    with pytest.raises(FeedsiftError, match="nested too deeply"):
        read("a.xml", "<smses>" + "<a>" * 100)


def test_other_xml_is_refused(read):
    with pytest.raises(FeedsiftError, match="<calls>"):
        read("calls.xml", "<calls/>")


def test_group_mms_has_one_sender_and_its_subject_is_read(read):
    senders = '<addr address="1" type="151"/><addr address="2" type="137"/>'
    mms = f'<mms address="1~2" msg_box="1" sub="Pay"><addrs>{senders}</addrs></mms>'
    first, second = read("a.xml", f'<smses>{mms}<sms body="a" subject="null"/></smses>').posts
    assert (first["text"], first["author"], first["conversation"]) == ("Pay", "2", "1~2")
    assert second["text"] == "a"


def test_reference_past_the_end_of_unicode_is_replaced(read):
    content = '<smses><mms sub="a&#9999999;"/><sms body="b&#xFFFFFF;"/></smses>'
    assert read("a.xml", content).texts == ["a\ufffd", "b\ufffd"]
