"""What a few labels teach, and what they cost: the trainer's own refit and gate, offline.

Every base is trained without the set that is replayed on it. Labels and the random sample come
from `train` files. Scores are on `test` files, or with --tuning on rows cut from `train`.
"""

import json
import random
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from benchmarks import corpus
from benchmarks.campaigns import MISSED, TWINS, respelt, variants
from benchmarks.nudged import starter
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.fast import FastModel
from feedsift.models.labelled import validation_folds
from feedsift.registry.versions import Coverage
from feedsift.settings import Settings
from feedsift.text.campaigns import campaigns_of
from feedsift.training.anchors import choose_anchors
from feedsift.training.examples import Example
from feedsift.training.proposals import RefitInputs, propose
from feedsift.training.simulation import GOAL, Plan, Simulation
from feedsift.training.strategies import STRATEGIES
from recipe.build import build
from recipe.sources import training_rows

SETTINGS = Settings()
LINES = SETTINGS.policy.thresholds_for()["scam"]
REPLAYED = ("sms_philippines", "x_posts", "sms_english", "discord", "sms_thailand")
FEED = ("figlang_twitter", "isarcasm_english", "sarc_reddit")  # posts with no scams among them
SAME_LANGUAGE = {
    "sms_thailand": "supplement/thai",
    "sms_indonesia": "supplement/indonesian",
    "sms_philippines": "supplement/tagalog",
}
LABELS = (*range(0, 100, 10), *range(100, 300, 25), *range(300, 600, 50), *range(600, 4000, 200))


class Data:
    def __init__(self, folder: Path, tuning: bool) -> None:
        self._folder, self._tuning = folder, tuning
        self.posts = cache(self._posts)

    def _posts(self, name: str, scored: bool = False) -> list[dict]:
        split = "test" if scored and not self._tuning else "train"
        path = next(self._folder.rglob(f"{name}.{split}.jsonl"))
        posts = [json.loads(line) for line in path.read_bytes().splitlines()]
        if not self._tuning:
            return posts
        folds = validation_folds([post["text"] for post in posts], 4)
        return [post for post, fold in zip(posts, folds, strict=True) if (fold == 0) == scored]

    def texts(self, names: Sequence[str], scam: bool, scored: bool = False) -> list[str]:
        posts = (post for name in names for post in self.posts(name, scored))
        unknown = {"scam": False} if names == FEED else {}
        return [post["text"] for post in posts if (unknown | post["labels"]).get("scam") is scam]

    def base_without(self, name: str) -> FastModel:
        """The starter's recipe for `scam`. Kept between runs while the starter stays the same."""
        folder = corpus.cached(self._folder, f"without-{name}-{starter().version}")
        if not folder.exists():
            rows = [
                row._replace(post=row.post | {"labels": {"scam": row.post["labels"]["scam"]}})
                for row in training_rows(self._folder)
                if row.source not in (name, SAME_LANGUAGE.get(name))
                and "scam" in row.post["labels"]
            ]
            Bundle.of(build(rows)).save(folder)
        return load_bundle(folder).fast


@cache
def example(text: str) -> Example:
    return Example(text, campaign=campaigns_of([text])[0])


def learn(base: FastModel, answers: dict[str, bool], sample: Sequence[str]) -> FastModel:
    """One round of the trainer, gate included."""
    labels = [
        replace(example(text), labels={"scam": answer}, offset=offset)
        for offset, (text, answer) in enumerate(answers.items())
    ]
    anchors = choose_anchors(list(map(example, sample)))
    inputs = RefitInputs(base, base, Coverage(), labels, anchors, SETTINGS.policy, SETTINGS.trainer)
    return propose(inputs)[0].model


def share(model: FastModel, texts: Sequence[str], line: float | None = LINES.flag) -> float:
    return float((model.score(texts)[:, model.detectors.index("scam")] >= line).mean())


def some(texts: Sequence[str], count: int, seed: int) -> list[str]:
    return random.Random(seed).sample(texts, min(count, len(texts)))


def missed_campaigns(data: Data, seeds: int) -> None:
    print(
        "\nLater variants flagged after 5 labels; the campaign is 5 % of the sample (target 90 %)"
    )
    base, feed = starter().fast, data.texts(FEED, False)
    for number, template in enumerate(MISSED):
        later, after = variants(template, 200, seed=99), []
        for seed in range(seeds):
            sample = some(feed, 1900, seed) + variants(template, 100, seed + 50)
            answers = dict.fromkeys(variants(template, 5, seed), True)
            after.append(share(learn(base, answers, sample), later))
        print(f"  campaign {number + 1}: {share(base, later):.0%} -> {np.mean(after):.0%}")


def languages(data: Data) -> Iterator[tuple[str, FastModel, list[list[str]]]]:
    """Each with a base that lacks it, and its scams and honest posts to learn from and score on.

    The model knows a few warning words in many languages, and reads links in any. Indonesian
    spelt in Georgian letters, links too, stands for a language in which it knows nothing.
    """
    for name in ("sms_thailand", "sms_indonesia"):
        parts = [
            data.texts([name], scam, scored) for scored in (False, True) for scam in (True, False)
        ]
        yield name, data.base_without(name), parts
    unreadable = [list(map(respelt, part)) for part in parts]
    yield f"{name} in Georgian letters", data.base_without(name), unreadable


def new_languages(data: Data, seeds: int) -> None:
    print("\nScams in a new language, flagged or sent to review after 20 labels (target 80 %)")
    feed = data.texts(FEED, False)
    for name, base, (scams, others, unseen, honest) in languages(data):
        before = share(base, unseen, LINES.review), share(base, honest)
        print("  {}: {:.0%} before, with {:.1%} of its honest posts flagged".format(name, *before))
        for what, own in (("none of it", []), ("its scams", scams), ("all of it", scams + others)):
            after = []
            for seed in range(seeds):
                answers = dict.fromkeys(some(scams, 20, seed), True)
                model = learn(base, answers, some(feed, 2000, seed) + own)
                after.append([share(model, unseen, LINES.review), share(model, honest)])
            print("    {} in the sample: {:.0%}, with {:.1%}".format(what, *np.mean(after, axis=0)))


def false_flags(data: Data, seeds: int) -> None:
    print('\nFalse flags after 50 labels that all say "scam", in points (target at most +0.2)')
    feed, unseen_feed = data.texts(FEED, False), data.texts(FEED, False, True)
    for name in ("sms_english", "x_posts", "sms_philippines"):
        base, scams = data.base_without(name), data.texts([name], True)
        unseen, honest = data.texts([name], True, True), data.texts([name], False, True)
        for size in (0, 300, 4000):
            rises = []
            for seed in range(seeds):
                own = some(data.texts([name], False), size // 2, seed)
                answers = dict.fromkeys(some(scams, 50, seed), True)
                model = learn(base, answers, some(feed, size // 2, seed) + own)
                scored = (unseen_feed, honest, unseen)
                rises.append([share(model, texts) - share(base, texts) for texts in scored])
            on_feed, on_own, recall = 100 * np.mean(rises, axis=0)
            print(
                f"  {name}, sample of {size:,}: a social feed {on_feed:+.2f}, the set's honest "
                f"posts {on_own:+.2f} (its scams {recall:+.0f})"
            )


def twins(data: Data, seeds: int) -> None:
    print("\nA notice and its phish, one label each: variants that come out right (target both)")
    base, feed = starter().fast, some(data.texts(FEED, False), 2000, 0)
    for template, real, fake in TWINS:
        notices, phish = variants(template, 200, 1, real), variants(template, 200, 1, fake)
        sample = feed + notices[100:] + phish[150:]
        right = []
        for seed in range(seeds):
            both = learn(base, {notices[seed]: False, phish[seed]: True}, sample)
            alone = learn(base, {phish[seed]: True}, sample)
            passed = 1 - share(both, notices, LINES.review)
            right.append([passed, share(both, phish), share(alone, notices), share(alone, phish)])
        passed, caught, mistaken, caught_alone = np.mean(right, axis=0)
        print(
            f"  {fake}: notices passed {passed:.0%}, phish flagged {caught:.0%}\n"
            f"    with only the phish labelled: phish flagged {caught_alone:.0%}, notices "
            f"{share(base, notices):.0%} -> {mistaken:.0%}"
        )


def strategies(data: Data, seeds: int, names: Sequence[str], sets: Sequence[str]) -> None:
    print(f"\nLabels to reach {GOAL:.0%} of full-data F1 (target: at most half of random's)")
    for name in sets:
        base, posts, scored = data.base_without(name), data.posts(name), data.posts(name, True)
        simulation = Simulation(base, posts, scored, Plan(), SETTINGS)
        full = simulation.with_all_labels()
        counts = [count for count in LABELS if count <= 0.9 * simulation.sizes[0]]
        needed = []
        for strategy in names:
            runs = [simulation.replay(strategy, counts, seed) for seed in range(seeds)]
            curve = zip(counts, map(np.mean, zip(*runs, strict=True)), strict=True)
            reached = next((count for count, f1 in curve if f1 >= GOAL * full), f">{counts[-1]}")
            needed.append(f"{strategy} {reached}")
        start = next(simulation.replay("random", [0], 0))
        print(f"  {name} (F1 {start:.3f} -> {full:.3f}): {', '.join(needed)}", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (missed_campaigns, new_languages, false_flags, twins)}
    parser = corpus.arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[*parts, "strategies"])
    parser.add_argument("--all", action="store_true", help="every strategy, on five sets")
    parser.add_argument("--tuning", action="store_true", help="leave the test files alone")
    options = parser.parse_args()
    data = Data(options.data, options.tuning)
    for name, part in parts.items():
        if not options.only or name in options.only:
            part(data, options.seeds)
    if not options.only or "strategies" in options.only:
        names = list(STRATEGIES) if options.all else [SETTINGS.trainer.strategy, "random"]
        strategies(data, options.seeds, names, REPLAYED if options.all else REPLAYED[:2])


if __name__ == "__main__":
    main()
