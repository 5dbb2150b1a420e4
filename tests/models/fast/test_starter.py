import numpy as np
import pytest

from feedsift.models.bundle import STARTER
from feedsift.settings.policy import DEFAULT_THRESHOLDS
from harness.disguises import DISGUISES, harmless
from tests.models.fast.posts import HONEST, SCAMS, scam_scores, starter

THRESHOLDS = DEFAULT_THRESHOLDS["scam"]


def test_flags_scams_and_passes_honest_posts_in_any_script():
    assert scam_scores(SCAMS).min() >= THRESHOLDS.flag
    assert scam_scores(HONEST).max() < THRESHOLDS.review


@pytest.mark.parametrize("name", DISGUISES)
def test_a_disguise_changes_no_flag(name):
    assert scam_scores([DISGUISES[name](text) for text in SCAMS]).min() >= THRESHOLDS.flag
    assert scam_scores([DISGUISES[name](text) for text in HONEST]).max() < THRESHOLDS.flag


def test_a_long_honest_post_passes_and_a_scam_inside_it_does_not():
    long = harmless(120_000, "long")
    alone, holding = scam_scores([f"{long} {long}", f"{long} {SCAMS[0]} {long}"])
    assert alone < THRESHOLDS.review
    assert holding >= THRESHOLDS.flag


def test_only_sarcasm_reads_the_context():
    alone, replying = starter().score(["oh great, thanks"] * 2, [None, SCAMS])
    differs = dict(zip(starter().detectors, np.not_equal(alone, replying), strict=True))
    assert differs == {"scam": False, "spam": False, "sarcasm": True}


def test_fits_in_8_megabytes():
    assert sum(path.stat().st_size for path in STARTER.rglob("*") if path.is_file()) <= 8e6


@pytest.mark.parametrize(
    ("scam", "honest"),
    [
        (
            "Ihr Paket wurde zurückgehalten. Zahlen Sie 1,99 € Zollgebühr: zoll-paket24.top/de",
            "Ihr Termin in der Praxis Dr. Berg ist morgen um 9:30 Uhr.",
        ),
        (
            "Seu CPF será bloqueado hoje. Regularize agora pelo Pix: regulariza-gov.site",
            "Sua recarga de R$ 20 foi efetuada. Saldo válido por 30 dias.",
        ),
        (
            "Ваша карта заблокирована. Срочно позвоните 8 900 555 01 77 и назовите код из СМС",
            "Ваш заказ доставлен в пункт выдачи, хранится до пятницы.",
        ),
        (
            "您的账户存在异常已被冻结，请立即登录 icbc-yz.cc 验证身份，否则将永久停用",
            "今晚七点老地方吃饭，别迟到啊",
        ),
        (
            "تم إيقاف بطاقتك البنكية، لتحديث بياناتك اضغط على الرابط فورا bank-update.top",
            "وصلت البيت الحمد لله، نتكلم بكرة إن شاء الله",
        ),
        (
            "Flat to let. I am abroad, so no viewing: wire the deposit and I will post the keys.",
            "Pine table and four chairs, £60, collection only. Call 07700 900412.",
        ),
    ],
)
def test_knows_other_languages_and_ads(scam, honest):
    assert scam_scores([scam])[0] >= THRESHOLDS.flag
    assert scam_scores([honest])[0] < THRESHOLDS.review
    assert not starter().unfamiliar([scam, honest]).any()


def test_says_which_texts_it_hardly_knows():
    texts = {
        "Holnap délután találkozunk a főtéren, utána megnézzük az új kiállítást": True,
        "ხვალ საღამოს ყავაზე შევხვდეთ ქალაქში": True,
        "Shall we meet tomorrow afternoon and see the new exhibition?": False,
        "": False,
    }
    assert starter().unfamiliar(list(texts)).tolist() == list(texts.values())
