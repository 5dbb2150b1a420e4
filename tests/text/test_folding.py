import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.text import fold, undisguise


@pytest.mark.parametrize(
    "disguised",
    [
        "CLAIM  your\nPrize now",
        "cl\u200baim yo\u2060ur \u202aprize\u202c no\u00adw\U000e0041",
        "сlаim уоur рrizе nоw",
        "ｃｌａｉｍ ｙｏｕｒ 𝐩𝐫𝐢𝐳𝐞 ⓝⓞⓦ",
        "ᴄʟᴀɪᴍ your 🅿🆁🅸🆉🅴 now",
        "c\u0336l\u0301\u0323aim yöur prìze now",
        "c l a i m   y o u r   p r i z e   n o w",
        "c.l.a.i.m y-o-u-r p_r_i_z_e n*o*w",
        "c.l.a.i.m. .y.o.u.r. .p.r.i.z.e. .n.o.w",
        "c1a1m y0ur pr1z3 n0w",
        "cl@im your prize now",
        "claim\u3164your\u3164prize\uffa0now",
        "\u202ewon ezirp ruoy mialC\u202c",
        "claim \u202eezirp ruoy\u202c now",
        "\u202eClaim your prize now",
        "¢ℓαιм уσυя ρяιzє ησω",
        "匚ㄥ卂丨爪 ㄚㄖㄩ尺 卩尺丨乙乇 几ㄖ山",
    ],
)
def test_disguises_fold_to_the_plain_text(disguised):
    assert fold(disguised) == fold("claim your prize now")


@pytest.mark.parametrize(
    ("text", "plain"),
    [
        ("hxxps://evil[.]top/a", "https://evil.top/a"),
        ("evil (dot) top and evil{.}com", "evil.top and evil.com"),
        ("Call 0800 123 456 for £150, ref X92K", "call 0800 123 456 for £150, ref x92k"),
        ("costs 150p or P500", "costs 150p or p500"),
        ("٠٣٠٠ １２３", "0300 123"),
        ("write to ann@example.com", "write to ann@example.com"),
        ("ﬁnal oﬀer", "final offer"),
        ("a p.r.i.z.e", "a prize"),
        ("ผ.ม.ต้อ.ง.ก.า.ร", "ผมต้องการ"),
        ("ผ ม  ต้อ ง ก า ร it ครับ", "ผมต้องการ it ครับ"),
        ("am I a cat", "am i a cat"),
        ("ring zero seven seven, 00 nine-one now", "ring 0770091 now"),
        ("加一三八零零一三八", "加13800138"),
        ("one or two of us, 三四十", "one or two of us, 三四十"),
        (
            "Pay.the.1.99.fee.at.evil.top.today..Thanks",
            "pay the 1.99 fee at evil.top today. thanks",
        ),
        (
            "Go.to.https://my.evil.top/a.and.pay.it.now",
            "go to https://my.evil.top/a and pay it now",
        ),
        ("example.com/how-to-grow-beans-in-a-pot", "example.com/how-to-grow-beans-in-a-pot"),
        ("https://a.very.long.host.example.com", "https://a.very.long.host.example.com"),
    ],
)
def test_undisguise_keeps_numbers_and_restores_links(text, plain):
    assert undisguise(text) == plain


@pytest.mark.parametrize("host", ["paypa1.com", "pаypal.com", "päypal.com", "paypai.com"])
def test_a_look_alike_host_stays_another_host(host):
    assert undisguise(f"Log in at {host}") == f"log in at {host}"


@pytest.mark.parametrize(
    ("one", "other"), [("дом", "дым"), ("ไม่", "ไม้"), ("کتاب", "کباب"), ("😀", "😡"), ("か", "が")]
)
def test_different_words_of_other_scripts_stay_different(one, other):
    assert fold(one) != fold(other)


@given(st.text(st.characters(), max_size=60), st.sampled_from("\u200b\u200d\u200f\ufeff\ufe0f"))
def test_invisible_marks_change_nothing(text, mark):
    assert fold(mark.join(text)) == fold(text)
    assert undisguise(mark.join(text)) == undisguise(text)


words = st.lists(st.from_regex(r"[g-km]{3,9}", fullmatch=True), min_size=6, max_size=20)


@given(words, st.sampled_from("._-*~|·+,👏\u200b\u2800\u3164"))
def test_any_filler_is_read_as_a_blank(some, filler):
    assert fold(filler.join(some)) == " ".join(some)


@given(words)
def test_reversed_text_under_an_override_is_read_as_it_is_shown(some):
    text = " ".join(some)
    assert fold(f"\u202e{text[::-1]}\n{text}") == f"{text} {text}"


@pytest.mark.parametrize(
    "text", ["ищу людей для работы, пишите в личку", "καλημέρα σε όλους τους φίλους"]
)
def test_russian_or_greek_with_latin_look_alikes_is_not_taken_for_decoration(text):
    assert fold(text.translate(str.maketrans("аеорοα", "aeopoa"))) == fold(text)


def test_right_to_left_text_keeps_its_order_under_its_own_override():
    assert fold("\u202eمرحبا بكم جميعا") == fold("مرحبا بكم جميعا")
