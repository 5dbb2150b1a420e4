"""Architectures by name. Each is imported only when used, and torch or gensim with it."""

from pkgutil import resolve_name
from typing import cast

from feedsift.errors import FeedsiftError
from feedsift.extras import needs_extra
from feedsift.models.interface import Architecture

ARCHITECTURES = {
    "fast": "feedsift.models.fast",
    "lstm": "feedsift.models.deep.networks.lstm:lstm",
    "bilstm": "feedsift.models.deep.networks.lstm:bilstm",
    "attention": "feedsift.models.deep.networks.attention:attention",
    "cnn": "feedsift.models.deep.networks.cnn:cnn",
    "lstm-cnn": "feedsift.models.deep.networks.lstm_cnn:lstm_cnn",
    "capsule": "feedsift.models.deep.networks.capsule:capsule",
    "conv-bilstm": "feedsift.models.deep.networks.conv_bilstm:conv_bilstm",
    "transformer": "feedsift.models.deep.transformer.architecture:transformer",
    "adapter": "feedsift.models.deep.adapter.architecture:adapter",
}
PRETRAINED = frozenset({"transformer", "adapter"})  # they know more text than their training's


def architecture(name: str) -> Architecture:
    if name not in ARCHITECTURES:
        raise FeedsiftError(f'no architecture "{name}"; choose among {", ".join(ARCHITECTURES)}')
    with needs_extra("deep", f"the {name} architecture"):
        return cast(Architecture, resolve_name(ARCHITECTURES[name]))
