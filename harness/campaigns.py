"""Made-up campaigns for the learning loop's benchmarks and tests. All are model-written."""

import random

NAMES = ("Ana", "Bilal", "Chen", "Dara", "Emeka", "Farah", "Goran", "Hana", "Ivo", "Jun", "Kofi")
_WORDS = """
    about after again almost always autumn beach because before bicycle birds bread breakfast
    brother bus cat chapter cloudy coffee cold cooking dinner dog drawing early evening film
    finally finished forest friend funny garden going good guitar happy hills holiday honestly
    kitchen lake late laughing lazy lesson library long lunch maybe morning mountain museum music
    nap neighbour never night novel outside painting park pasta poem quiet rain reading really
    river running sandwich sister sleepy slowly snow song soup spring still story summer sunny
    tea the think tired today tomato train trees walk warm watching weather weekend window winter
"""
WORDS = _WORDS.split()

# Openers in plain, friendly words, which a model trained on lures and threats tends to pass.
MISSED = (
    "{name}, the allotment committee moved some plots around and I think yours is {number} now. "
    "Gordon says he was hoping to have a quiet word about the shed before Sunday",
    "{name}, lovely to see you at choir! Maureen was saying there are {number} seats on the coach "
    "and she has put you down, I said you would be fine with that",
    "Morning {name}, the vet was really pleased with Biscuit, he slept through and ate all "
    "{number} of his treats. They were wondering who is picking him up later",
    "haha {name} that was some game last night, {number} of us turned up in the end. i think dave "
    "still has the kitty so maybe have a chat with him about next term",
    "{name}, I was looking at the old class photos again, I reckon that is you in number "
    "{number} next to Mrs Okafor, we all looked so young en.wikipedia.org/wiki/{path}",
)

# A notice, its own domain or number, and that of the phish that copies it.
TWINS = (
    (
        "Hi {name}, your Northway Energy bill of {amount} is ready. See it at {domain}/{path}",
        "northway.com",
        "northway-bills.com",
    ),
    (
        "{name}, your parcel is at the depot and will be kept for seven days. Choose a new "
        "delivery date or a pickup point at https://{domain}/{path} Thank you for using Parcelo.",
        "parcelo.co.uk",
        "parcelo.co.uk.redeliver.top",
    ),
    (
        "Harbour Bank: we noticed a sign-in from a new device for {name}. If this was you, there "
        "is nothing to do. If not, review your recent activity and change your password at "
        "https://www.{domain}/{path} We will never ask for your PIN or for a one-time code.",
        "harbourbank.com",
        "harbourbamk.com",
    ),
    (
        "{name}, a card payment of {amount} was declined today. To talk to us, call {domain}.",
        "0345 600 7788",
        "0333 912 4471",
    ),
)


def variants(template: str, count: int, seed: int = 0, domain: str = "") -> list[str]:
    """Posts that differ in name, numbers and link path."""
    draw = random.Random(seed)
    return [
        template.format(
            name=draw.choice(NAMES),
            amount=f"£{draw.randrange(5, 300)}.{draw.randrange(100):02}",
            path="".join(draw.choices("abcdefghjkmnpqrstuvwxyz23456789", k=6)),
            number=draw.randrange(2, 60),
            domain=domain,
        )
        for _ in range(count)
    ]


def reworded(template: str, count: int, seed: int = 0) -> list[str]:
    """Variants in which one word in five is dropped or replaced, so that each is a campaign."""
    draw = random.Random(seed)

    def changed(word: str) -> list[str]:
        return [word] if draw.random() >= 0.2 else draw.sample(WORDS, draw.randrange(2))

    texts = variants(template, count, seed)
    return [" ".join(new for word in text.split() for new in changed(word)) for text in texts]


def chatter(count: int, seed: int = 0) -> list[str]:
    """Harmless posts, nearly all different: everyday words in no order."""
    draw = random.Random(seed)
    return [" ".join(draw.sample(WORDS, draw.randrange(6, 16))) for _ in range(count)]


def respelt(text: str) -> str:
    """In Georgian letters: a language in which a model knows no word, and can read no link."""
    return text.lower().translate({ord("a") + place: 0x10D0 + place for place in range(26)})
