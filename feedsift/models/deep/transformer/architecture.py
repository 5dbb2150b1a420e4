"""Fetches a pretrained encoder, and rebuilds a saved one with no need of the hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModel, AutoTokenizer, PreTrainedConfig
from transformers.utils import logging

from feedsift.errors import FeedsiftError
from feedsift.models.deep.architecture import DeepArchitecture, Draft
from feedsift.models.deep.options import Options
from feedsift.models.deep.transformer.encoder import Encoder
from feedsift.models.deep.transformer.reader import ENCODER, TOKENIZER, plain_config, subword_reader
from feedsift.models.interface import Files
from feedsift.models.options import Count, Rate, Size


class TransformerOptions(Options, frozen=True, kw_only=True):
    encoder: str = "FacebookAI/xlm-roberta-base"  # a name on the hub, or a folder
    frozen_layers: Count = 0  # from the bottom
    learning_rate: Rate = 3e-5
    batch_size: Size = 32


class Transformer(DeepArchitecture[TransformerOptions]):
    epochs = 3

    def create(
        self, texts: Sequence[str], options: TransformerOptions, outputs: int, seed: int
    ) -> Draft:
        encoder, tokenizer = load_encoder(options.encoder), _load_tokenizer(options.encoder)
        reader = subword_reader(
            {
                TOKENIZER: tokenizer.backend_tokenizer.to_str().encode(),
                ENCODER: encoder.config.to_json_string().encode(),
            }
        )
        check_room(options.encoder, encoder, options)
        return Draft(reader, Encoder(encoder, outputs, options.frozen_layers))

    def rebuild(self, files: Files, options: TransformerOptions, outputs: int) -> Draft:
        reader = subword_reader(files)
        with _Uninitialised():
            encoder = AutoModel.from_config(
                reader.config, trust_remote_code=False, dtype=torch.float32
            )
        return Draft(reader, Encoder(encoder, outputs, options.frozen_layers))


class _Uninitialised(torch.overrides.TorchFunctionMode):
    """Skips random initialisation in this thread: it takes seconds, and weights are loaded next."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if getattr(func, "__name__", "") in ("normal_", "uniform_", "kaiming_uniform_"):
            return args[0] if args else kwargs["tensor"]
        return func(*args, **(kwargs or {}))


def check_room(name: str, encoder: Any, options: Options) -> None:
    longest = options.window + options.context * options.context_length + 6  # with its marks
    if longest > (room := getattr(encoder.config, "max_position_embeddings", longest)):
        raise FeedsiftError(f"{name} reads at most {room} tokens; lower window or context_length")


def load_encoder(name: str) -> Any:
    """Only safetensors and transformers' own classes: nothing from the hub is ever run."""
    with _loading(name) as source:
        config = plain_config(PreTrainedConfig.get_config_dict(source)[0])
        encoder = AutoModel.from_pretrained(
            source,
            config=config,
            trust_remote_code=False,
            use_safetensors=True,
            dtype=torch.float32,
        )
    if encoder.config.is_encoder_decoder:
        raise FeedsiftError(f'"{name}" is not an encoder with a tokenizer.json')
    return encoder


def _load_tokenizer(name: str) -> Any:
    with _loading(name) as source:
        tokenizer = AutoTokenizer.from_pretrained(source, trust_remote_code=False)
    if not tokenizer.is_fast:
        raise FeedsiftError(f'"{name}" is not an encoder with a tokenizer.json')
    return tokenizer


@contextmanager
def _loading(name: str) -> Iterator[str]:
    """Silences transformers, which warns about the pretraining heads that we leave out."""
    verbosity, had_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    if Path(name).is_dir():  # nothing is fetched, and a bar would break up a worker's log
        logging.disable_progress_bar()
    try:
        yield str(Path(name).expanduser())
    except (OSError, ValueError, SafetensorError) as error:
        cause = str(error).partition("\n")[0]
        raise FeedsiftError(f'cannot load the encoder "{name}": {cause}') from error
    finally:
        logging.set_verbosity(verbosity)
        if had_bars:
            logging.enable_progress_bar()


transformer = Transformer("transformer", TransformerOptions())
