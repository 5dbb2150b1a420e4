"""A small LoRA adapter on a pretrained encoder, which the model names and does not hold."""

from importlib.util import find_spec

from feedsift.errors import FeedsiftError

if not all(map(find_spec, ("transformers", "peft"))):
    raise FeedsiftError("this model needs an extra: pip install 'feedsift[deep]'")
