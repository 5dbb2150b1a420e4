"""A fine-tuned transformer, served on a CPU by feedsift and by `transformers.pipeline`.

    python -m benchmarks.deep_serving --data DIR [--model BUNDLE]

Without `--model` it first fine-tunes MiniLM-L6 on the headlines, once. It needs no Faust, Redis or
gensim. Tokenising is timed on both sides, and the peer gets its best batch size.
"""

import os
import random
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
import transformers
from sklearn.metrics import f1_score
from tokenizers import Tokenizer
from transformers.modeling_outputs import SequenceClassifierOutput

from benchmarks import corpus, methods
from feedsift.models.deep.model import DeepModel
from feedsift.models.deep.network import masked_mean
from feedsift.models.deep.transformer.reader import TOKENIZER
from feedsift.models.deep.weights import read_weights
from feedsift.models.devices import has_bfloat16

Scorer = Callable[[list[str]], np.ndarray]

PEER_BATCHES = (4, 16, 64)


class SameModel(transformers.PreTrainedModel):
    """The saved weights and calibration, as a model that a pipeline takes."""

    _supports_sdpa = True

    def __init__(self, model: DeepModel) -> None:
        super().__init__(model.reader.config)
        self.encoder = transformers.AutoModel.from_config(self.config, dtype=torch.float32)
        self.encoder.pooler = None
        self.head = torch.nn.Linear(self.config.hidden_size, len(model.detectors))
        self.load_state_dict(read_weights(model.files()))
        self.slope, self.intercept = model.card.slopes[0], model.card.intercepts[0]
        self.config.num_labels = 1

    def forward(self, input_ids, attention_mask, **_) -> SequenceClassifierOutput:
        states = self.encoder(input_ids, attention_mask=attention_mask).last_hidden_state
        logits = self.head(masked_mean(states, attention_mask).to(states.dtype))[:, :1]
        return SequenceClassifierOutput(logits=logits.float() * self.slope + self.intercept)


def peer(model: DeepModel, dtype: torch.dtype) -> transformers.Pipeline:
    backend = Tokenizer.from_buffer(model.files()[TOKENIZER])
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, pad_token=backend.id_to_token(model.reader.frame.padding)
    )
    return transformers.pipeline(
        "text-classification",
        model=SameModel(model).to(dtype).eval(),
        tokenizer=tokenizer,
        device=model.device,
        truncation=True,
        max_length=model.options.window + 2,
    )


def batched(pipeline: transformers.Pipeline, size: int, by_length: bool) -> Scorer:
    def score(texts: list[str]) -> np.ndarray:
        order = np.argsort([len(text) * by_length for text in texts], kind="stable")
        answers = pipeline([texts[row] for row in order], batch_size=size)
        return np.array([answer["score"] for answer in answers])[np.argsort(order)]

    return score


def timed(score: Scorer, texts: list[str]) -> tuple[float, np.ndarray]:
    score(texts[: len(texts) // 20])
    started = time.process_time()
    scores = score(texts)
    return len(texts) / (time.process_time() - started), scores


def at_best_batch_size(
    pipeline: transformers.Pipeline, by_length: bool, texts: list[str]
) -> tuple[int, Scorer]:
    scorers = {size: batched(pipeline, size, by_length) for size in PEER_BATCHES}
    trial = texts[: len(texts) // 5]
    size = max(scorers, key=lambda size: timed(scorers[size], trial)[0])
    return size, scorers[size]


def compare(model: DeepModel, posts: list[dict]) -> None:
    texts = [post["text"] for post in posts]
    truth = [post["labels"][model.detectors[0]] for post in posts]
    speed, scores = timed(lambda texts: model.score(texts)[:, 0], texts)
    f1 = f1_score(truth, scores >= 0.5)
    print(f"{'feedsift':48}{speed:10,.0f} posts/s  F1 {f1:.4f}")
    half = torch.bfloat16 if has_bfloat16(torch.device("cpu")) else torch.float32
    for name, dtype, by_length in (
        ("pipeline", torch.float32, False),
        ("pipeline, sorted by length", half, True),
    ):
        size, scorer = at_best_batch_size(peer(model, dtype), by_length, texts)
        their_speed, theirs = timed(scorer, texts)
        their_f1 = f1_score(truth, theirs >= 0.5)
        target = " (targets: 2x, 0.005)" if not by_length else ""
        label = f"{name}, {str(dtype).removeprefix('torch.')}, batch {size}"
        print(
            f"{label:48}{their_speed:10,.0f} posts/s  F1 {their_f1:.4f}  "
            f"feedsift: {speed / their_speed:.1f}x, F1 {f1 - their_f1:+.4f}{target}"
        )


def main() -> None:
    parser = corpus.arguments(__doc__)
    parser.add_argument("--model", type=Path, help="a bundle whose deep model is a transformer")
    parser.add_argument("--posts", type=int, default=1000)
    given = parser.parse_args()
    torch.set_num_threads(1)
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    transformers.logging.set_verbosity(transformers.logging.CRITICAL)
    run = "headlines/transformer"
    folder = given.model or methods.kept(run, methods.all_runs()[run], given.data)
    model = methods.deep_part(folder)
    posts = corpus.labelled(given.data, "test")
    posts = [post for post in posts if model.detectors[0] in post["labels"]]
    random.Random(0).shuffle(posts)
    posts = posts[: given.posts]
    print(f"{model.options.encoder}, {len(posts):,} posts, one CPU thread, by CPU time")
    compare(model, posts)


if __name__ == "__main__":
    main()
