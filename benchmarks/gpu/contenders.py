"""feedsift's worker step and the peers. Each turns posts into the work that is timed.

A peer gets bare texts and reads only their first window, so it has less to do than the step. It
shares the step's precision and attention kernel, and its batches are sorted by length too.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
import torch
import transformers

from benchmarks.gpu.subject import WINDOW
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.models.deep.model import DeepModel
from feedsift.models.deep.pieces import cut
from feedsift.models.devices import has_bfloat16
from feedsift.pipeline.outputs import Chunk, Outputs, Router
from feedsift.pipeline.sampling import Sampler
from feedsift.pipeline.shape import Shape
from feedsift.pipeline.step import Pipeline
from feedsift.settings.policy import Policy
from feedsift.settings.stream import Sampling

Contender = Callable[[list[dict]], Callable[[], object]]


class _AsOnAGpu:
    """On a CPU, too, the step then sends it every post."""

    device = "cuda"

    def __init__(self, model: DeepModel) -> None:
        self._model = model

    def __getattr__(self, name: str) -> object:
        return getattr(self._model, name)


class Step:
    """Records in, encoded verdicts out: all that a worker does but talk to Kafka."""

    def __init__(self, model: DeepModel) -> None:
        bundle = Bundle.of(load_bundle("starter", "cpu").fast, _AsOnAGpu(model))
        self._pipeline = Pipeline(bundle, Policy())
        self._router = Router(Sampler(Sampling(), seed=0), record_limit=2**20)
        self._pipeline.warm_up()

    def __call__(self, posts: list[dict], budget_s: float = 600) -> Callable[[], Outputs]:
        chunk = Chunk("posts", 0, list(map(msgspec.json.encode, posts)), int)
        return partial(self._router.route_together, self._pipeline, [chunk], Shape(), budget_s)


def columns(posts: list[dict]) -> tuple[list[str], list[list[str] | None]]:
    return [post["text"] for post in posts], [post.get("context") for post in posts]


def model_alone(model: DeepModel) -> Contender:
    return lambda posts: partial(model.score, *columns(posts))


def tokenising(model: DeepModel) -> Contender:
    return lambda posts: partial(cut, model.reader, model.options, model.detectors, *columns(posts))


def _served_dtype(device: str) -> torch.dtype:
    if device == "cuda":
        return torch.float16
    return torch.bfloat16 if has_bfloat16(torch.device(device)) else torch.float32


def pipeline(folder: Path, device: str) -> Callable[[int], Contender]:
    classify = transformers.pipeline(
        "text-classification", str(folder), device=device, dtype=_served_dtype(device)
    )

    def score(size: int, texts: list[str]) -> object:
        by_length = sorted(texts, key=len)
        return classify(by_length, batch_size=size, truncation=True, max_length=WINDOW + 2)

    return lambda size: lambda posts: partial(score, size, columns(posts)[0])


def embedder(folder: Path, device: str, dtype: torch.dtype) -> Any:
    from sentence_transformers import SentenceTransformer  # the suite runs the rest without it

    model = SentenceTransformer(str(folder), device=device, local_files_only=True).to(dtype)
    model.max_seq_length = WINDOW + 2
    return model


def sentence_transformers(folder: Path, device: str) -> Callable[[int], Contender]:
    model = embedder(folder, device, _served_dtype(device))

    def score(size: int, texts: list[str]) -> np.ndarray:
        features = model.encode(texts, batch_size=size, convert_to_tensor=True)
        return features[:, :3].float().cpu().numpy()  # stands for a head

    return lambda size: lambda posts: partial(score, size, columns(posts)[0])


PEERS = {"transformers.pipeline": pipeline, "sentence-transformers": sentence_transformers}
