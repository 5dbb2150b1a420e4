"""What must hold before a speed means anything. Each check gives its verdict and what it saw."""

import gc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from benchmarks.gpu.contenders import Step, columns, embedder, tokenising
from feedsift.models.architectures import architecture
from feedsift.models.deep.model import DeepModel

Finding = tuple[bool, str]


@dataclass(frozen=True)
class Trial:
    model: DeepModel
    step: Step
    folder: Path
    posts: list[dict]

    def score(self, model: DeepModel) -> np.ndarray:
        return model.score(*columns(self.posts))

    def reloaded(self) -> DeepModel:
        return architecture("transformer").load(self.model.files(), self.model.device)

    def scored_by_deep(self, budget_s: float) -> int:
        verdicts = self.step(self.posts, budget_s)().records["verdicts"].values
        return sum(msgspec.json.decode(each)["scored_by"] == "deep" for each in verdicts)


def features_match_float32_on_the_cpu(trial: Trial) -> Finding:
    texts = columns(trial.posts)[0]
    ours = trial.model.embed(texts)[:200]
    theirs = embedder(trial.folder, "cpu", torch.float32).encode(texts[:200])
    error = np.linalg.norm(ours - theirs, axis=1).max()
    spread = np.linalg.norm(theirs - theirs.mean(axis=0), axis=1).mean()
    return error < 0.1 * spread, f"the worst error is {error / spread:.1%} of the posts' spread"


def every_post_gets_the_deep_verdict(trial: Trial) -> Finding:
    count = trial.scored_by_deep(budget_s=600)
    return count == len(trial.posts), f"{count:,} of {len(trial.posts):,}"


def a_late_batch_skips_the_deep_model(trial: Trial) -> Finding:
    count = trial.scored_by_deep(budget_s=0)
    return count == 0, f"it scored {count:,}"


class _Operators(TorchDispatchMode):
    def __init__(self) -> None:
        super().__init__()
        self.names: set[str] = set()

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        self.names.add(operator.name())
        return operator(*args, **(kwargs or {}))


def attention_is_fused_and_builds_no_plans(trial: Trial) -> Finding:
    with _Operators() as called:
        trial.model.score(columns(trial.posts)[0][:8])
    kernels = " ".join(name for name in called.names if "_scaled_dot_product" in name)
    return bool(kernels) and "cudnn" not in kernels, kernels or "it ran as plain products"


def scores_hold_while_another_model_loads(trial: Trial) -> Finding:
    expected, seen = trial.score(trial.model), []
    with ThreadPoolExecutor(1) as loader:
        swapped = loader.submit(lambda: trial.score(trial.reloaded()))
        while not swapped.done():
            seen.append(trial.score(trial.model))
    error = np.abs(np.array([*seen, swapped.result()]) - expected).max()
    return error < 5e-3, f"{len(seen)} batches meanwhile, off by {error:.4f} at most"


def launching_never_waits_for_the_gpu(trial: Trial) -> Finding:
    pieces = tokenising(trial.model)(trial.posts)()
    torch.cuda.set_sync_debug_mode("error")
    try:
        launched = trial.model.runner.launch(trial.model.network, pieces)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    return launched.outputs.is_pinned(), f"{len(launched.result()):,} pieces"


def swaps_strand_no_memory(trial: Trial) -> Finding:
    reserved = []
    for _ in range(6):
        trial.score(trial.reloaded())
        gc.collect()
        reserved.append(torch.cuda.memory_reserved() // 10**6)
    return reserved[-1] <= 1.05 * reserved[1], f"MB after each: {reserved}"


ANYWHERE = (
    features_match_float32_on_the_cpu,
    every_post_gets_the_deep_verdict,
    a_late_batch_skips_the_deep_model,
    attention_is_fused_and_builds_no_plans,
    scores_hold_while_another_model_loads,
)
ON_A_GPU = (launching_never_waits_for_the_gpu, swaps_strand_no_memory)


def run_checks(trial: Trial) -> bool:
    """One that raises has failed, and the others still run: time on a GPU is scarce."""
    verdicts = []
    for check in (*ANYWHERE, *ON_A_GPU):
        name = check.__name__.replace("_", " ")
        if check in ON_A_GPU and trial.model.device != "cuda":
            print(f"skipped  {name}")
            continue
        try:
            passed, seen = check(trial)
        except Exception as error:
            passed, seen = False, f"{type(error).__name__}: {error}"
        print(f"{'ok' if passed else 'FAILED':9}{name}: {seen}", flush=True)
        verdicts.append(passed)
    return all(verdicts)
