"""Which back end serves which device."""

import numpy as np
from numpy.typing import NDArray

from wordkin.core.settings import Settings
from wordkin.errors import SettingsError
from wordkin.layers.weights import Weights
from wordkin.training.backends.base import Backend
from wordkin.training.backends.cuda.backend import CudaBackend, check_cuda


def check_device(device: str, settings: Settings) -> None:
    """Refuse a device that cannot train, before any text is read."""
    if device not in ("cpu", "cuda"):
        raise SettingsError(
            f"device must be 'cpu' or 'cuda', not {device!r}. CUDA_VISIBLE_DEVICES chooses among "
            "several GPUs."
        )
    if device == "cuda":
        check_cuda(settings)


def open_backend(
    device: str, settings: Settings, weights: Weights, ids: NDArray[np.int32], longest_sentence: int
) -> Backend:
    if device == "cuda":
        return CudaBackend(settings, weights, ids, longest_sentence)

    from wordkin.training.backends.cpu import CpuBackend  # Numba takes a second to import

    return CpuBackend(settings, weights, ids, longest_sentence)
