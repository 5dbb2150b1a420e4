"""The driver's answers are stood in for; the rest is the installed torch."""

import subprocess
import sys

import pytest
import torch

from feedsift.errors import FeedsiftError
from feedsift.models import devices
from feedsift.models.devices import choose_device, describe_device

DEEP = object()
OLD_DRIVER = "The NVIDIA driver on your system is too old (found version 12020). Please update it"


@pytest.fixture
def machine(monkeypatch):
    def install(answer, name="Some GPU"):
        def capability():
            if isinstance(answer, Exception):
                raise answer
            return answer

        monkeypatch.setattr(torch.cuda, "get_device_capability", capability)
        monkeypatch.setattr(torch.cuda, "get_device_name", lambda: name)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_100", "sm_75", "sm_90a"])

    devices._warn_once.cache_clear()
    yield install
    torch.backends.cuda.enable_cudnn_sdp(True)


@pytest.mark.parametrize("capability", [(7, 5), (9, 0), (12, 0)])
@pytest.mark.parametrize("asked", ["auto", "cuda"])
def test_a_gpu_is_taken_and_named_and_plans_no_attention(machine, asked, capability):
    machine(capability, "NVIDIA H100")
    assert choose_device(asked).type == "cuda"
    assert describe_device(asked, DEEP) == "cuda (NVIDIA H100)"
    assert not torch.backends.cuda.cudnn_sdp_enabled()


def test_the_cpu_can_be_chosen_beside_a_gpu(machine):
    machine((9, 0))
    assert choose_device("cpu").type == describe_device("cpu", DEEP) == "cpu"


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (AssertionError("Torch not compiled with CUDA enabled"), "not compiled with CUDA"),
        (RuntimeError(OLD_DRIVER), "driver on your system is too old"),
        ((7, 0), "Some GPU is too old: it has compute capability 7.0"),
    ],
)
def test_an_unusable_gpu_never_falls_back_in_silence(machine, answer, cause, caplog):
    machine(answer)
    with pytest.raises(FeedsiftError, match=cause):
        choose_device("cuda")
    with caplog.at_level("WARNING"):
        assert choose_device("auto").type == choose_device("auto").type == "cpu"
    [warning] = caplog.messages
    assert cause in warning
    assert cause in describe_device("auto", DEEP)
    assert describe_device("cuda", DEEP).startswith("none")


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_torchs_own_error_on_a_machine_without_a_gpu_is_understood():
    with pytest.raises(FeedsiftError, match=r"no CUDA device: \w.*; use --device cpu"):
        choose_device("cuda")


def test_a_fast_model_is_described_without_torch():
    program = """
import sys
sys.modules["torch"] = None
from feedsift.models.devices import describe_device
print(describe_device("auto", None), describe_device("cuda", None), sep=";")
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed == "cpu;cpu (only a deep model uses the GPU)\n"
