"""The fast model as a torch module, for training and for the GPU."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn

from feedsift.models.fast.features import Tables
from feedsift.models.fast.kernels import Floats
from feedsift.models.fast.reading import as_matrix, listings
from feedsift.models.interface import CONTEXTUAL, Contexts


class Features:
    """Windows' features on a device. Training passes over them hundreds of times."""

    def __init__(self, matrix: csr_array, device: torch.device) -> None:
        self._matrix = matrix
        self._transposed: Tensor | None = None
        self.tensor = _sparse(matrix, device)

    def times(self, weights: Tensor) -> Tensor:
        product: Tensor = _Product.apply(self, weights)
        return product

    def transposed(self) -> Tensor:
        if self._transposed is None:
            self._transposed = _sparse(self._matrix.T.tocsr(), self.tensor.device)
        return self._transposed


def _sparse(matrix: csr_array, device: torch.device) -> Tensor:
    ends, rows, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
    with warnings.catch_warnings(action="ignore"):  # torch still calls this layout a beta
        tensor = torch.sparse_csr_tensor(ends, rows, values, matrix.shape, check_invariants=False)
        return tensor.to(device)


def _times(matrix: Tensor, dense: Tensor) -> Tensor:
    return torch.stack([matrix @ column.contiguous() for column in dense.T], dim=1)


class _Product(torch.autograd.Function):
    """torch's own gradient would transpose the matrix again at every step."""

    @staticmethod
    def forward(ctx: Any, features: Features, weights: Tensor) -> Tensor:
        ctx.features = features
        return _times(features.tensor, weights)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[None, Tensor]:
        return None, _times(ctx.features.transposed(), gradients[0])


class FastNetwork(nn.Module):
    def __init__(self, weights: Floats, bias: Floats) -> None:
        super().__init__()
        self.weights = nn.Parameter(torch.tensor(weights))
        self.bias = nn.Parameter(torch.tensor(bias))

    def forward(self, features: Features) -> Tensor:
        """Log-odds for each window and detector."""
        return features.times(self.weights) + self.bias

    @torch.inference_mode()
    def logits(
        self, tables: Tables, detectors: Sequence[str], texts: Sequence[str], contexts: Contexts
    ) -> Floats:
        """Log-odds for each post and detector, as `kernels.score` gives them."""
        device = self.weights.device
        found = np.empty((len(texts), len(detectors)), np.float32)
        is_contextual = np.array([name in CONTEXTUAL for name in detectors])
        for contextual in set(is_contextual.tolist()):
            highest = torch.full(found.shape, -torch.inf, device=device)
            for listing in listings(tables, texts, contexts, contextual):
                matrix = as_matrix(listing)
                matrix.sum_duplicates()
                windows = self(Features(matrix, device))
                owners = torch.from_numpy(listing.owners).to(device)
                highest.scatter_reduce_(0, owners[:, None].expand_as(windows), windows, "amax")
            np.copyto(found, highest.cpu().numpy(), where=is_contextual == contextual)
        return found
