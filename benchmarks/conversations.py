"""How many conversations a model stops, scoring each turn after those before it.

A scam counts if a turn of the scammer's is stopped, an honest conversation if anybody's is. The
default file is model-written, and the starter has not trained on it.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from scipy.stats import binomtest

import feedsift
from feedsift.api.classifier import Classifier
from recipe.conversations import Conversation, by_scammer, posts_of, read_conversations

TEST_FILE = Path(__file__).with_name("conversations.test.jsonl")
_SEVERITY = ("pass", "review", "flag")


def outcomes(
    classifier: Classifier, conversation: Conversation, threaded: bool
) -> Iterator[tuple[str, str]]:
    """The rows of the table that a conversation counts in, each with an action."""
    posts = posts_of(conversation)
    verdicts = classifier.classify(posts if threaded else [post["text"] for post in posts])
    actions = []
    for post, verdict in zip(posts, verdicts, strict=True):
        if conversation["scam"] and not by_scammer(conversation, post):
            yield "victims' turns", verdict["action"]
        else:
            actions.append(verdict["action"])
    name, action = "scams" if conversation["scam"] else "honest", max(actions, key=_SEVERITY.index)
    yield name, action
    yield f"{name}, {'English' if conversation['language'] == 'en' else 'other languages'}", action


def tally(
    classifier: Classifier, conversations: Sequence[Conversation], threaded: bool
) -> dict[str, list[str]]:
    actions = defaultdict(list)
    for conversation in conversations:
        for name, action in outcomes(classifier, conversation, threaded):
            actions[name].append(action)
    return actions


def _share(count: int, total: int) -> str:
    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return f"{count / total:.1%} ({low:.1%} to {high:.1%})"


def show(title: str, actions: dict[str, list[str]]) -> None:
    print(f"\n{title:26}{'count':>6}{'flagged':>26}{'stopped':>26}")
    for name, own in sorted(actions.items()):
        total = len(own)
        flagged, stopped = own.count("flag"), total - own.count("pass")
        print(f"{name:26}{total:6}{_share(flagged, total):>26}{_share(stopped, total):>26}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path, nargs="?", default=TEST_FILE)
    parser.add_argument("--model", default="starter")
    given = parser.parse_args()
    classifier, conversations = feedsift.load(given.model), read_conversations(given.file)
    print("Targets: 85% of scams stopped; at most 3% of honest ones flagged, and 10% stopped")
    show("with earlier turns", tally(classifier, conversations, threaded=True))
    show("each turn alone", tally(classifier, conversations, threaded=False))


if __name__ == "__main__":
    main()
