"""Refusing an allocation that the system would grant, only to kill the process later."""

import contextlib
from collections.abc import Iterator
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
    for file in _limit_files():
        with contextlib.suppress(OSError, ValueError):  # no file, or the word "max"
            free = min(free, int(file.read_text()) - psutil.Process().memory_info().rss)
    return max(free, 0)


def _limit_files() -> Iterator[Path]:
    """Of this process's control group and of those above it, in version 2 and in version 1."""
    with contextlib.suppress(OSError):
        for line in _OWN_CGROUP.read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            group = Path(name.lstrip("/"))
            for folder in (group, *group.parents):
                if not controllers:
                    yield _CGROUPS / folder / "memory.max"
                elif "memory" in controllers.split(","):
                    yield _CGROUPS / controllers / folder / "memory.limit_in_bytes"
