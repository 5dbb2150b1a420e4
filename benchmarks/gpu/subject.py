"""Live-like posts, and a model of the shape of `starter-deep` with random weights."""

import math
import random
from functools import cache
from pathlib import Path

import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from feedsift.models.architectures import architecture
from feedsift.models.deep.model import DeepModel
from feedsift.models.deep.weights import read_weights
from feedsift.models.interface import Training
from recipe.sources import read_set, written_posts

MINILM = {  # paraphrase-multilingual-MiniLM-L12-v2
    "vocab_size": 250_037,
    "hidden_size": 384,
    "intermediate_size": 1536,
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
}
MARKS = ["<pad>", "<s>", "</s>", "<unk>"]
WINDOW = 64
SUBWORDS = 24_000  # these posts then have about as many tokens as the real tokenizer gives them


@cache
def written(abusive: bool) -> list[str]:
    """The recipe's model-written posts, in dozens of languages."""
    rows = (row for path in written_posts() for row in read_set(path))
    return [row["text"] for row in rows if any(row["labels"].values()) == abusive]


def posts(count: int, draw: random.Random) -> list[dict]:
    """No two alike, so that no cache helps. Most are short; some are long, and some are replies."""
    made = []
    for _ in range(count):
        texts = written(abusive=draw.random() < 0.05)
        joined = draw.choices([1, 2, 8], [0.78, 0.2, 0.02])[0]
        words = " ".join(draw.choices(texts, k=joined)).split()
        words += draw.choice(texts).split()[:2]
        draw.shuffle(words)
        context = {"context": [draw.choice(texts)]} if draw.random() < 0.1 else {}
        made.append({"id": f"{draw.getrandbits(64):x}", "text": " ".join(words), **context})
    return made


def _tokenizer() -> PreTrainedTokenizerFast:
    """Unigram, as the real one is. Its subwords come from BPE, which trains in seconds."""

    def around(model: models.Model) -> Tokenizer:
        tokenizer = Tokenizer(model)
        tokenizer.normalizer = normalizers.NFKC()
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence(
            [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()]
        )
        return tokenizer

    bpe = around(models.BPE())
    trainer = trainers.BpeTrainer(vocab_size=SUBWORDS, special_tokens=MARKS, show_progress=False)
    bpe.train_from_iterator(written(abusive=False) + written(abusive=True), trainer)
    ranks = range(bpe.get_vocab_size())
    scored = [(bpe.id_to_token(rank), -math.log(rank + 10)) for rank in ranks]
    unigram = around(models.Unigram(scored, MARKS.index("<unk>")))
    unigram.post_processor = processors.TemplateProcessing(
        "<s> $A </s>", "<s> $A </s> </s> $B </s>", [("<s>", 1), ("</s>", 2)]
    )
    return PreTrainedTokenizerFast(tokenizer_object=unigram, pad_token="<pad>", unk_token="<unk>")


def trained(folder: Path, device: str) -> DeepModel:
    """Trained for two steps on the device. `folder` then holds its encoder, for the peers."""
    torch.manual_seed(0)
    encoder = BertModel(BertConfig(**MINILM))
    encoder.save_pretrained(folder)
    _tokenizer().save_pretrained(folder)
    draw = random.Random(0)
    labelled = [
        post | {"labels": dict.fromkeys(["scam", "spam", "sarcasm"], row % 2 == 0)}
        for row, post in enumerate(posts(16, draw))
    ]
    labelled[0]["context"] = ["A model reads contexts only if it was trained with some."]
    options = {"encoder": str(folder), "window": str(WINDOW), "batch_size": "8"}
    training = Training(epochs=1, options=options, device=device)
    model = architecture("transformer").train(labelled, training)
    weights = {name.removeprefix("encoder."): w for name, w in read_weights(model.files()).items()}
    encoder.load_state_dict(weights, strict=False)
    encoder.save_pretrained(folder)
    return model
