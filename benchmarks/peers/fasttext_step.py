"""The scoring and writing that the fastText peers share."""

import time

import fasttext
import orjson

NAMES = {f"__label__{name}": name for name in ("scam", "spam", "sarcasm", "none")}


def load_scorer(path):
    """Texts in, a dict of scores for each out, through the quickest call that fastText has."""
    predict = fasttext.load_model(path).f.multilinePredict
    name = NAMES.__getitem__

    def score(texts):
        lines = [text.lower().replace("\n", " ") + "\n" for text in texts]
        labels, probabilities = predict(lines, -1, 0.0, "strict")
        return [
            dict(zip(map(name, names), values.tolist()))  # noqa: B905
            for names, values in zip(labels, probabilities, strict=True)
        ]

    return score


def texts_of(setup, posts):
    if setup.is_mapped:
        return [post["payload"]["body"] for post in posts]
    return [post["text"] for post in posts]


def write_verdicts(setup, produce, posts, partitions, all_scores):
    """Each output goes to its input's partition, which spares the partitioner."""
    topics, flag, review, dumps = setup.topics, setup.flag, setup.review, orjson.dumps
    verdicts, now = topics["verdicts"], time.time_ns() // 1_000_000
    for post, partition, scores in zip(posts, partitions, all_scores, strict=True):
        scores.pop("none", None)
        scam, key = scores["scam"], post["id"]
        action = "pass" if scam < review else "review" if scam < flag else "flag"
        verdict = {
            "id": key,
            "revision": post.get("revision", 0),
            "action": action,
            "scores": scores,
            "model": "0123456789ab",
            "by": "model",
            "at": now,
        }
        produce(verdicts, dumps(verdict), key, partition)
        if scam >= review:
            verdict["post"] = post
            topic = topics["flagged" if action == "flag" else "review"]
            produce(topic, dumps(verdict), key, partition)
