"""What labels teach, and what mistakes cost: the trainer's own refit and gate, offline.

Answers and the random sample come from `train` files, and the base has not seen them. Scores are on
`test` files, or with --tuning on rows cut from `train`. All figures are in per cent.
"""

from collections.abc import Callable, Sequence
from itertools import compress

import numpy as np

from benchmarks import corpus
from benchmarks.replays import (
    LINES,
    NEW_SOURCES,
    SETTINGS,
    Answers,
    Data,
    Learner,
    example,
    figures,
    scores,
    some,
    with_mistakes,
)
from feedsift.models import fast
from feedsift.models.fast import refit
from feedsift.models.interface import Training
from feedsift.training import correction
from feedsift.training import rewordings as reworded_campaigns
from feedsift.training.ranking import in_order
from feedsift.training.simulation import GOAL, Plan, Simulation
from feedsift.training.strategies import STRATEGIES
from harness.campaigns import MISSED, respelt, reworded
from harness.nudged import starter

LABELS = (*range(0, 100, 10), *range(100, 300, 25), *range(300, 600, 50), *range(600, 4000, 200))
WITHOUT = {  # for each constant, the value at which it does nothing
    "FAMILIAR_UP": (refit, np.inf),
    "FAMILIAR_DOWN": (refit, refit.FAMILIAR_UP),
    "MOST_SHARED": (refit, 1),
    "MARGIN": (refit, 0),
    "ANCHOR": (refit, 0),
    "OLD": (refit, 1),
    "CONFIRMATIONS": (correction, 0),
    "ALIKE": (reworded_campaigns, np.inf),
}


def heading(title: str) -> None:
    print(
        f"\n{title}\n{'':44}{'F1':>6}{'scams flagged':>15}{'stopped':>9}{'honest':>8}{'stopped':>9}"
    )


def show(name: str, seeds: int, run: Callable[[int], np.ndarray]) -> None:
    found = np.mean([run(seed) for seed in range(seeds)], axis=0)
    print("  {:42}{:6.1f}{:15.1f}{:9.1f}{:8.2f}{:9.1f}".format(name, *found), flush=True)


def texts_of(answers: Answers) -> list[str]:
    return [text for text, _ in answers]


def sample_of(data: Data, own: Answers, size: int, seed: int) -> list[str]:
    return some(data.feed, size // 2, seed) + some(texts_of(own), size // 2, seed)


def mistakes(data: Data, seeds: int) -> None:
    heading("10,000 answers on all sources; targets: F1 within 1 and flags within 3; F1 within 2")
    replayed, scored = data.replayed(*data.sources), data.scored(*data.sources)
    known = data.scored(*(name for name in data.sources if name not in NEW_SOURCES))
    show("before", 1, lambda _: figures(data.base, scored))
    show("  on the sources that the base knows", 1, lambda _: figures(data.base, known))
    for share in (0, 0.04, 0.1):
        models = []
        for seed in range(seeds):
            learner = Learner(data.base, sample_of(data, replayed, 4000, seed + 10))
            answers = with_mistakes(some(replayed, 10_000, seed), share, seed)
            for start in range(0, len(answers), 2500):
                learner.learn(answers[start : start + 2500], from_pool=True)
            models.append(learner.live)
        show(f"{share:.0%} wrong", seeds, lambda at, own=models: figures(own[at], scored))
        show("  on those", seeds, lambda at, own=models: figures(own[at], known))


def overturns(data: Data, seeds: int) -> None:
    heading("Only false flags are answered, on the sources that the base knows")
    known = [name for name in data.sources if name not in NEW_SOURCES]
    replayed, scored = data.replayed(*known), data.scored(*known)
    honest = [answer for answer in replayed if not answer[1]]
    wrong = list(compress(honest, scores(data.base, texts_of(honest)) >= LINES.flag))
    show("before", 1, lambda _: figures(data.base, scored))
    for count in (12, 50):

        def run(seed: int, count: int = count) -> np.ndarray:
            learner = Learner(data.base, sample_of(data, replayed, 2000, seed))
            return figures(learner.learn(some(wrong, count, seed)), scored)

        show(f"after {count}", seeds, run)


def from_the_pool(data: Data, name: str, seed: int) -> np.ndarray:
    """Ten at a time, in the pool's order, of the posts that the live model sends to review."""
    waiting = dict(some(data.replayed(name), 3000, seed))
    learner = Learner(data.base, sample_of(data, list(waiting.items()), 4000, seed))
    for turn in range(10):
        posts = list(waiting)
        found = scores(learner.live, posts)
        unsure = [
            example(posts[at])
            for at in np.flatnonzero(found >= LINES.review)
            if found[at] < LINES.flag
        ]
        order = in_order(unsure, learner.live, learner.labels, SETTINGS.policy, SETTINGS)
        asked = [unsure[row].text for row in order[:9]]
        asked += some([text for text in posts if text not in asked], 10 - len(asked), turn)
        answers = [(text, waiting.pop(text)) for text in asked]
        learner.learn(with_mistakes(answers, 0.04, 100 * seed + turn), from_pool=True)
    return figures(learner.live, data.scored(name))


def new_sources(data: Data, seeds: int) -> None:
    heading("100 answers from the pool, 4 % wrong; targets: 90 stopped, 1 of the honest flagged")
    for name in NEW_SOURCES:
        show(f"{name}, before", 1, lambda _, name=name: figures(data.base, data.scored(name)))
        show("  after", seeds, lambda seed, name=name: from_the_pool(data, name, seed))


def only_scams(data: Data, seeds: int, name: str, count: int, spell: Callable = str) -> None:
    own, scored = (
        [(spell(text), answer) for text, answer in answers]
        for answers in (data.replayed(name), data.scored(name))
    )
    scams = [answer for answer in own if answer[1]]
    show(
        f"{name}{'' if spell is str else ' in Georgian letters'}",
        1,
        lambda _: figures(data.base, scored),
    )
    for size in (0, 4000):

        def run(seed: int, size: int = size) -> np.ndarray:
            learner = Learner(data.base, sample_of(data, own, size, seed))
            return figures(learner.learn(some(scams, count, seed)), scored)

        show(f"  after, with {size:,} posts sampled", seeds, run)


def new_languages(data: Data, seeds: int) -> None:
    heading('20 answers that all say "scam"; target: 80 stopped')
    for name, spell in (("sms_thailand", str), ("sms_indonesia", str), ("sms_indonesia", respelt)):
        only_scams(data, seeds, name, 20, spell)


def false_flags(data: Data, seeds: int) -> None:
    heading('50 answers that all say "scam"; target: at most 0.5 more of the honest flagged')
    for name in NEW_SOURCES[:3]:
        only_scams(data, seeds, name, 50)


def rewordings(data: Data, seeds: int) -> None:
    heading("Five answers on a campaign that rewords itself; target: 90 of later posts flagged")
    base, honest = starter().fast, [(text, False) for text in some(data.feed, 2000, 99)]
    for number, template in enumerate(MISSED, 1):
        scored = [(text, True) for text in reworded(template, 200, 99)] + honest

        def run(seed: int, template: str = template, scored: Answers = scored) -> np.ndarray:
            learner = Learner(
                base, some(data.feed, 1900, seed) + reworded(template, 100, seed + 50)
            )
            return figures(
                learner.learn([(one, True) for one in reworded(template, 5, seed)]), scored
            )

        show(f"campaign {number}, before", 1, lambda _, scored=scored: figures(base, scored))
        show("  after", seeds, run)


def train_from(data: Data, seeds: int) -> None:
    heading("`train --from` on 3,000 labels of all sources")
    replayed, scored = data.replayed(*data.sources), data.scored(*data.sources)
    show("before", 1, lambda _: figures(data.base, scored))
    for share in (0, 0.04, 0.1):

        def run(seed: int, share: float = share) -> np.ndarray:
            answers = with_mistakes(some(replayed, 3000, seed), share, seed)
            posts = [{"text": text, "labels": {"scam": answer}} for text, answer in answers]
            return figures(fast.train(posts, Training(start=data.base)), scored)

        show(f"{share:.0%} wrong", seeds, run)


def strategies(data: Data, seeds: int, names: Sequence[str] = tuple(STRATEGIES)) -> None:
    print(f"\nLabels to reach {GOAL:.0%} of full-data F1 (target: at most half of random's)")
    for name in NEW_SOURCES[:3]:
        posts, scored = (
            [{"text": text, "labels": {"scam": answer}} for text, answer in answers]
            for answers in (data.replayed(name), data.scored(name))
        )
        simulation = Simulation(data.base, posts, scored, Plan(), SETTINGS)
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


PARTS = (
    mistakes,
    overturns,
    new_sources,
    new_languages,
    false_flags,
    rewordings,
    train_from,
    strategies,
)


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in PARTS])
    parser.add_argument("--without", choices=WITHOUT, help="a constant of the refit to turn off")
    parser.add_argument("--tuning", action="store_true", help="leave the test files alone")
    options = parser.parse_args()
    if options.without:
        module, value = WITHOUT[options.without]
        setattr(module, options.without, value)
    data = Data(options.data, options.tuning)
    for part in PARTS:
        if not options.only or part.__name__ in options.only:
            part(data, options.seeds)


if __name__ == "__main__":
    main()
