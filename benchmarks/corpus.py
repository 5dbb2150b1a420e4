"""Real texts to measure on, and the fastText model that the peers serve."""

import argparse
import json
import random
import tempfile
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

DETECTORS = ("scam", "spam", "sarcasm")
OWN_LINK = "s0000000.com"  # in a text, it becomes a domain that no other post has


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, required=True, help="a folder of *.train.jsonl sets")
    return parser


def labelled(data: Path, split: str = "train") -> list[dict]:
    paths = sorted(data.rglob(f"*.{split}.jsonl"))
    if not paths:
        raise SystemExit(f"{data}: no *.{split}.jsonl files; name the data folder with --data")
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def texts(data: Path) -> list[str]:
    """Texts that no contender was trained on."""
    return [post["text"] for post in labelled(data, "test")]


def posts(pool: list[str], count: int, seed: int = 0) -> Iterator[dict]:
    """Posts as a connector would write them, with texts drawn from the pool."""
    draw = random.Random(seed)
    for number in range(count):
        yield {
            "id": f"sms-{seed}-{number}" if seed else f"sms-{number}",
            "text": draw.choice(pool).replace(OWN_LINK, f"s{seed}{number:06}.com"),
            "source": "sms",
            "author": f"+1555{draw.randrange(10**7):07}",
            "created_at": "2027-01-02T08:00:00Z",
        }


def cached(data: Path, name: str) -> Path:
    """Where to keep something that was trained on this data folder."""
    folder = sha256(str(data.resolve()).encode()).hexdigest()[:12]
    path = Path(tempfile.gettempdir(), f"feedsift-bench-{folder}", name)
    path.parent.mkdir(mode=0o700, exist_ok=True)
    return path


def fasttext_model(data: Path) -> Path:
    """One multi-label model: char 3-5, word 1-2, 16 dimensions. It reads lower-cased text."""
    import fasttext

    path = cached(data, "fasttext.bin")
    if not path.exists():
        rows = labelled(data)
        random.Random(0).shuffle(rows)
        with tempfile.NamedTemporaryFile("w", encoding="utf-8") as lines:
            for post in rows:
                labels = [name for name in DETECTORS if post["labels"].get(name)] or ["none"]
                marks = " ".join(f"__label__{name}" for name in labels)
                print(marks, " ".join(post["text"].lower().split()), file=lines)
            lines.flush()
            # A table of 2^18 rows stays in the CPU's cache, which makes it faster than the default.
            options = {"minn": 3, "maxn": 5, "wordNgrams": 2, "dim": 16, "bucket": 2**18}
            model = fasttext.train_supervised(
                lines.name, loss="ova", epoch=10, lr=0.5, thread=1, verbose=0, **options
            )
        model.save_model(str(path.with_suffix(".part")))
        path.with_suffix(".part").rename(path)
    return path
