"""Model-written posts that the starter was not trained on."""

from functools import cache

from feedsift.models.bundle import load_bundle

SCAMS = [
    "USPS: your parcel is held because the address is incomplete. Confirm it at usps-redo.top/a8",
    "Final notice: you have an unpaid toll of $6.99. Pay now to avoid a penalty https://ezpass-due.xin",
    "Your bank account has been suspended. Verify your identity immediately at secure-login9.com",
    "Congratulations, you have won a $1000 gift card! Claim your prize today: http://rwd-claim.xyz/7",
    "HMRC: you are eligible for a tax refund of £284. Submit your details at hmrc-rebate.info/uk",
]
HONEST = [
    "are we still on for dinner on friday? I can bring dessert",
    "hello",
    "Your verification code is 582913. Do not share it with anyone.",
    "Rs.840.00 debited from A/c XX2210 on 03-02-27 to VPA cafe@okaxis. Avl Bal Rs.9,112.40",
    "new essay on why city trees die young www.theatlantic.com/science/archi...",
    "Сегодня вечером идём в кино, а потом ужинать к родителям",
    "Αύριο θα πάμε στη θάλασσα με τα παιδιά",
    "พรุ่งนี้ไปกินข้าวเที่ยงด้วยกันไหม",
    "سنذهب غدا إلى السوق مع العائلة",
    "کل شام ہم سب دادی کے گھر جائیں گے",
    "best day ever 🎉👨‍👩‍👧‍👦❤️",
]
UNKNOWN_LANGUAGE = "ხვალ საღამოს ყველანი ბებიასთან მივდივართ სოფელში"  # Georgian


@cache
def starter():
    return load_bundle("starter", "cpu").fast


def scam_scores(texts, model=None, contexts=None):
    model = model or starter()
    return model.score(texts, contexts)[:, model.detectors.index("scam")]
