"""Train and score the runs behind docs/results.md.

    python -m benchmarks.methods --data DIR [PATTERN...]

A pattern such as 'headlines/*' picks runs by name; '*' is all of them, which takes about 90 minutes
on one core. Trained models are kept, so a second call only scores them.
"""

import json
import random
import time
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path

import numpy as np
import torch
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from benchmarks import corpus
from feedsift.models.architectures import architecture
from feedsift.models.bundle import MANIFEST, Bundle, load_bundle
from feedsift.models.deep.card import CARD
from feedsift.models.interface import Model, Training
from feedsift.models.self_training import train_with_unlabelled

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
NETWORKS = ("lstm", "bilstm", "attention", "cnn", "lstm-cnn", "capsule", "conv-bilstm")
FIGLANG = ("figlang_twitter", "figlang_reddit")


@dataclass(frozen=True)
class Run:
    architecture: str
    trained_on: str  # a pattern of set names
    options: dict[str, str] = field(default_factory=dict)
    detector: str = "sarcasm"
    scored_on: tuple[str, ...] = ()  # by default what it was trained on
    epochs: int | None = None
    labelled: int | None = None  # keep the labels of only so many posts
    self_training: bool = False
    target: str = ""


def headline_runs() -> dict[str, Run]:
    everywhere = ("headlines", *FIGLANG)
    runs = {
        name: Run(name, "headlines", scored_on=everywhere, target="accuracy 0.80 on headlines")
        for name in NETWORKS
    }
    runs["fast"] = Run("fast", "headlines", scored_on=everywhere)
    options = {"encoder": MINILM, "learning_rate": "1e-4"}
    runs["transformer"] = Run("transformer", "headlines", options, scored_on=everywhere, epochs=2)
    return {f"headlines/{name}": run for name, run in runs.items()}


def method_a_runs(
    short: str, name: str, detector: str, target: str, glove: Path | None
) -> dict[str, Run]:
    runs = {"attention": Run("attention", name, detector=detector, target=target)}
    for other in ("fast", "lstm", "bilstm"):
        runs[other] = Run(other, name, detector=detector)
    runs["bilstm-expansion"] = Run("bilstm", name, {"expansion": "on"}, detector)
    for part in ("expansion", "segmentation", "temporal", "attention", "vectors"):
        runs[f"without-{part}"] = Run("attention", name, {part: "off"}, detector)
    if glove:
        runs["glove"] = Run("attention", name, {"vectors": str(glove)}, detector)
    runs["few-labels"] = Run("bilstm", name, detector=detector, labelled=800)
    runs["self-training"] = Run("bilstm", name, detector=detector, labelled=800, self_training=True)
    return {f"{short}/{key}": run for key, run in runs.items()}


def method_b_runs() -> dict[str, Run]:
    alone = {"context": "off"}
    runs = {
        name: Run(name, "sarc_reddit", alone) for name in ("capsule", "lstm", "cnn", "lstm-cnn")
    }
    runs["fast"] = Run("fast", "sarc_reddit")
    for part in ("stop_words", "lemmatise", "stem", "vectors", "tfidf", "pca", "lda"):
        runs[f"without-{part}"] = Run("capsule", "sarc_reddit", alone | {part: "off"})
    runs["without-routing"] = Run("capsule", "sarc_reddit", alone | {"routing": "1"})
    return {f"sarc/{name}": run for name, run in runs.items()}


def context_runs() -> dict[str, Run]:
    runs = {"figlang/fast": Run("fast", "figlang_*", scored_on=FIGLANG)}
    for name in ("conv-bilstm", "cnn"):
        for context in ("on", "off"):
            run = Run(name, "figlang_*", {"context": context}, scored_on=FIGLANG)
            runs[f"figlang/{name}-context-{context}"] = run
    roberta = {"encoder": "FacebookAI/roberta-base", "learning_rate": "4e-5", "frozen_layers": "3"}
    roberta |= {"window": "80", "context_length": "32"}
    for context, target in (("on", "macro F1 0.75 on Twitter, 0.68 on Reddit"), ("off", "")):
        options = roberta | {"context": context}
        run = Run("transformer", "figlang_*", options, scored_on=FIGLANG, epochs=2, target=target)
        runs[f"figlang/transformer-context-{context}"] = run
    return runs


def all_runs(glove: Path | None = None) -> dict[str, Run]:
    scam = {"encoder": MULTILINGUAL_MINILM, "learning_rate": "1e-4", "frozen_layers": "2"}
    return {
        **headline_runs(),
        **method_a_runs("urdu", "urdu_tweets", "sarcasm", "accuracy 0.75", None),
        **method_a_runs("sms", "sms_english", "spam", "accuracy 0.96", glove),
        **method_b_runs(),
        **context_runs(),
        "scam/transformer": Run("transformer", "scam/*", scam, "scam", epochs=2),
    }


def read(data: Path, pattern: str, split: str) -> list[dict]:
    paths = sorted(data.rglob(f"{pattern}.{split}.jsonl"))
    if not paths:
        raise SystemExit(f"{data}: no {pattern}.{split}.jsonl")
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def train(run: Run, data: Path) -> Model:
    posts, unlabelled = read(data, run.trained_on, "train"), []
    if run.labelled:
        random.Random(0).shuffle(posts)
        posts, unlabelled = posts[: run.labelled], posts[run.labelled :]
    unlabelled = [{"text": post["text"]} for post in unlabelled]
    training = Training(epochs=run.epochs, options=run.options, unlabelled=unlabelled)
    rounds = int(run.self_training)
    return train_with_unlabelled(architecture(run.architecture), posts, training, rounds)


def kept(name: str, run: Run, data: Path, models: Path | None = None) -> Path:
    """The folder of a deep run's model, in a bundle beside the starter; trained if need be."""
    folder = (models or corpus.cached(data, "methods")) / name.replace("/", "-")
    if not (folder / MANIFEST).exists():
        Bundle.of(load_bundle().fast, train(run, data)).save(folder)
    return folder


def deep_part(folder: Path) -> Model:
    card = json.loads((folder / "deep" / CARD).read_bytes())
    files = {path.name: path.read_bytes() for path in (folder / "deep").iterdir()}
    return architecture(card["architecture"]).load(files, "cpu")


def measure(model: Model, detector: str, posts: list[dict]) -> str:
    posts = [post for post in posts if detector in post["labels"]]
    texts, contexts = [post["text"] for post in posts], [post.get("context") for post in posts]
    model.score(texts[:8], contexts[:8])
    started = time.process_time()
    scores = model.score(texts, contexts)[:, model.detectors.index(detector)]
    speed = len(posts) / (time.process_time() - started)
    truth = [post["labels"][detector] for post in posts]
    accuracy = accuracy_score(truth, scores >= 0.5)
    margin = 1.96 * np.sqrt(accuracy * (1 - accuracy) / len(posts))
    macro = f1_score(truth, scores >= 0.5, average="macro")
    return (
        f"accuracy {accuracy:.3f} ± {margin:.3f}  macro F1 {macro:.3f}  "
        f"ROC AUC {roc_auc_score(truth, scores):.3f}  {speed:,.0f} posts a CPU second"
    )


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("patterns", nargs="*", default=["sms/attention", "headlines/cnn"])
    parser.add_argument("--models", type=Path, help="where trained models are kept")
    parser.add_argument("--glove", type=Path, help="a GloVe file, for the run that loads one")
    given = parser.parse_args()
    torch.set_num_threads(1)
    runs = all_runs(given.glove)
    names = [name for pattern in given.patterns for name in runs if fnmatch(name, pattern)]
    for name in dict.fromkeys(names):
        run, started = runs[name], time.process_time()
        if run.architecture == "fast":
            model = train(run, given.data)
        else:
            model = deep_part(kept(name, run, given.data, given.models))
        notes = [f"ready in {time.process_time() - started:.0f} CPU s"]
        if run.architecture != "fast":
            notes += [f"{what} cover {share:.0%}" for what, share in model.card.coverage.items()]
        print(f"{name} ({', '.join(notes)})", run.target and f"target: {run.target}")
        for scored_on in run.scored_on or [run.trained_on]:
            figures = measure(model, run.detector, read(given.data, scored_on, "test"))
            print(f"  {scored_on:16} {figures}", flush=True)


if __name__ == "__main__":
    main()
