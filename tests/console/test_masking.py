import re
import time
import timeit

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

from feedsift.console.masking import MASK, masked


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Your code is 482913.", "Your code is ••••••."),
        ("G-482913 is your verification code", "G-•••••• is your verification code"),
        ("Your WhatsApp code: 482-913", "Your WhatsApp code: •••-•••"),
        ("Use 482 913 to sign in", "Use ••• ••• to sign in"),
        ("PIN:4829. It expires in 10 minutes", "PIN:••••. It expires in 10 minutes"),
        ("OTP 48291377 for your payment of $1200", "OTP •••••••• for your payment of $1200"),
        ("Your code is 4 8 2 9 1 3", "Your code is • • • • • •"),
        ("Your login code is K7P2QX", "Your login code is ••••••"),
        ("Confirmation code AB3-9XZ", "Confirmation code •••-•••"),
        ("OTP482913 valid 5 min", "OTP•••••• valid 5 min"),
        ("Code 482913.Do not share it", "Code ••••••.Do not share it"),
        ("Verify at example.com/v?code=482913", "Verify at example.com/v?code=••••••"),
        ("【商城】验证码4829，5分钟内有效", "【商城】验证码••••，5分钟内有效"),
        ("رمز التحقق هو ٤٨٢٩", "رمز التحقق هو ••••"),
        ("Ваш код: 4829", "Ваш код: ••••"),
        ("验证码4829,5分钟", "验证码••••,5分钟"),
        ("验证码为482913,10分钟内有效", "验证码为••••••,10分钟内有效"),
        ("code is 48 29 13", "code is •• •• ••"),
        ("code is 48\u200b29\u200b13", "code is ••\u200b••\u200b••"),
        ("Use 4829 to confirm", "Use •••• to confirm"),
        ("Enter 5000 to activate", "Enter •••• to activate"),
        ("Code 482-913, v.whatsapp.com/482913", "Code •••-•••, v.whatsapp.com/••••••"),
        ("Tap v.whatsapp.com/482913", "Tap v.whatsapp.com/••••••"),
        ("Your bet365 code is 4829", "Your bet365 code is ••••"),
        ("Your code for Acme is abc123", "Your code for Acme is ••••••"),
        ("OTP for your account 482913", "OTP for your account ••••••"),
        ("OTP for order 771204 is 4829", "OTP for order 771204 is ••••"),
        ("PIN 4829 Rs 500 debited", "PIN •••• Rs 500 debited"),
        ("OTP for Acme is 482913.Do not share", "OTP for Acme is ••••••.Do not share"),
        (
            "your otp for acme is 482913.in case of doubt",
            "your otp for acme is ••••••.in case of doubt",
        ),
        ("Acme verification 482913.It expires", "Acme verification ••••••.It expires"),
        ("Code 482913.acme.com/help", "Code ••••••.acme.com/help"),
        ("Nambari yako ya siri ni 482913", "Nambari yako ya siri ni ••••••"),
    ],
)
def test_a_code_is_masked(text, shown):
    assert masked([text]) == [shown]


@pytest.mark.parametrize(
    "text",
    [
        "Verify your account: call +1 555 010 4477 or (555) 010-4477",
        "Verify by calling 08001234567 or 555-010-4477",
        "Use the code to claim $250000, £ 5000 or 1,500,000 coins",
        "Verify before 2027-01-31 at 10:30",
        "Verify at secure24.example or pay-24h.example/a1b2c3",
        "See you in 2027 at gate 1234",
        "Use this code to claim USD 50000",
        "To verify, text WIN to 80082",
        "Login at bet365 with your code",
        "Verify at https://482913.example.com or bank-4829.top",
        "Login at 888888.cc with your code",
        "Your code: secure4829.com",
        "Use promo code SAVE20 within 24hrs",
        "Confirm order 771204 in 10-15 minutes",
    ],
)
def test_what_a_moderator_judges_by_stays(text):
    assert masked([text]) == [text]


def test_a_bare_code_is_masked_when_an_earlier_turn_asked_for_it():
    assert masked(["send me the code", "4829"]) == ["send me the code", "••••"]


def assert_hides_what_is_marked(*turns):
    """What stands between ⟦ and ⟧ must be hidden, and nothing else."""
    real = [re.sub("[⟦⟧]", "", turn) for turn in turns]
    shown = [re.sub("⟦(.*?)⟧", lambda part: MASK * len(part[1]), turn) for turn in turns]
    assert masked(real) == shown


@pytest.mark.parametrize(
    "text",
    [
        "use ⟦411111111111⟧1111 for it",
        "⟦4111⟧ ⟦1111⟧ ⟦1111⟧ 1111",
        "⟦5555⟧-⟦5555⟧-⟦5555⟧-4444 exp ⟦09⟧/⟦29⟧ cvv ⟦737⟧, pay $450",
        "⟦5555⟧.⟦5555⟧.⟦5555⟧.4444, CVC: ⟦737⟧, valid thru ⟦09⟧/⟦2029⟧",
        "⟦411111111111⟧1111|⟦09⟧|⟦29⟧|⟦737⟧",
        "⟦4111⟧ ⟦1111⟧ ⟦1111⟧ 1111 ⟦737⟧ ⟦09⟧/⟦29⟧",
        "⟦4111⟧ ⟦1111⟧ ⟦1111⟧ 1111 charged on 09/12/2027",
        "⟦3782⟧ ⟦822463⟧ ⟦1⟧0005",
        "⟦422222222⟧2222",
        "⟦6200⟧ ⟦0000⟧ ⟦0000⟧ 0000 ⟦000⟧",
        "my card is ⟦4111⟧ ⟦1111⟧ ⟦1111⟧ 1112",
        "卡号⟦622200001111222⟧2333",
        "⟦٤١١١١١١١١١١١⟧١١١١",
        "the cvv is ⟦737⟧",
        "mine is ⟦900-12-3456⟧",
        "SSN ⟦900123456⟧",
    ],
)
def test_a_card_or_social_security_number_is_masked(text):
    assert_hides_what_is_marked(text)


@pytest.mark.parametrize(
    "text",
    [
        "my password is ⟦hunter2!⟧",
        "my password is ⟦sunshine⟧, keep it to yourself",
        "pw: ⟦Tr0ub4dor&3⟧ see you",
        "The password for the router is ⟦blue_Heron⟧ I think",
        "I changed the password to ⟦Maple#Leaf⟧ today",
        'password: "⟦correct horse battery⟧" ok?',
        "user: dana\npassword: ⟦marmalade⟧\nenjoy",
        "wifi password ⟦correcthorse⟧",
        "Das Passwort lautet ⟦Sonnenblume⟧.",
        "mon mot de passe est ⟦été_à_Nîmes⟧",
        "mi contraseña es ⟦mariposa⟧",
        "a senha é ⟦girassol⟧",
        "мой пароль: ⟦ромашка⟧",
        "密码是⟦panda!Bamboo9⟧别告诉别人",
        "パスワードは⟦sakuramochi9⟧です",
        "كلمة المرور هي ⟦desert_rose⟧",
        "ftp://dana:⟦s3cr@t!⟧@files.example/pub",
    ],
)
def test_a_password_is_masked(text):
    assert_hides_what_is_marked(text)


@pytest.mark.parametrize(
    "text",
    [
        "https://shop.example/reset?token=⟦abc⟧&lang=en",
        "https://shop.example/cb#access_token=⟦quiet.riverstone⟧&state=ok",
        "https://shop.example/file?X-Amz-Signature=⟦zz%2Fq⟧.",
        "shop.example/account/⟦q7Zr2Lx9Vb4Nk8Tw3Hs6Yd⟧/confirm",
        "https://shop.example/go?u=⟦0b1f6c1e-52aa-4c0d-9e77-3a5d2f8b6c41⟧",
        "https://shop.example/password-reset/⟦k3v9x2m7q⟧",
        "use sk-⟦madeUp0madeUp1madeUp2⟧ for now",
        "eyJ⟦hbGciOiJub25lIn0.eyJzdWIiOiJkYW5hIn0.bm90LXNpZ25lZA⟧",
        "Authorization: Bearer ⟦made0up1made2up3made4⟧",
        "API_KEY=⟦made0up1made2up3made4⟧",
        f"my seed phrase: ⟦{' '.join(['maple', 'orbit', 'canvas'] * 4)}⟧. Is that all?",
        f"Recovery phrase: ⟦{', '.join(['maple', 'orbit', 'canvas'] * 8)}⟧",
    ],
)
def test_a_token_key_or_recovery_phrase_is_masked(text):
    assert_hides_what_is_marked(text)


@pytest.mark.parametrize(
    "turns",
    [
        ("what's the password?", "⟦marmalade⟧"),
        ("Hello", "Wie ist das Passwort?", "hold on", "⟦Sonnenblume⟧", "Thanks"),
        ("I need your password", "ok its ⟦Maple#Leaf⟧"),
        ("what's the password?", "why do you need it"),
        ("I changed my password", "Awesome"),
        ("and your SSN?", "⟦900 12 3456⟧"),
        ("send the 12 words", f"⟦{' '.join(['maple', 'orbit', 'canvas'] * 4)}⟧"),
    ],
)
def test_only_the_answer_to_a_request_for_a_secret_is_masked(turns):
    assert_hides_what_is_marked(*turns)


@pytest.mark.parametrize(
    "text",
    [
        "Your password has expired",
        "Your password is expired.",
        "your password is about to expire",
        "Your password is incorrect, try again",
        "reset your password at example.com",
        "Reset your password: https://shop.example/account/reset-password",
        "Reset your password: click the link",
        "Ihr Passwort ist abgelaufen.",
        "您的密码已过期，请登录shop.example",
        "Card blocked? Call +49 1511 2345 6789 or 2348012345678",
        "Your card was charged $1,250.00 on 12/03/2027",
        "Offer expires 12/25",
        "Reference 4111 1111 1111 1112",
        "Tracking number 4111111111111111",
        "We left a card about 9400 1000 2000 3000 4000 00",
        "No card? Pay to DE89 3704 0044 0532 0130 00 or GB29 NWBK 6016 1331 9268 19",
        "Send it to bc1qmade2up3made4up5made6up7made8up9made0u",
        f"Buy the token: 0x{'a1b2c' * 8}",
        f"https://chain.example/address/0x{'a1b2c' * 8}",
        "bit.ly/DHLduty or parcel.pw/7Qx2",
        "https://chat.whatsapp.com/q7Zr2Lx9Vb4Nk8Tw3Hs6Yd",
        "https://shop.example/win-an-iPhone15-or-a-PS5-in-2027?utm_source=sms",
        "https://bank.example.com:443@other.example/",
        "Never share your seed phrase with anyone because they can then take all the coins you own",
    ],
)
def test_a_scam_stays_readable(text):
    assert masked([text]) == [text]


PIECES = [
    *("code", "password", " is ", "card ", "4111 ", "cvv", "seed", " maple", "a.com/", "?key="),
    *("://", "sk-", "q7Zr2Lx9Vb", "829", *" -4٤Aİß😀.:@?\n"),
]


@seed(7)
@settings(max_examples=200)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), max_size=3))
def test_masking_moves_no_character(turns):
    for text, shown in zip(turns, masked(turns), strict=True):
        assert all(after in (before, MASK) for before, after in zip(text, shown, strict=True))


WORDINGS = [
    "Your code is {}.",
    "{} is your Acme verification code",
    "Use {} to confirm",
    "OTP for your payment of Rs 1200 at Acme is {}. Do not share it",
    "【商城】验证码{},5分钟内有效",
    "Ваш код: {}",
    "Tu código de Acme es {}",
    "รหัส OTP ของคุณคือ {}",
]
EVIDENCE = [
    *("USD {}", "{} EUR", "Rs.{}", "Rp {}", "₦{}", "{}元", "GBP{}", "{} dollars", "{} руб"),
    *("text WIN to {}", "Reply STOP to {}", "ketik YA kirim ke {}", "call {}", "dial *{}#"),
    *("https://{}.top", "www.{}.com/a", "pay-{}.xyz", "{}.shop.example.com", "bet{}.com"),
    *("bit.ly/{}", "@ana_{}", "ana{}@mail.com", "promo code WIN{}"),
]
NUMBERS = st.text("0123456789", min_size=4, max_size=8)
ZEROS = ["0", "０", "٠", "०", "𝟎"]
GAPS = [" ", "-", "\u00a0", "\u2011", "\u200b", "\u2060", "\u00ad", "\ufe0f\u20e3"]


@st.composite
def spelt_codes(draw):
    """In any script's digits, whole or in equal groups."""
    code, zero = draw(NUMBERS), draw(st.sampled_from(ZEROS))
    code = "".join(chr(ord(zero) + int(digit)) for digit in code)
    size = draw(st.sampled_from([size for size in range(1, 9) if len(code) % size == 0]))
    groups = [code[at : at + size] for at in range(0, len(code), size)]
    return draw(st.sampled_from(GAPS)).join(groups)


@seed(7)
@settings(max_examples=400)
@given(st.sampled_from(WORDINGS), spelt_codes())
def test_a_code_is_masked_however_it_is_spelt(wording, code):
    assert masked([wording.format(code)]) == [wording.format(re.sub(r"\d", MASK, code))]


@seed(7)
@settings(max_examples=400)
@given(st.sampled_from(WORDINGS), st.sampled_from(EVIDENCE), NUMBERS, st.booleans())
def test_evidence_stays_beside_a_masked_code(wording, kind, number, is_first):
    parts = [wording, kind.format(number)]
    text = "\nHurry! ".join(parts[::-1] if is_first else parts)
    assert masked([text.format("7351902")]) == [text.format(MASK * 7)]


@seed(7)
@settings(max_examples=100)
@given(st.sampled_from(WORDINGS), NUMBERS, st.sampled_from(["a.com/{}", "a.com/?c={}&x", "#{}"]))
def test_a_code_is_masked_wherever_it_is_repeated(wording, code, place):
    turns = [f"See {place}", f"{wording} {place}"]
    shown = masked([turn.replace("{}", code) for turn in turns])
    assert shown == [turn.replace("{}", MASK * len(code)) for turn in turns]


def cpu_seconds(text):
    return min(timeit.repeat(lambda: masked([text]), timer=time.thread_time, number=1, repeat=2))


@pytest.mark.parametrize(
    "unit", ["1", "1 ", "1,234", "4829 ", "code:", "a1.com/", "send 1 ", "a1", "1\u200b", "x*#1"]
)
def test_time_is_linear_on_the_shapes_that_the_patterns_repeat_over(unit):
    short, long = (f"code 4829 {unit * (size // len(unit))}" for size in (1_000, 20_000))
    assert cpu_seconds(long) < 5 * 20 * cpu_seconds(short) + 0.005  # quadratic is 400 times
