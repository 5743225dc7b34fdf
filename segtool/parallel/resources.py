"""The cores and the memory that this process may use, within the limits of its container."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

BYTES_PER_CORE = 2**29  # what a busy core is allowed: the libraries, a sample of the image, and its tiles in flight

# Linux limits a container through control groups. Version 1 has a tree for each resource, and version 2 has one in all.
GROUPS, MEMBERSHIP = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
QUOTA_FILES = (("cpu.max",), ("cpu.cfs_quota_us", "cpu.cfs_period_us"))
MEMORY_FILES = (
    ("memory.max", "memory.current", "inactive_file"),
    ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
)


def usable_cores() -> int:
    """Return the number of cores that this process may keep busy."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([cores, *_quotas()]) if cores > 1 else 1


def fitting_memory(cores: int) -> int:
    """Return how many of these cores can work in the memory that is free, and at least one."""
    if cores == 1:
        return 1
    import psutil

    free = min([psutil.virtual_memory().available, *_room_in_groups()])
    return max(1, min(cores, free // BYTES_PER_CORE))


def _quotas() -> Iterator[int]:
    for group in _groups("cpu"):
        for names in QUOTA_FILES:
            with suppress(OSError, ValueError):  # the other version's files, or "max"
                quota, period = map(int, " ".join((group / name).read_text() for name in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _room_in_groups() -> Iterator[int]:
    """Cached files count as used, but give way."""
    for group in _groups("memory"):
        for limit, used, cached in MEMORY_FILES:
            with suppress(OSError, ValueError):
                room = int((group / limit).read_text()) - int((group / used).read_text())
                counts = dict(line.split() for line in (group / "memory.stat").read_text().splitlines())
                yield room + int(counts.get(cached, 0))


def _groups(resource: str) -> Iterator[Path]:
    """Yield the folders of this process's group and of those above it, since each may set a limit."""
    with suppress(OSError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, resources, name = line.split(":", 2)
            if not resources or resource in resources.split(","):
                tree, group = GROUPS / resource if resources else GROUPS, Path(name.lstrip("/"))
                yield from (tree / above for above in (group, *group.parents))
