"""Tuning of the C library's allocator for a process that receives large images."""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def reuse_image_memory() -> None:
    """Stop glibc from returning each image's memory to the system, only to fault it in again for the next."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.malloc_trim(0)  # What loading the kernels has left over is too scattered to hold images.
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)  # The most that it allows.
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
