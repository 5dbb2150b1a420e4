"""Flags scams, spam and sarcasm in social feeds and SMS as they arrive."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from feedsift.errors import FeedsiftError

if TYPE_CHECKING:
    from feedsift.api.classifier import Classifier
    from feedsift.settings import Device

__all__ = ["FeedsiftError", "load"]


def load(
    model: str | Path | None = None,
    device: "Device | None" = None,
    policy: dict[str, Any] | None = None,
) -> "Classifier":
    """Load a model folder, `starter`, `live` or a version. The rest comes from the settings."""
    from feedsift.api.classifier import Classifier
    from feedsift.pipeline.step import Pipeline
    from feedsift.registry.named import load_model
    from feedsift.settings import load_settings

    settings = load_settings(model=model and str(model), device=device, policy=policy)
    return Classifier(
        Pipeline(load_model(settings, settings.model, settings.device), settings.policy)
    )
