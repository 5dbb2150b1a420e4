"""Query strategies by name: which posts a person should be asked about first."""

from feedsift.errors import FeedsiftError
from feedsift.training.strategies import contrastive, core_set, entropy, least_confidence, random
from feedsift.training.strategies.interface import Strategy

STRATEGIES: dict[str, Strategy] = {
    "entropy": entropy.choose,
    "least-confidence": least_confidence.choose,
    "contrastive": contrastive.choose,
    "core-set": core_set.choose,
    "random": random.choose,
}


def strategy(name: str) -> Strategy:
    spelled = name.strip().lower().replace("_", "-").replace(" ", "-")
    if spelled not in STRATEGIES:
        raise FeedsiftError(f'no strategy "{name}"; choose among {", ".join(STRATEGIES)}')
    return STRATEGIES[spelled]
