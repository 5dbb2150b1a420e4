"""What the fast model costs for a post, beside fastText's batch predict on the same texts."""

import random
import time
from collections.abc import Callable, Sequence

from benchmarks import corpus
from feedsift.models.bundle import load_bundle
from recipe.sources import read_sets

BATCH = 2000


def microseconds(work: Callable[[Sequence[str]], object], texts: Sequence[str]) -> float:
    """CPU time for a post, in the best of five passes."""
    passes = []
    for _ in range(5):
        started = time.process_time()
        for start in range(0, len(texts), BATCH):
            work(texts[start : start + BATCH])
        passes.append(time.process_time() - started)
    return min(passes) / len(texts) * 1e6


def main() -> None:
    import fasttext

    data = corpus.arguments(__doc__).parse_args().data
    model, peer = load_bundle().fast, fasttext.load_model(str(corpus.fasttext_model(data)))
    mixed = corpus.texts(data)
    random.Random(0).shuffle(mixed)
    kinds = {"all, mixed": mixed}
    kinds["20 posts joined"] = [" ".join(mixed[at : at + 20]) for at in range(0, len(mixed), 20)]
    for name, posts in read_sets(data, "test").items():
        kinds[name] = [post["text"] for post in posts]
    print("CPU µs for a post. Targets: fastText / score at least 5; explain at most 6")
    print(f"{'':20}{'bytes':>7}{'score':>8}{'fastText':>10}{'ratio':>7}{'explain':>9}")
    for name, texts in kinds.items():
        size = sum(len(text.encode()) for text in texts) / len(texts)
        ours = microseconds(model.score, texts)
        theirs = microseconds(lambda part: peer.predict(part, k=-1), [t.lower() for t in texts])
        reasons = microseconds(lambda part: list(model.spans(part, [0] * len(part))), texts)
        print(f"{name:20}{size:7.0f}{ours:8.2f}{theirs:10.2f}{theirs / ours:7.1f}{reasons:9.1f}")
    alone = microseconds(lambda part: [model.score([text]) for text in part], mixed[:BATCH])
    print(f"A call with one post: {alone:.0f} µs")


if __name__ == "__main__":
    main()
