"""Fine-tunes a Hugging Face encoder, with the context as its second segment."""

from importlib.util import find_spec

from feedsift.errors import FeedsiftError

if find_spec("transformers") is None:
    raise FeedsiftError("a transformer model needs an extra: pip install 'feedsift[deep]'")
