"""Finds an adapter's encoder: in a folder, in Hugging Face's cache, or on its hub."""

import logging
from hashlib import file_digest
from pathlib import Path
from typing import Any, NamedTuple

from httpx import HTTPError
from huggingface_hub import hf_hub_download, try_to_load_from_cache

from feedsift.errors import FeedsiftError
from feedsift.models.deep.transformer.architecture import load_encoder
from feedsift.models.deep.transformer.reader import (
    ENCODER,
    TOKENIZER,
    SubwordReader,
    subword_reader,
)

log = logging.getLogger(__name__)

_WEIGHTS = "model.safetensors"
_FILES = ("config.json", TOKENIZER, _WEIGHTS)


class Pretrained(NamedTuple):
    encoder: Any
    reader: SubwordReader
    checksums: dict[str, str]


def open_encoder(source: str) -> Pretrained:
    """`source` is a folder, or a name on the hub with an optional `@revision`."""
    folder = _find(source)
    try:
        checksums = {name: _checksum(folder / name) for name in (TOKENIZER, _WEIGHTS)}
        tokenizer = (folder / TOKENIZER).read_bytes()
    except OSError as error:
        raise FeedsiftError(
            f"{error.filename}: {error.strerror}; an encoder's folder holds {', '.join(_FILES)}"
        ) from error
    encoder = load_encoder(str(folder))
    files = {TOKENIZER: tokenizer, ENCODER: encoder.config.to_json_string().encode()}
    return Pretrained(encoder, subword_reader(files), checksums)


def _find(source: str) -> Path:
    name, _, revision = source.partition("@")
    for folder in (Path(source).expanduser(), Path(name)):
        if folder.is_dir():
            return folder
    try:
        paths = [_fetch(name, revision or "main", file) for file in _FILES]
    except (OSError, ValueError, HTTPError) as error:
        cause = str(error).partition("\n")[0]
        raise FeedsiftError(
            f'the encoder "{source}" is no folder, and cannot be fetched: {cause} '
            f"Without a network, put its {', '.join(_FILES)} into {Path(name).absolute()}"
        ) from error
    return Path(paths[0]).parent


def _fetch(name: str, revision: str, file: str) -> str:
    """What the cache has is used as it is, so that a restart needs no network."""
    cached = try_to_load_from_cache(name, file, revision=revision)
    if isinstance(cached, str):
        return cached
    log.info("fetching %s of %s, once", file, name)
    return str(hf_hub_download(name, file, revision=revision))


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()
