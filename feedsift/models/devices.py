"""Where a network runs, and in which precision. torch is imported only for a deep model."""

import logging
import re
from functools import cache
from typing import TYPE_CHECKING

from feedsift.errors import FeedsiftError
from feedsift.models.interface import Model
from feedsift.settings import Device

if TYPE_CHECKING:
    import torch

log = logging.getLogger(__name__)


def choose_device(device: Device) -> "torch.device":
    import torch

    if device == "cpu":
        return torch.device("cpu")
    if fault := _gpu_fault():
        if device == "cuda":
            raise FeedsiftError(f"--device cuda: {fault}; use --device cpu or auto")
        _warn_once(fault)
        return torch.device("cpu")
    # An H100 prefers cuDNN's attention, which builds a plan for each new shape, and nearly every
    # batch has one. The switch is the whole process's, so `sdpa_kernel` would race with a swap.
    torch.backends.cuda.enable_cudnn_sdp(False)
    return torch.device("cuda")


def describe_device(device: Device, deep: Model | None) -> str:
    """Where a part with this setting runs its deep model, and why if that is no GPU."""
    if device == "cpu":
        return "cpu"
    if deep is None:
        return "cpu (only a deep model uses the GPU)" if device == "cuda" else "cpu"
    if fault := _gpu_fault():
        return f"cpu ({fault})" if device == "auto" else f"none ({fault})"
    import torch

    return f"cuda ({torch.cuda.get_device_name()})"


def has_bfloat16(device: "torch.device") -> bool:
    """Whether the hardware multiplies it natively. Emulated, it is slower than float32."""
    import torch

    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _gpu_fault() -> str | None:
    """Why the GPU cannot be used. `is_available` gives no cause, and misses one that is too old."""
    import torch

    try:
        has = torch.cuda.get_device_capability()
    except (AssertionError, RuntimeError, torch.cuda.DeferredCudaCallError) as error:
        cause = re.split(r"\.\s|\n", str(error))[0]
        return f"no CUDA device: {cause}"
    built = re.findall(r"sm_(\d+)(\d)", " ".join(torch.cuda.get_arch_list()))
    needs = min(((int(major), int(minor)) for major, minor in built), default=has)
    if has < needs:
        return (
            f"{torch.cuda.get_device_name()} is too old: it has compute capability "
            f"{has[0]}.{has[1]}, and torch {torch.__version__} needs {needs[0]}.{needs[1]}"
        )
    return None


@cache
def _warn_once(fault: str) -> None:
    log.warning("the deep model runs on the CPU (%s); --device cpu hides this line", fault)
