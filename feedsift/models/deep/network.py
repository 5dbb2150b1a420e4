"""What the training loop and the server need from a torch module."""

import torch
from torch import Tensor, nn

TEXT, CONTEXT = 1, 2  # in the last column of a batch, where 0 is padding


class Network(nn.Module):
    """`features` turns pieces x tokens x columns into a row for each piece; `head` scores it.

    A piece's row must not depend on how much padding follows it.
    """

    head: nn.Linear
    gains_from_bfloat16 = False  # on a CPU, casts cost small layers more than they save

    def features(self, batch: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, batch: Tensor) -> Tensor:
        features = self.features(batch)
        with torch.autocast(batch.device.type, enabled=False):
            logits: Tensor = self.head(features.float())
        return logits

    def for_serving(self, device: torch.device) -> None:
        """Move to the device and optimise for inference. It cannot be trained afterwards."""
        self.requires_grad_(False).eval().to(device)


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    """The mean of pieces x tokens x features over the tokens that `mask` weighs."""
    weights = mask.float() / mask.sum(dim=1, keepdim=True).clamp(min=1e-6)
    return (states * weights.unsqueeze(2)).sum(dim=1)
