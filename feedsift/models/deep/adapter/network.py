"""A frozen encoder with LoRA on its linear layers. Its state is the adapter and the head alone."""

from collections.abc import Mapping
from typing import Any

import torch
from peft import LoraConfig, get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict
from torch import nn

from feedsift.errors import FeedsiftError
from feedsift.models.deep.transformer.encoder import Encoder


class AdaptedEncoder(Encoder):
    def __init__(self, encoder: Any, outputs: int, rank: int, skipped_layers: int) -> None:
        super().__init__(encoder, outputs, frozen_layers=0)
        targets = _linear_layers(encoder, skipped_layers)
        config = LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=targets)
        # With posts this short, a CPU trains half again as fast as with fused attention.
        encoder.set_attn_implementation("eager")
        self.encoder = get_peft_model(encoder, config)

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        adapter = get_peft_model_state_dict(self.encoder, save_embedding_layers=False)
        return adapter | self.head.state_dict(prefix="head.")

    def load_state_dict(
        self, state_dict: Mapping[str, Any], strict: bool = True, assign: bool = False
    ) -> Any:
        if state_dict.keys() != self.state_dict().keys():
            raise ValueError("its weights are not those of this encoder's adapter")
        adapter = dict(state_dict)
        self.head.load_state_dict(
            {name: adapter.pop(f"head.{name}") for name in ("weight", "bias")}
        )
        set_peft_model_state_dict(self.encoder, adapter)

    def for_serving(self, device: torch.device) -> None:
        self.encoder = self.encoder.merge_and_unload()
        super().for_serving(device)


def _linear_layers(encoder: Any, skipped: int) -> list[str]:
    layers = {str(number) for number in range(skipped, encoder.config.num_hidden_layers)}
    if not layers:
        raise FeedsiftError(
            f"skipped_layers must be below the encoder's {encoder.config.num_hidden_layers}"
        )
    return [
        name
        for name, module in encoder.named_modules()
        if isinstance(module, nn.Linear) and layers.intersection(name.split("."))
    ]
