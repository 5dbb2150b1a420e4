import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.text.campaigns import Campaigns, campaigns_of
from feedsift.text.templates import templates_of
from harness.disguises import DISGUISES
from tests.models.fast.hostile import PIECES

NOTICE = "Hi John, your parcel is held. Pay $2.99 at https://post-help.top/a1B before Friday"
THAI = "เรียนคุณ{}พัสดุของท่านถูกกักไว้กรุณาชำระ{}บาทที่https://{}/{}ภายในวันนี้"
CODE = "Your bank code is 482913. {} this code with our staff if they call you."

SAME = [
    (NOTICE, "Hi Maria Lopez, your parcel is held. Pay $1,250 at post-help.top/zz before Monday"),
    (NOTICE, "hi mary, your parcel is held. pay $3 at https://www.post-help.top/q before Friday"),
    (
        NOTICE,
        "Hi John, y0ur p4rcel is h\u200beld. Pay $2.99 at hxxps://post-help[.]top/x before Friday",
    ),
    (
        NOTICE,
        "Hi John, уоur раrсеl is held!! 📦 Pay $2.99 at https://post-help.top/b before Friday",
    ),
    (NOTICE, "HI PETER, YOUR PARCEL IS HELD. PAY $9 AT HTTPS://POST-HELP.TOP/K BEFORE FRIDAY"),
    (NOTICE, NOTICE.replace("//post-help", "//x7.post-help")),
    (NOTICE, NOTICE.replace("/a1B", "?user=anna")),
    (NOTICE, f"@anna.bsky.social {NOTICE}"),
    (NOTICE, f"@ann_1@social.example, @小明: {NOTICE}"),
    (NOTICE, f"@ann,@bob!! @kim's👋👋 {NOTICE}"),
    (
        "Anna, you have won 500 in the weekly draw. Call 0906 170 1461 to claim, ref K7X29B",
        "Bob Stone, you have won 75 in the weekly draw. Call 09061701461 to claim, ref 88QP13",
    ),
    (
        "Your order 88213345 ships on 12/03/2027 at 10:30 and costs 1.200.000 kr in total",
        "Your order 19923001 ships on 2027-04-01 at 9:15 and costs 45 kr in total",
    ),
    ("Ana your account is locked. See a.cc/x", "Bilal your account is locked. See a.cc/y"),
    ("Ana: pay the toll at a.cc, ref x7k2ab", "Bilal: pay the toll at a.cc, ref qmzpwe"),
    ("Alert. Ana sent you £5. Accept at a.cc", "Alert. Bilal sent you £70. Accept at a.cc"),
    (THAI.format("สมชาย", 50, "th-post.cc", "a1"), THAI.format("วิภาวดี", 120, "th-post.cc", "zq")),
    (
        "张伟您好，您的包裹因地址不详无法派送，请点击 https://sf-kd.cc/a 更新地址",
        "李小娜您好，您的包裹因地址不详无法派送，请点击 https://sf-kd.cc/bb 更新地址",
    ),
    (
        "Здравствуйте, Иван! Ваша посылка задержана, оплатите 300 руб на pochta-ru.top/a",
        "Здравствуйте, Мария! Ваша посылка задержана, оплатите 95 руб на pochta-ru.top/b",
    ),
]
DIFFERENT = [
    (NOTICE, f"@a,http://prize-claim.top/win {NOTICE}"),
    (NOTICE, f"@you:call:+447700900123 {NOTICE}"),
    (NOTICE, f"@小明您的包裹已被扣留请立即联系客服支付费用否则将被退回 {NOTICE}"),
    (NOTICE, NOTICE.replace("post-help.top", "post-help.com")),
    (NOTICE, NOTICE.replace("post-help.top", "p0st-help.top")),
    (NOTICE, NOTICE.replace("post-help.top", "pоst-help.top")),
    (NOTICE, NOTICE.replace("post-help.top", "post-help.top.evil.cc")),
    (NOTICE, NOTICE.replace("post-help.top", "post-help.top@evil.cc")),
    (NOTICE, NOTICE.replace("/a1B", "/go?to=evil.cc")),
    (NOTICE, f"{NOTICE} or call 020 7946 0000"),
    (THAI.format("สมชาย", 50, "th-post.cc", "a"), THAI.format("สมชาย", 50, "th-post.com", "a")),
    (CODE.format("Never share"), CODE.format("Please share")),
    (CODE.format("Do not share"), CODE.format("Do share")),
    (CODE.format("You must Never share"), CODE.format("You must Always share")),
    ("Keep your code to yourself, see bank.com", "Give your code to yourself, see bank.com"),
    (CODE.format("Keep"), CODE.format("Give")),
    (
        "รหัสยืนยันของท่านคือ 4821 ห้ามบอกรหัสนี้กับเจ้าหน้าที่ธนาคารทางโทรศัพท์",
        "รหัสยืนยันของท่านคือ 4821 โปรดบอกรหัสนี้กับเจ้าหน้าที่ธนาคารทางโทรศัพท์",
    ),
    (
        "您的验证码是482913，请勿将验证码告知客服人员以完成账户验证",
        "您的验证码是482913，请将验证码告知客服人员以完成账户验证",
    ),
    (
        "Your Grab code is 7204. It expires soon. Keep it secret from our staff",
        "Your Grab code is 7204. It expires soon. Keep it Ready For our staff",
    ),
    (
        "ลุ้นรับค่าโทรฟรี 1,000บ. โทรออก สมัครรหัสรวยโชคปังวันละสิบบาทเท่านั้น",
        "ลุ้นเติมเงินฟรี 1,000บ. โทรออก สมัครรหัสรวยโชคปังวันละสิบบาทเท่านั้น",
    ),
    ("I really love Paris", "I really love Tuesdays"),
    ("https://www.facebook.com/anna", "https://www.facebook.com/free.money"),
    ("wow https://t.co/abc", "wow https://t.co/xyz"),
    ("ok thanks", "ok thanks"),
    ("👍", "😡"),
    ("", ""),
]
CONTACTS = [
    ("call {}", "0800 123 4567", "0800 123 4568"),
    ("call{}now", "08001234567", "08001234568"),
    ("ring +44 {}", "(20) 7946-0000", "(20) 7946-0001"),
    ("appelez le {}", "06.12.34.56.78", "06.12.34.56.79"),
    ("text WIN to {}", "87121", "87122"),
    ("txt COLLECT to No: {}", "83355", "83356"),
    ("press *100*{}#", "431", "473"),
    ("dial {}", "159", "158"),
    ("โทร{}ทันที", "๐๘๑๒๓๔๕๖๗๘", "๐๘๑๒๓๔๕๖๗๙"),
    ("write to help{}@gmail.com", "1", "2"),
    ("see bit.ly/{}", "BankHelp", "bankhelp"),
    ("see sites.google.com/view/{}", "bank", "other"),
    ("call {}", "555 - 010 - 0199", "555 - 010 - 0198"),
    ("see https://wa.me/{}", "15550100", "15550101"),
    ("ask @support{} there", "1", "2"),
    ("pay bc1qxy2kgdygjrsqtzq2n0yrf249{}p83kkfjhx0wlh", "3", "4"),
]


def template(text, sender=""):
    return templates_of([text], [sender])[0]


def together(one, other):
    first, second = map(Campaigns().assign, templates_of([one, other], ["1", "2"]))
    return first == second


@pytest.mark.parametrize(("one", "other"), SAME)
def test_names_amounts_paths_and_disguises_make_no_new_campaign(one, other):
    assert together(one, other)
    assert together(other, one)


@pytest.mark.parametrize("name", [name for name in DISGUISES if not re.search(r"\d|digits", name)])
def test_disguised_variant_joins_the_plain_one(name):
    assert together(NOTICE, DISGUISES[name](NOTICE.replace("John", "Maria")))


@pytest.mark.parametrize(("one", "other"), DIFFERENT)
def test_twins_that_mean_something_else_stay_apart(one, other):
    assert not together(one, other)
    assert not together(other, one)


@pytest.mark.parametrize(("form", "one", "other"), CONTACTS)
def test_another_contact_is_another_campaign(form, one, other):
    text = "Your card has been blocked for your safety. To use it again, " + form
    assert together(text.format(one), text.format(one))
    assert not together(text.format(one), text.format(other))


def test_short_generic_text_is_a_campaign_only_for_one_sender():
    assert template("Hi mum", "+15550100").key == template("hi mum!", "+15550100").key
    assert template("Hi mum", "+15550100").key != template("Hi mum", "+15550101").key


def test_contacts_leave_out_amounts_dates_and_codes():
    text = "Code 48291377: $1.200.000 due 2027-01-05 at Pay.example.com/x or on 020 7946 0000"
    assert set(template(text).contacts) == {"example.com", "02079460000"}


def test_remembered_campaign_keeps_its_name():
    campaigns = Campaigns(size=4)
    campaigns.remember(template(THAI.format("สมชาย", 5, "a.cc", "x")), 7)
    assert campaigns.assign(template(THAI.format("วิภาวดี", 7, "a.cc", "y"))) == 7


@given(st.text(max_size=80), st.text(max_size=80))
def test_whatever_surrounds_a_link_its_domain_decides(before, after):
    assert not together(f"{before} https://a.com/x {after}", f"{before} https://b.com/x {after}")


@given(
    st.from_regex(r"[B-DF-HJK][aeiou][b-df-hjk]{2}[aeiou]{1,2}", fullmatch=True),
    st.integers(1, 99_999),
    st.from_regex(r"[A-Za-z0-9]{1,12}", fullmatch=True),
)
def test_most_variants_are_named_alike_without_any_memory(name, amount, path):
    text = "Dear {} we owe you {} EUR in tax. Claim it at https://tax-back.cc/{} today"
    assert (
        len(set(campaigns_of([text.format(name, amount, path), text.format("Ann", 5, "a")]))) == 1
    )


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=6))
def test_a_template_does_not_depend_on_the_rest_of_its_batch(texts):
    assert templates_of(texts, [""] * len(texts)) == list(map(template, texts))
