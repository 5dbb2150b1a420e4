"""A real bundle whose scores are set by the test: a text's first word is its scam score."""

import json
from dataclasses import replace

import numpy as np

from feedsift.models.bundle import load_bundle
from feedsift.pipeline.decode import decode
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from feedsift.text.keys import contact_keys

THRESHOLDS = {"scam": {"flag": 0.8, "review": 0.4}}


class Dictated:
    detectors = ("scam", "sarcasm")

    def score(self, texts, contexts=None):
        if any("poison" in text for text in texts):
            raise IndexError("poison")
        words = [text.split()[0] for text in texts]
        return np.array([[word if word[0] in "01n" else 0, 0.5] for word in words], np.float32)

    def read(self, texts, contexts=None):
        return self.score(texts, contexts), contact_keys(texts)

    def unfamiliar(self, texts):
        return np.zeros(len(texts), bool)

    def spans(self, texts, detectors, contexts):
        return [[] for _ in texts]


def pipeline(**policy):
    bundle = replace(load_bundle("starter"), fast=Dictated())
    return Pipeline(bundle, Policy(**{"thresholds": THRESHOLDS} | policy))


def records(*posts):
    return [json.dumps({"text": p} if isinstance(p, str) else p).encode() for p in posts]


def judge(*posts, **policy):
    verdicts = pipeline(**policy).run(decode(records(*posts), str))
    return [json.loads(line) for line in verdicts.encode(reasons=True)]
