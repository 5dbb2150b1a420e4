"""Text to the encoder's own subword numbers."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
from tokenizers import Tokenizer
from transformers import AutoConfig

from feedsift.models.deep.pieces import Frame, Tokens
from feedsift.models.interface import Files

TOKENIZER = "tokenizer.json"
ENCODER = "encoder.json"

_SURROGATE = re.compile("[\ud800-\udfff]")
_NAMES_CODE = re.compile(r"^_|implementation$|^auto_map$|^quantization_config$")


def plain_config(fields: dict[str, Any]) -> Any:
    """Without the fields that would have transformers fetch code or kernels from the hub."""
    kept = {name: value for name, value in fields.items() if not _NAMES_CODE.search(name)}
    return AutoConfig.for_model(kept.pop("model_type", ""), **kept)


class SubwordReader:
    def __init__(self, files: Files) -> None:
        self._files = {name: files[name] for name in (TOKENIZER, ENCODER)}
        self._tokenizer = Tokenizer.from_buffer(files[TOKENIZER])
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # a "[SEP]" in a post is only text
        self.config = plain_config(json.loads(files[ENCODER]))
        self.frame = self._find_frame()

    def _find_frame(self) -> Frame:
        """See which special tokens the tokenizer puts around a pair of texts."""
        pair = self._tokenizer.encode("a", "a")
        marks: list[list[int]] = [[], [], []]
        place = 0
        for token, sequence in zip(pair.ids, pair.sequence_ids, strict=True):
            if sequence is None:
                marks[place].append(token)
            else:
                place = sequence + 1
        return Frame(marks[0], marks[1], marks[2], self.config.pad_token_id or 0)

    def read(self, texts: Sequence[str]) -> Tokens:
        whole = [text if text.isascii() else _SURROGATE.sub("\ufffd", text) for text in texts]
        encodings = self._tokenizer.encode_batch_fast(whole, add_special_tokens=False)
        ids = [encoding.ids for encoding in encodings]
        lengths = np.fromiter(map(len, ids), np.int64, len(ids))
        values = np.fromiter(chain.from_iterable(ids), np.int64, lengths.sum())
        return Tokens(values[:, None], lengths)

    def files(self) -> Files:
        return self._files


_in_use: WeakValueDictionary[tuple[bytes, bytes], SubwordReader] = WeakValueDictionary()


def subword_reader(files: Files) -> SubwordReader:
    """A retrained model shares the live one's: parsing a large tokenizer stops every thread."""
    key = files[TOKENIZER], files[ENCODER]
    return _in_use.get(key) or _in_use.setdefault(key, SubwordReader(files))
