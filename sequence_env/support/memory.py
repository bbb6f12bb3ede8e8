"""Refusing an allocation that the system would grant, only to kill the process later."""

import contextlib
from pathlib import Path

_ALWAYS_FITS = 1 << 26
_CGROUPS, _OWN_CGROUP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def require_memory(what: str, size: int) -> None:
    """Raise `MemoryError` unless `size` bytes are free."""
    if size > _ALWAYS_FITS and size > (free := available_memory()):
        raise MemoryError(
            f"{what} needs {size / 1e9:,.1f} GB of memory, but {free / 1e9:,.1f} GB is available"
        )


def available_memory() -> int:
    """In bytes, within the limit of a Linux container or a cluster's job."""
    import psutil

    free = int(psutil.virtual_memory().available)
    with contextlib.suppress(OSError):
        group = Path(_OWN_CGROUP.read_text().strip().rpartition("::/")[2])
        for folder in (group, *group.parents):
            with contextlib.suppress(OSError, ValueError):  # no file, or the word "max"
                limit = int((_CGROUPS / folder / "memory.max").read_text())
                free = min(free, limit - psutil.Process().memory_info().rss)
    return max(free, 0)
