"""Puts an adapter on its encoder, for training and for loading alike."""

from collections.abc import Sequence

from huggingface_hub import snapshot_download

from feedsift.models.deep.adapter.network import AdaptedEncoder
from feedsift.models.deep.adapter.reader import ShortLinkReader
from feedsift.models.deep.architecture import DeepArchitecture, Draft
from feedsift.models.deep.options import Options
from feedsift.models.deep.transformer.architecture import _fetch
from feedsift.models.deep.transformer.reader import ENCODER, TOKENIZER, subword_reader
from feedsift.models.interface import Files
from feedsift.models.options import Count, Rate, Size


class AdapterOptions(Options, frozen=True, kw_only=True):
    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    revision: str = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    rank: Size = 16
    skipped_layers: Count = 0  # from the bottom, which get no adapter
    learning_rate: Rate = 1e-3
    batch_size: Size = 32


class Adapter(DeepArchitecture[AdapterOptions]):
    epochs = 2

    def create(
        self, texts: Sequence[str], options: AdapterOptions, outputs: int, seed: int
    ) -> Draft:
        return self.rebuild({}, options, outputs)

    def rebuild(self, files: Files, options: AdapterOptions, outputs: int) -> Draft:
        tokenizer, encoder = _fetch(snapshot_download(options.encoder, revision=options.revision, allow_patterns=["*.json", "model.safetensors"], local_files_only=True))
        reader = subword_reader(
            {
                TOKENIZER: tokenizer.backend_tokenizer.to_str().encode(),
                ENCODER: encoder.config.to_json_string().encode(),
            }
        )
        network = AdaptedEncoder(encoder, outputs, options.rank, options.skipped_layers)
        return Draft(ShortLinkReader(reader), network)


adapter = Adapter("adapter", AdapterOptions(window=64))
