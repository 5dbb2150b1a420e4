"""A model by its name: a folder, a built-in one, `live`, or a version that the registry keeps."""

import re
from pathlib import Path

from feedsift.errors import FeedsiftError, Unavailable
from feedsift.models.bundle import Bundle, load_bundle
from feedsift.settings import Device, Settings

LIVE = "live"


def load_model(settings: Settings, name: str, device: Device) -> Bundle:
    """A folder of that name takes precedence. Only the registry's models need Kafka and Redis."""
    if not _is_in_registry(name):
        return load_bundle(name, device)
    from feedsift.registry.publishing import Registry

    try:
        with Registry(settings) as registry:
            state = registry.state()
            entry = state.serving if name == LIVE else state.find(name)
            return registry.load(entry, device) if entry else first_model(settings, device)
    except Unavailable as error:
        raise FeedsiftError(f"{name} is no folder, and cannot be fetched: {error}") from error


def first_model(settings: Settings, device: Device) -> Bundle:
    """What servers use until a model is published."""
    return load_bundle("starter" if _is_in_registry(settings.model) else settings.model, device)


def _is_in_registry(name: str) -> bool:
    return bool(re.fullmatch(rf"{LIVE}|[0-9a-f]{{1,12}}", name)) and not Path(name).exists()
