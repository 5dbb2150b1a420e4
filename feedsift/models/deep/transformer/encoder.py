"""A Hugging Face encoder, the mean of its last states, and a linear head."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from feedsift.errors import FeedsiftError
from feedsift.models.deep.network import CONTEXT, Network, masked_mean
from feedsift.models.deep.transformer.serving import ServedBert, is_bert
from feedsift.models.devices import has_bfloat16


class Encoder(Network):
    gains_from_bfloat16 = True

    def __init__(self, encoder: Any, outputs: int, frozen_layers: int) -> None:
        super().__init__()
        encoder.pooler = None
        self.encoder = encoder
        self.head = nn.Linear(encoder.config.hidden_size, outputs)
        self._has_segments = getattr(encoder.config, "type_vocab_size", 0) > 1
        self._freeze(frozen_layers)

    def _freeze(self, layers: int) -> None:
        """Word embeddings stay fixed: tuning only the seen words would misalign the others."""
        self.encoder.get_input_embeddings().requires_grad_(False)
        if layers >= self.encoder.config.num_hidden_layers:
            raise FeedsiftError(
                f"frozen_layers must be below the encoder's {self.encoder.config.num_hidden_layers}"
            )
        for name, weight in self.encoder.named_parameters() if layers else ():
            if str(layers) in name.split("."):
                break
            weight.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        """No dropout: a few epochs do without, and on a CPU it rules out fused attention."""
        return super().train(False)

    def features(self, batch: Tensor) -> Tensor:
        ids, parts = batch.unbind(dim=2)
        mask = parts > 0
        inputs = {"input_ids": ids}
        if self._has_segments:
            inputs["token_type_ids"] = (parts == CONTEXT).long()
        if isinstance(self.encoder, ServedBert):
            return masked_mean(self.encoder(inputs, mask), mask)
        return masked_mean(self.encoder(**inputs, attention_mask=mask).last_hidden_state, mask)

    def for_serving(self, device: torch.device) -> None:
        self.requires_grad_(False).eval()
        self.head.to(device)
        if is_bert(self.encoder):
            self.encoder = ServedBert(self.encoder, device)
        else:  # an unknown design may overflow float16
            self.encoder.to(device, torch.bfloat16 if has_bfloat16(device) else torch.float32)
