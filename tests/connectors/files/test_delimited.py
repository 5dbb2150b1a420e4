import pytest

from feedsift.errors import FeedsiftError

POSTS = [
    {"id": "007", "author": "+15550100", "text": "Win £5, now"},
    {"id": "008", "author": "0170", "text": "café"},
]
CLEAN = 'id,sender,message\n007,+15550100,"Win £5, now"\n008,0170,café\n'
SEMICOLONS = "id;sender;message\n007;+15550100;Win £5, now\n008;0170;café\n"


@pytest.mark.parametrize("name", ["inbox.csv", "inbox.txt"])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n,,\n\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("id,sender,message", "ID, Sender ,Message Text"),
        CLEAN.replace("+1555", "'+1555"),
        CLEAN.replace("008", "id,sender,message\n008"),
        "Messages\nExported on,2 January\n\n" + CLEAN,
        'id, sender, message\n007, +15550100, "Win £5, now"\n008, 0170, café\n',
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        SEMICOLONS.replace(";", "|"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
)
def test_table_as_people_save_it_reads_like_a_clean_one(read, name, content):
    found = read(name, content)
    assert (found.posts, found.problems) == (POSTS, {})


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp874", "พัสดุของคุณถูกระงับ กรุณาชำระค่าธรรมเนียมวันนี้"),
        ("cp1251", "Ваша посылка задержана, оплатите пошлину сегодня"),
        ("cp1250", "Twoja paczka została wstrzymana, dopłać dziś dwa złote"),
        ("cp1256", "تم إيقاف الطرد الخاص بك، ادفع الرسوم اليوم"),
        ("cp932", "お荷物をお届けできませんでした。ご確認ください"),
        ("gbk", "您的包裹已被扣留，请今天支付费用"),
    ],
)
def test_csv_in_the_code_page_of_a_local_excel_is_read_and_announced(read, encoding, text):
    found = read("a.csv", f"id;text\r\n1;{text}\r\n".encode(encoding))
    assert found.texts == [text]
    assert "--encoding" in found.notes[0]


def test_other_encodings_can_be_named(read):
    assert read("a.csv", "text\nПривет\n".encode("cp1251"), encoding="cp1251").texts == ["Привет"]
    with pytest.raises(FeedsiftError, match="no text encoding is called rot13"):
        read("a.csv", "text\n", encoding="rot13")


def test_bytes_that_are_not_text_cost_only_their_row(read):
    found = read("a.csv", b"id,text\n1,\xc3\xa0\n2,\xff\n3,\xc3\xa9\n")
    assert found.texts == ["à", "é"]
    assert "--encoding" in found.problems[3]


def test_text_that_spills_into_unnamed_columns_is_joined(read):
    content = "v1,v2,,,\r\nspam,Win £9, call, now,\r\nham,Ok,,,\r\n"
    assert read("spam.csv", content).texts == ["Win £9, call, now", "Ok"]


@pytest.mark.parametrize("last", ["last", '"la,st"', '""'])
def test_open_quote_costs_only_its_own_row(read, last):
    found = read("a.csv", f'id,text\n1,first\n2,"open\n3,third\n4,{last}\n')
    assert found.texts == ["first", "third", last.strip('"')]
    assert list(found.problems) == [3]
    assert "quote" in found.problems[3]


def test_open_quote_that_a_later_row_closes_is_noticed(read):
    found = read("a.csv", 'id,text,to\n1,"open,me\n2,second,me\n3,third,5"\n')
    assert (found.texts, list(found.problems)) == (["second", "third"], [2])


def test_open_quote_far_from_the_end_keeps_the_line_numbers(read):
    found = read("a.csv", 'id,text\n1,"open\n' + "2,more\n" * 5000)
    assert (found.lines, list(found.problems)) == (list(range(3, 5003)), [2])


def test_quoted_line_breaks_count_as_lines(read):
    found = read("a.csv", 'id,text\n1,"a\nb"\n2\n3,c,d\n4,e\n')
    assert (found.texts, found.lines) == (["a\nb", "e"], [2, 6])
    assert found.problems == {
        4: "cells: 1, but the header has 2",
        5: "cells: 3, but the header has 2",
    }


def test_labelled_lines_without_a_header_keep_their_quotes(read):
    found = read("SMSCollection", 'ham\t"Hi, you\nspam\tWin 5"\nham\t"Ok" then\n')
    assert found.texts == ['"Hi, you', 'Win 5"', '"Ok" then']


def test_heading_may_have_several_lines(read):
    found = read("a.csv", 'id,"Sent\nby","Message\ntext"\n1,me,hi\n')
    assert (found.texts, found.lines, found.problems) == (["hi"], [4], {})


def test_one_column_keeps_its_commas(read):
    assert read("a.csv", "text\nHi, you; there\nOk\n").texts == ["Hi, you; there", "Ok"]


def test_columns_go_by_number_without_a_header(read):
    found = read("a.csv", "01,hello\n02,2\n", text="2", id="1")
    assert found.posts == [{"id": "01", "text": "hello"}, {"id": "02", "text": "2"}]


def test_post_that_reads_like_a_header_is_kept(read):
    assert read("a.csv", "message\nhi\nmessage\ntext\n").texts == ["hi", "message", "text"]


def test_table_is_not_cut_at_a_post_that_names_a_column(read):
    with pytest.raises(FeedsiftError, match='"nr", "inhalt"'):
        read("a.csv", "nr,inhalt\n1,hallo\n2,guten Tag\n3,SMS\n4,ok\n")


@pytest.mark.parametrize(
    ("content", "layout", "message"),
    [
        ("a;b\n1;2\n", {}, r'a.csv: no text column among "a", "b"; name one with --text'),
        ("a,text\n1,2\n", {"text": "z"}, r'--text: no column "z" among "a", "text"'),
        ("a,text\n1,2\n", {"id": "z"}, r'--id: no column "z"'),
        ("body,message\n1,2\n", {}, r'any of "body", "message"; name one with --text'),
        pytest.param("," * 2000 + "text\n", {}, "2,001 columns", id="too wide"),
        ("text,text\n1,2\n", {}, r"name one with --text"),
    ],
)
def test_unclear_columns_are_listed_with_the_flag(read, content, layout, message):
    with pytest.raises(FeedsiftError, match=message):
        read("a.csv", content, **layout)


def test_other_columns_travel_on_and_a_posts_own_get_their_types(read):
    content = 'text,note,context,revision\nhi,x,"[""a"",""b""]",2\nho,y,before,\nhu,z,,x\n'
    found = read("a.csv", content)
    assert found.posts == [
        {"text": "hi", "note": "x", "context": ["a", "b"], "revision": 2},
        {"text": "ho", "note": "y", "context": ["before"]},
    ]
    assert "revision" in found.problems[4]


def test_a_row_of_too_many_lines_is_told_the_limit(read):
    found = read("tall.csv", 'id,text\n1,"' + "a\n" * 2000 + '"\n2,next\n')
    assert found.problems[2] == "a quote is left open for more than 2,000 lines"
    assert found.texts == ["next"]
