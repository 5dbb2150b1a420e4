import pytest

from feedsift.connectors.files import Layout, read_labelled
from feedsift.errors import FeedsiftError

SPAM = [{"spam": True}, {"spam": False}]
SARCASM = [{"sarcasm": True}, {"sarcasm": False}]


@pytest.mark.parametrize(
    ("content", "layout", "labels"),
    [
        ("v1,v2\nspam,a\nham,b", {}, SPAM),
        ("Category,Message\nSpam ,a\nNot Spam,b", {}, SPAM),
        ("Details\tValues\ntweet\tis_spam\na\t1\nb\t0", {}, SPAM),
        ("spam\ta\nham\tb", {}, SPAM),
        ("text,is_spam\na,Yes\nb,no", {}, SPAM),
        ("text,spam\na,TRUE\nb,0.0", {}, SPAM),
        ("text;spam\na;1e+00\nb;0,0", {}, SPAM),
        ("text,label\na,1\nb,0", {"detector": "spam"}, SPAM),
        ("text,verdict\na,spam\nb,ham", {"label": "Verdict"}, SPAM),
        ("headline,is_sarcastic\na,1\nb,0", {}, SARCASM),
        ("response,label\na,SARCASM\nb,NOT_SARCASM", {}, SARCASM),
        ("tweet,class\na,irony\nb,regular", {}, SARCASM),
        ("text,scam,spam\na,,1\nb,N/A,", {}, [{"spam": True}, {}]),
        ("text,labels.toxic\na,1\nb,0", {}, [{"toxic": True}, {"toxic": False}]),
        ("text,label\na,sarcasm#spam\nb,", {}, [SPAM[0] | SARCASM[0], {}]),
        ("text,label\na,\"['spam', 'irony']\"\nb,[]", {}, [SPAM[0] | SARCASM[0], {}]),
        ('{"text":"a","label":["scam","spam"]}', {"detector": "scam"}, [{"scam": True}]),
        ('text,label\na,"{""choices"": [""spam""]}"\nb,ham', {}, SPAM),
        ("__label__spam a\nb __label__ham\n", {}, SPAM),
        ("text,label\na,Removed\nb,ok", {"label_word": ["removed=spam", "OK = ham"]}, SPAM),
        ("text,label\na,2\nb,1", {"label_word": ["2=yes", "1=no"], "detector": "spam"}, SPAM),
        ("text,label\na,spam\nb,open", {"label_word": ["open=unknown"]}, [SPAM[0], {}]),
        ("text,toxic\na,1", {"detector": "toxic"}, [{"toxic": True}]),
        ("text,toxic\na,1", {"label": "toxic", "detector": "rude"}, [{"rude": True}]),
        ("text,label\na,spam\nb,ham", {"detector": "scam"}, [{"scam": True}, {"scam": False}]),
        (
            "text,label\na,smishing\nb,spam\nc,ham",
            {"detector": "scam"},
            [{"scam": True}, {"scam": False}, {"scam": False}],
        ),
        ('text,labels\na,"{""spam"": true}"', {}, SPAM[:1]),
        ('{"text":"a","labels":{"spam":1,"scam":null}}\n{"text":"b"}', {}, [{"spam": True}, {}]),
        ('[{"text":"a","y":{"z":true}}]', {"label": "y.z", "detector": "spam"}, SPAM[:1]),
        (
            "text,label\na,ham\nb,spam\nc,smishing",
            {},
            [{"scam": False, "spam": False}, {"spam": True}, {"scam": True, "spam": True}],
        ),
    ],
)
def test_usual_labels_just_work(save, content, layout, labels):
    posts = read_labelled([save("labelled", content)], Layout(**layout))
    assert [post["labels"] for post in posts] == labels


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("text,label\na,1", 'a.csv: column "label" says "1", but not to what.*--detector'),
        ("text,note\na,1", 'no label column among "text", "note"; name one with --label'),
        ("text,label\na,spam\nb,maybe", 'a.csv, line 3: "maybe" in column "label" is no label'),
        ("text,label\na,removed", '--label-word "removed=scam"'),
        ("text,label\na,ham#spam", "contradict"),
        ("text,type\na,inbox\nb,sent\n", 'no row has a label.*"type".*--label'),
    ],
)
def test_unclear_labels_are_an_error_that_names_the_fix(save, content, message):
    with pytest.raises(FeedsiftError, match=message):
        read_labelled([save("a.csv", content)])


def test_bad_rows_can_be_reported_while_the_rest_are_served(save):
    problems = []
    path = save("a.csv", "text,spam\na,1\nb,2\nc\nd,0")
    assert [post["text"] for post in read_labelled([path], report=problems.append)] == ["a", "d"]
    assert [problem.line for problem in problems] == [3, 4]


@pytest.mark.parametrize("pair", ["removed", "removed=", "=scam", "removed=bad", "removed=yes"])
def test_label_word_that_means_nothing_is_refused(save, pair):
    with pytest.raises(FeedsiftError, match=f'--label-word "{pair}"'):
        read_labelled([save("a.csv", "text,label\na,spam")], Layout(label_word=[pair]))


def test_columns_for_who_and_when_are_not_taken_for_the_posts(save):
    path = save("a.csv", "text,label,user,date\na,spam,ann,2026-03-04")
    [post] = read_labelled([path], Layout(labelled_by="user", labelled_at="date"))
    assert post == {
        "text": "a",
        "labels": SPAM[0],
        "labelled_by": "ann",
        "labelled_at": "2026-03-04",
    }


def test_doccanos_fasttext_loses_its_quotes_and_comments(save):
    content = '"__label__spam Win, ""now""\nor never __comment__sure"\n" a, b "\n__label__ham hi \n'
    posts = read_labelled([save("all.txt", content)])
    assert [post["text"] for post in posts] == ['Win, "now"\nor never', "a, b", "hi"]
    assert [post["labels"] for post in posts] == [SPAM[0], {}, SPAM[1]]
