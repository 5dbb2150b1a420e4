"""Whether honest words in a card or an alt text hide a scam beside them, with the starter model.

Test posts of up to 300 characters get honest test posts as their neighbours.
"""

import random

import feedsift
from benchmarks import corpus
from feedsift.connectors.shown import with_parts

COUNT = 1000
LAYOUTS = {"alone": "P", "before one": "PH", "after one": "HP", "between two": "HPH"}
JOINS = {"as lines": "\n".join, "as parts": lambda texts: with_parts(texts[0], texts[1:])}


def main() -> None:
    posts = corpus.labelled(corpus.arguments(__doc__).parse_args().data, "test")
    short = [post for post in posts if len(post["text"]) <= 300]
    scams, honest = (
        [post["text"] for post in short if post["labels"].get("scam") is label]
        for label in (True, False)
    )
    sift, draw = feedsift.load(), random.Random(0)
    for kind, pool in (("scams", scams), ("honest posts", honest)):
        chosen = draw.sample(pool, COUNT)
        for name, layout in LAYOUTS.items():
            rows = [
                [text if at == "P" else draw.choice(honest) for at in layout] for text in chosen
            ]
            for how, join in JOINS.items():
                flagged = sum(one["action"] == "flag" for one in sift.classify(map(join, rows)))
                print(f"{kind:13}{name:12}{how}: {flagged / COUNT:6.1%} flagged")


if __name__ == "__main__":
    main()
