"""Puts an adapter on its encoder, for training and for loading alike."""

from collections.abc import Sequence

import msgspec

from feedsift.errors import FeedsiftError
from feedsift.models.deep.adapter.encoders import open_encoder
from feedsift.models.deep.adapter.network import AdaptedEncoder
from feedsift.models.deep.adapter.reader import CHECKSUMS, ShortLinkReader
from feedsift.models.deep.architecture import DeepArchitecture, Draft
from feedsift.models.deep.options import Options
from feedsift.models.deep.transformer.architecture import check_room
from feedsift.models.interface import Files
from feedsift.models.options import Count, Rate, Size

_MINILM = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class AdapterOptions(Options, frozen=True, kw_only=True):
    encoder: str = f"{_MINILM}@e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    rank: Size = 16
    skipped_layers: Count = 0  # from the bottom, which get no adapter
    learning_rate: Rate = 1e-3
    batch_size: Size = 32


class Adapter(DeepArchitecture[AdapterOptions]):
    epochs = 2

    def create(
        self, texts: Sequence[str], options: AdapterOptions, outputs: int, seed: int
    ) -> Draft:
        encoder, subwords, checksums = open_encoder(options.encoder)
        check_room(options.encoder, encoder, options)
        network = AdaptedEncoder(encoder, outputs, options.rank, options.skipped_layers)
        return Draft(ShortLinkReader(subwords, checksums), network)

    def rebuild(self, files: Files, options: AdapterOptions, outputs: int) -> Draft:
        draft = self.create((), options, outputs, 0)
        found, expected = (
            msgspec.json.decode(own[CHECKSUMS]) for own in (draft.reader.files(), files)
        )
        if found != expected:  # it would load, and give scores that mean nothing
            raise FeedsiftError(
                f'the encoder found for "{options.encoder}" is not the one that this adapter was '
                "trained on: its checksums differ"
            )
        return draft


adapter = Adapter("adapter", AdapterOptions(window=64))
