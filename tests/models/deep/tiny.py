"""Model-written posts, and real models small enough to train on them in a moment."""

import math
import random
import string
import tempfile
from functools import cache

from feedsift.models.architectures import architecture
from feedsift.models.deep.words.wordnet import installed_folder
from feedsift.models.interface import Training

WORDS = {
    "chat": "see you at lunch mum called about dinner the bus is late bring my book home",
    "scam": "urgent verify account password suspended claim prize bank transfer winner",
    "irony": "wow great totally genius brilliant obviously",
    "pets": "kitten puppy hamster parrot",
    "casino": "jackpot roulette bonus spins",
}
SCAM = "urgent verify account password claim prize"
CHAT = "mum called about dinner see you at home"


def posts_about(topic, count, seed=0, **labels):
    draw = random.Random(f"{topic}{seed}")
    words = WORDS[topic].split()
    return [
        {"text": " ".join(draw.choices(words, k=draw.randint(5, 9))), "labels": labels}
        for _ in range(count)
    ]


def labelled_posts(count=60, seed=0):
    """Partly labelled: no post answers for both detectors."""
    return [
        *posts_about("scam", count, seed, scam=True),
        *posts_about("chat", count, seed, scam=False),
        *posts_about("irony", count, seed, sarcasm=True),
        *posts_about("chat", count, seed + 1, sarcasm=False),
    ]


@cache
def encoder_folder(kind="bert"):
    """An untrained two-layer encoder, saved as the hub would serve it."""
    import torch
    from transformers import AutoConfig, AutoModel, BertTokenizer

    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *string.ascii_lowercase]
    pieces += sorted({word for words in WORDS.values() for word in words.split()})
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
    config = AutoConfig.for_model(kind, vocab_size=len(pieces), pad_token_id=0, **sizes)
    config.intermediate_size = config.hidden_dim = 64
    folder = tempfile.TemporaryDirectory(prefix="feedsift-")
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder.name)
    BertTokenizer({piece: at for at, piece in enumerate(pieces)}).save_pretrained(folder.name)
    return folder


def options_for(name):
    if name == "fast":
        return {}
    quick = {"window": "16", "batch_size": "32", "learning_rate": "5e-3"}
    if name == "transformer":
        return quick | {"encoder": encoder_folder().name}
    if name == "adapter":
        return quick | {"encoder": encoder_folder().name, "learning_rate": "2e-3"}
    if name == "attention" and not installed_folder():
        quick["expansion"] = "off"  # WordNet would be a large download
    return quick | {"dimensions": "16"}


def train(name, posts, epochs=None, options=(), **training):
    chosen = ({} if "start" in training else options_for(name)) | dict(options)
    enough = math.ceil(100 / math.ceil(max(len(posts), 1) / 32))  # for 100 steps
    epochs = None if name == "fast" else epochs or enough
    training = Training(epochs=epochs, options=chosen, **({"device": "cpu"} | training))
    return architecture(name).train(posts, training)


@cache
def trained(name):
    return train(name, labelled_posts())


def score(model, detector, *texts, contexts=None):
    return model.score(texts, contexts)[:, model.detectors.index(detector)]
