import random
from functools import partial

import numpy as np
import pytest
import torch

from feedsift.errors import FeedsiftError
from feedsift.models.architectures import architecture
from feedsift.models.deep import runner as running
from feedsift.models.deep.options import Options
from feedsift.models.deep.pieces import cut
from feedsift.models.deep.runner import Runner, highest_of_each_post
from tests.models.deep import tiny
from tests.models.deep.test_pieces import OPTIONS, NumberReader

TEXTS = [" ".join([str(number)] * (1 + number * 7 % 15)) for number in range(1, 400)]
PIECES = cut(NumberReader(), OPTIONS, ["scam"], TEXTS)


class FirstToken:
    """A forward pass with room for only so many tokens."""

    def __init__(self, room):
        self.room, self.batches, self.refusals = room, [], 0

    def __call__(self, batch):
        if batch[..., 0].numel() > self.room:
            self.refusals += 1
            raise torch.OutOfMemoryError
        self.batches.append(batch)
        return batch[:, 1, :1]


def test_batches_of_like_length_come_back_in_the_order_given():
    forward = FirstToken(room=10_000)
    rows = Runner(torch.device("cpu")).run(forward, PIECES)
    assert rows[:, 0].tolist() == list(range(1, 400))
    padding = sum((batch[..., 1] == 0).sum().item() for batch in forward.batches)
    assert padding < 0.25 * PIECES.lengths.sum()


def test_running_out_of_memory_splits_the_batch_and_is_remembered():
    runner, first, second = Runner(torch.device("cpu")), FirstToken(room=300), FirstToken(room=300)
    np.testing.assert_array_equal(runner.run(first, PIECES)[:, 0], range(1, 400))
    runner.run(second, PIECES)
    assert first.refusals > second.refusals == 0


def test_no_memory_for_one_post_is_an_error_that_says_so():
    with pytest.raises(FeedsiftError, match="no memory left for even one post"):
        Runner(torch.device("cpu")).run(FirstToken(room=0), PIECES)


@pytest.fixture
def sized_for_a_gpu(monkeypatch):
    for sizes in (running._TOKENS_IN_A_BATCH, running._CHARACTERS_IN_A_PART):
        monkeypatch.setitem(sizes, "cpu", sizes["cuda"])
    return Runner(torch.device("cpu"))


def numbers(draw, count):
    return " ".join(str(draw.randrange(100, 999)) for _ in range(count))


def sums(batch):
    return (batch[..., :1] * (batch[..., 1:] > 0)).sum(dim=1).expand(-1, 2)


@pytest.mark.parametrize("seed", range(20))
def test_posts_run_in_parts_get_the_outputs_of_one_run(seed, monkeypatch):
    draw = random.Random(seed)
    monkeypatch.setitem(running._CHARACTERS_IN_A_PART, "cpu", draw.choice([1, 300, 5000]))
    monkeypatch.setattr(running, "_PADDING_WORTH_A_BATCH", draw.choice([0, 20, 10**6]))
    texts = [numbers(draw, draw.choice([0, 1, 5, 9, 70])) for _ in range(draw.randint(1, 80))]
    contexts = [draw.choice([None, [], [numbers(draw, 4)]]) for _ in texts] if seed % 2 else None
    read = partial(cut, NumberReader(), OPTIONS, ["scam", "sarcasm"])
    runner, pieces = Runner(torch.device("cpu")), read(texts, contexts)
    expected = highest_of_each_post(runner.run(sums, pieces), pieces)
    np.testing.assert_array_equal(runner.run_posts(sums, read, texts, contexts, 2), expected)


def test_no_posts_give_no_rows():
    assert Runner(torch.device("cpu")).run_posts(sums, cut, [], None, 2).shape == (0, 2)


def test_a_workers_batch_is_tokenised_while_the_gpu_runs_with_little_padding(sized_for_a_gpu):
    draw = random.Random(0)
    texts = [numbers(draw, 1 + int(draw.expovariate(1 / 25))) for _ in range(2000)]
    forward, launched_before = FirstToken(room=10**6), []

    def read(texts, contexts):
        launched_before.append(len(forward.batches))
        return cut(NumberReader(), Options(), ["scam"], texts, contexts)

    sized_for_a_gpu.run_posts(forward, read, texts, None, 1)
    assert len(set(launched_before)) == len(launched_before) >= 3
    real = torch.cat([batch[..., 1].flatten() > 0 for batch in forward.batches])
    assert real.float().mean() > 0.7


def test_one_long_piece_does_not_pad_a_thousand_short_ones(sized_for_a_gpu):
    pieces = cut(NumberReader(), Options(), ["scam"], ["7 " * 100] + ["7"] * 1000)
    sized_for_a_gpu.run(forward := FirstToken(room=10**6), pieces)
    assert [len(batch) for batch in forward.batches] == [1, 1000]


def test_off_the_cpu_a_transformer_never_asks_its_device_for_a_value():
    """That would make the host wait for a GPU. The meta device has no values, and raises."""
    model, meta = tiny.trained("transformer"), torch.device("meta")
    network = architecture("transformer").rebuild(model.files(), model.options, 2).network
    network.for_serving(meta)
    pieces = cut(model.reader, model.options, model.detectors, [tiny.SCAM, ""], [[tiny.CHAT], []])
    assert len(network.features(torch.from_numpy(pieces.padded()).to(meta))) == len(pieces)
