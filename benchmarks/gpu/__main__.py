"""Every timing stops by the clock, so the whole run takes minutes on any device."""

import argparse
import gc
import os
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import torch
import transformers

from benchmarks import gpu
from benchmarks.gpu import subject
from benchmarks.gpu.checks import Trial, run_checks
from benchmarks.gpu.contenders import PEERS, Contender, Step, columns, model_alone, tokenising
from feedsift.errors import FeedsiftError
from feedsift.models.devices import choose_device, describe_device


@dataclass(frozen=True)
class Form:
    posts: int  # in a full batch
    peer_batches: tuple[int, ...]
    seconds: float  # for each timing
    clock: Callable[[], float]

    def times(self, contender: Contender, sizes: Callable[[], int]) -> np.ndarray:
        """Each batch's posts and seconds. Every contender meets the same full batches."""
        draw, rows = random.Random(1), []
        deadline = time.monotonic() + self.seconds
        while len(rows) < 3 or time.monotonic() < deadline:
            work = contender(subject.posts(size := sizes(), draw))
            started = self.clock()
            work()
            rows.append((size, self.clock() - started))
        return np.array(rows)

    def speed(self, contender: Contender) -> float:
        posts, seconds = self.times(contender, lambda: self.posts)[1:].sum(axis=0)
        return posts / seconds

    def latency(self, contender: Contender) -> str:
        """Live batches have every size, and so shapes that the device has not met."""
        draw = random.Random(2)
        seconds = self.times(contender, lambda: round(self.posts ** draw.random()))[:, 1]
        p50, p99, worst = 1000 * np.percentile(seconds, [50, 99, 100])
        return f"p50 {p50:,.0f} ms, p99 {p99:,.0f} ms, worst {worst:,.0f} ms"


FORMS = {
    "cuda": Form(2000, (128, 512, 2000), 10, time.perf_counter),  # the worker's TOGETHER
    "cpu": Form(64, (8, 32), 4, time.process_time),
}


def compare(trial: Trial, form: Form) -> None:
    def timed(name: str, contender: Contender) -> float:
        speed = form.speed(contender)
        print(f"{name:44}{speed:10,.0f} posts/s", flush=True)
        return speed

    device = trial.model.device
    print(f"\nBatches of 1 to {form.posts:,} posts: {form.latency(trial.step)}")
    print(f"\nBatches of {form.posts:,} posts")
    ours = timed("feedsift, the worker's step", trial.step)
    timed("feedsift, the deep model alone", model_alone(trial.model))
    timed("feedsift, tokenising alone", tokenising(trial.model))
    theirs = []
    for name, load in PEERS.items():
        peer = load(trial.folder, device)
        theirs += [timed(f"{name}, batch {size}", peer(size)) for size in form.peer_batches]
    print(f"The step has {ours / max(theirs):.2f}x the speed of the faster peer.")
    if device == "cuda":
        print("The targets on an H100 are 50,000 posts/s and 2x.")
        torch.backends.cuda.enable_cudnn_sdp(True)
        print(f"With cuDNN's attention, batches of every size: {form.latency(trial.step)}")


def introduce(trial: Trial) -> None:
    model = trial.model
    cores = f"{os.cpu_count()} cores" if model.device == "cuda" else "one thread, by CPU time"
    print(f"{describe_device(model.device, model)}, {cores}, torch {torch.__version__}")
    posts = subject.posts(2000, random.Random(1))
    ours = tokenising(model)(posts)().lengths.sum() / len(posts)
    theirs = model.reader.read(columns(posts)[0]).lengths.clip(max=subject.WINDOW).mean() + 2
    print(f"MiniLM-L12, random weights. Tokens a post: feedsift {ours:.0f}, a peer {theirs:.0f}\n")


def prepare(device: str) -> None:
    if not find_spec("sentence_transformers"):
        raise SystemExit("a peer is missing: pip install sentence-transformers")
    try:
        choose_device(device)
    except FeedsiftError as error:
        raise SystemExit(str(error).removesuffix(" or auto")) from None
    if device == "cpu":
        torch.set_num_threads(1)
        os.environ["TOKENIZERS_PARALLELISM"] = "false"
    gc.set_threshold(100_000)  # as a worker does
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()


def main() -> None:
    parser = argparse.ArgumentParser(description=gpu.__doc__)
    parser.add_argument("--device", choices=list(FORMS), default="cuda")
    device, started = parser.parse_args().device, time.monotonic()
    prepare(device)
    form = FORMS[device]
    with tempfile.TemporaryDirectory(prefix="feedsift-") as folder:
        model = subject.trained(Path(folder), device)
        trial = Trial(model, Step(model), Path(folder), subject.posts(form.posts, random.Random(3)))
        introduce(trial)
        passed = run_checks(trial)
        compare(trial, form)
    print(f"\n{'Passed' if passed else 'FAILED'} in {time.monotonic() - started:.0f} s")
    raise SystemExit(0 if passed else 1)


if __name__ == "__main__":
    main()
