"""Getting the most out of the processor."""

import ctypes
import sys

import torch


def has_bfloat16(device: str) -> bool:
    """A CPU without the instructions emulates them far more slowly than it does float32."""
    return device != "cpu" or torch.cpu._is_avx512_bf16_supported()


def keep_freed_memory() -> None:
    """glibc would hand each large tensor back to the kernel, and fault it in again a step later."""
    if sys.platform == "linux":
        trim_threshold, mmap_max = -1, -4
        ctypes.CDLL(None).mallopt(trim_threshold, 2**31 - 1)
        ctypes.CDLL(None).mallopt(mmap_max, 0)
