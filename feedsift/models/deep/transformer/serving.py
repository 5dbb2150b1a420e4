"""BERT, RoBERTa and XLM-R, rearranged for serving.

Queries, keys and values come from one product. On a CPU the pieces lie end to end, so no time goes
to padding, and the weights are laid out for oneDNN once and not on every call.
"""

import math
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, linear, scaled_dot_product_attention

from feedsift.models.devices import has_bfloat16


def is_bert(encoder: Any) -> bool:
    config = encoder.config
    return (
        config.model_type in ("bert", "roberta", "xlm-roberta", "camembert")
        and config.hidden_act == "gelu"
        and getattr(config, "position_embedding_type", "absolute") == "absolute"
        and not getattr(config, "is_decoder", False)
    )


class _Dense:
    """Linear layers with the same input, fused into one product."""

    def __init__(self, *layers: nn.Linear, activated: bool = False) -> None:
        self._weight = torch.cat([layer.weight for layer in layers])
        self._bias = torch.cat([layer.bias for layer in layers])
        self._activated = activated
        if self._weight.is_cpu and torch.backends.mkldnn.is_available():
            self._weight = torch.ops.mkldnn._reorder_linear_weight(self._weight, 256)

    def __call__(self, states: Tensor) -> Tensor:
        if not self._weight.is_mkldnn:
            result = linear(states, self._weight, self._bias)
            return gelu(result) if self._activated else result
        activation, variant = ("gelu", "none") if self._activated else ("none", "")
        fused = torch.ops.mkldnn._linear_pointwise
        return cast(Tensor, fused(states, self._weight, self._bias, activation, [], variant))


class _Layer:
    def __init__(self, layer: Any) -> None:
        attention = layer.attention.self
        self.project = _Dense(attention.query, attention.key, attention.value)
        self._merge = _Dense(layer.attention.output.dense)
        self._widen = _Dense(layer.intermediate.dense, activated=True)
        self._narrow = _Dense(layer.output.dense)
        self._norms: tuple[Callable[[Tensor], Tensor], ...]
        self._norms = layer.attention.output.LayerNorm, layer.output.LayerNorm

    def finish(self, states: Tensor, attended: Tensor) -> Tensor:
        states = self._norms[0](self._merge(attended).add_(states))
        return self._norms[1](self._narrow(self._widen(states)).add_(states))


class ServedBert(nn.Module):
    def __init__(self, encoder: Any, device: torch.device) -> None:
        super().__init__()
        on_cpu = torch.bfloat16 if has_bfloat16(device) else torch.float32
        encoder.to(device, torch.float16 if device.type == "cuda" else on_cpu)
        self.embeddings = encoder.embeddings
        self._heads = encoder.config.num_attention_heads
        self._layers = [_Layer(layer) for layer in encoder.encoder.layer]

    def forward(self, inputs: dict[str, Tensor], mask: Tensor) -> Tensor:
        states = self.embeddings(**inputs)
        # Leaving out the padding needs the lengths, and asking a GPU for them would stall it.
        return self.end_to_end(states, mask) if mask.is_cpu else self.padded(states, mask)

    def padded(self, states: Tensor, mask: Tensor) -> Tensor:
        bias = _attention_bias(mask, states.dtype)
        for layer in self._layers:
            states = layer.finish(states, self._attend(layer.project(states), bias))
        return states

    def end_to_end(self, padded: Tensor, mask: Tensor) -> Tensor:
        """Without padding. Consecutive pieces of equal length share one attention call."""
        lengths, counts = mask.sum(dim=1).unique_consecutive(return_counts=True)
        shapes = list(zip(counts.tolist(), lengths.tolist(), strict=True))
        states = padded[mask]
        for layer in self._layers:
            projected = layer.project(states).float()  # bfloat16 is slower on matrices this small
            runs = projected.split([count * length for count, length in shapes])
            attended = [
                self._attend(run.unflatten(0, shape), None).flatten(0, 1)
                for run, shape in zip(runs, shapes, strict=True)
            ]
            states = layer.finish(states, torch.cat(attended).to(states.dtype))
        padded[mask] = states
        return padded

    def _attend(self, projected: Tensor, mask: Tensor | None) -> Tensor:
        query, key, value = projected.unflatten(2, (3, self._heads, -1)).permute(2, 0, 3, 1, 4)
        return scaled_dot_product_attention(query, key, value, mask).transpose(1, 2).flatten(2)


def _attention_bias(mask: Tensor, dtype: torch.dtype) -> Tensor:
    """Additive, with rows aligned to 8: torch would convert any other mask in every layer."""
    pieces, tokens = mask.shape
    aligned = mask.new_zeros((pieces, 1, 1, 8 * math.ceil(tokens / 8)), dtype=dtype)
    return aligned[..., :tokens].masked_fill_(~mask[:, None, None, :], -math.inf)
