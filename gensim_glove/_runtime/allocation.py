"""Keeping the process near the size of what it holds. glibc reuses freed memory, but seldom gives it back."""

import ctypes
import platform

_WORTH_RELEASING = 2 * 10**7


def release_memory(freed: int) -> None:
    """After about so many bytes were freed: if they are many, give them back to the system."""
    if freed >= _WORTH_RELEASING and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
