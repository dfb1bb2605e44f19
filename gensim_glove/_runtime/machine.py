"""The cores and memory that this process may use, which under Docker or Slurm are fewer than the machine has."""

import ctypes
import math
import os
import platform
from collections.abc import Iterator
from pathlib import Path

import psutil

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")

_WORTH_RELEASING = 2 * 10**7  # bytes; less is nothing beside the interpreter


def available_memory() -> int:
    """Bytes of memory."""
    limits = [psutil.virtual_memory().total]
    for group in _control_groups("memory"):
        limits += _numbers(group / "memory.max") + _numbers(group / "memory.limit_in_bytes")
    return int(min(limits))


def available_cores() -> int:
    """How many threads can run at once."""
    limits = [os.process_cpu_count() or 1]
    for group in _control_groups("cpu"):
        version_1 = _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        match _numbers(group / "cpu.max") or version_1:
            case [quota, period]:
                limits.append(math.ceil(quota / period))
    return min(limits)


def _control_groups(controller: str) -> Iterator[Path]:
    """The folders of the process's Linux control groups, version 1 or 2, and of all groups above them."""
    for line in _read(_OWN_GROUPS).splitlines():
        _, controllers, name = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = Path(name.lstrip("/"))
            yield from (_GROUPS / controllers / level for level in (group, *group.parents))


def _numbers(path: Path) -> list[int]:
    """The limits in a file, where "max" and -1 stand for none."""
    return [int(field) for field in _read(path).split() if field.isdigit()]


def _read(path: Path) -> str:
    return path.read_text() if os.access(path, os.R_OK) else ""


def release_memory(freed: int) -> None:
    """After about so many bytes were freed: if they are many, give them back to the system."""
    if freed >= _WORTH_RELEASING and platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
