import pytest
from hypothesis import given
from hypothesis import strategies as st

from feedsift.models.fast import fold, undisguise


@pytest.mark.parametrize(
    "disguised",
    [
        "CLAIM  your\nPrize now",
        "cl\u200baim yo\u2060ur \u202eprize\u202c no\u00adw\U000e0041",
        "сlаim уоur рrizе nоw",
        "ｃｌａｉｍ ｙｏｕｒ 𝐩𝐫𝐢𝐳𝐞 ⓝⓞⓦ",
        "ᴄʟᴀɪᴍ your 🅿🆁🅸🆉🅴 now",
        "c\u0336l\u0301\u0323aim yöur prìze now",
        "c l a i m   y o u r   p r i z e   n o w",
        "c.l.a.i.m y-o-u-r p_r_i_z_e n*o*w",
        "c.l.a.i.m. .y.o.u.r. .p.r.i.z.e. .n.o.w",
        "c1a1m y0ur pr1z3 n0w",
        "cl@im your prize now",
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
