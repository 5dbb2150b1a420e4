"""Pack a part of the supplement as the trainer's built-in anchors: `python -m recipe.anchors`."""

import gzip
import json
from hashlib import sha256

from feedsift.training.anchors import BUILT_IN
from recipe.sources import written_posts

HONEST, SCAMS = 2400, 600


def main() -> None:
    paths = written_posts()
    lines = {line for path in paths for line in path.read_bytes().splitlines() if line.strip()}
    shuffled = sorted(lines, key=lambda line: sha256(line).digest())
    honest = [line for line in shuffled if json.loads(line)["labels"].get("scam") is False]
    scams = [line for line in shuffled if json.loads(line)["labels"].get("scam")]
    chosen = honest[:HONEST] + scams[:SCAMS]
    BUILT_IN.write_bytes(gzip.compress(b"\n".join(chosen) + b"\n", mtime=0))
    print(f"{BUILT_IN.name}: {len(chosen):,} posts")


if __name__ == "__main__":
    main()
