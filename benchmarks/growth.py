"""Whether each parser's time is linear in the size of the inputs that are hardest for it.

Each input is read at one size and at eight times that. Quadratic time would grow 64-fold.
"""

import sys
import time
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.oversized import HARD_FILES, HARD_RECORDS
from feedsift.connectors.files import read_posts
from feedsift.errors import FeedsiftError
from feedsift.formats.schemas import Schema, Unreadable

FILE_BYTES, RECORD_BYTES, FACTOR = 64_000, 30_000, 8
MOST_GROWTH = 3 * FACTOR
NOISE_S = 0.02


def cpu_seconds(read: Callable[[bytes], object], content: bytes) -> float:
    started = time.process_time()
    with suppress(FeedsiftError, Unreadable, ValueError):
        read(content)
    return time.process_time() - started


def is_linear(
    name: str, read: Callable[[bytes], object], make: Callable[[int], bytes], size: int
) -> bool:
    cpu_seconds(read, make(300))  # imports
    small, large = (cpu_seconds(read, make(each)) for each in (size, FACTOR * size))
    is_fine = large <= MOST_GROWTH * small + NOISE_S
    print(f"{name:<30}{small:8.3f} s{large:8.3f} s  {'ok' if is_fine else 'FAILED'}", flush=True)
    return is_fine


def file_reader(path: Path) -> Callable[[bytes], None]:
    def read(content: bytes) -> None:
        path.write_bytes(content)
        for rows in read_posts(path):
            rows.decode(str)

    return read


def main() -> None:
    results = []
    with TemporaryDirectory(prefix="feedsift-") as folder:
        for name, make in HARD_FILES.items():
            results.append(is_linear(name, file_reader(Path(folder, name)), make, FILE_BYTES))
    for name, (kind, schema, make) in HARD_RECORDS.items():
        read = import_module(f"feedsift.formats.{kind}").reader(Schema(kind.upper(), schema, {}))
        results.append(is_linear(name, read, make, RECORD_BYTES))
    sys.exit(0 if all(results) else f"{results.count(False)} failed")


if __name__ == "__main__":
    main()
