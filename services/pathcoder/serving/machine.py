"""How much of the machine this process may use, by its affinity and its container's limits."""

import math
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_CGROUPS, _OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [*_limits("cpu.max"), *_limits("cpu.cfs_quota_us", "cpu.cfs_period_us", controller="cpu")]
    return min([cores, *(math.ceil(quota / period) for quota, period in quotas)])


def usable_bytes() -> float:
    limits = [*_limits("memory.max"), *_limits("memory.limit_in_bytes", controller="memory")]
    with suppress(AttributeError, ValueError):
        limits.append([os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")])
    return min((size for (size,) in limits), default=math.inf)


def _limits(*names: str, controller: str = "") -> Iterator[list[int]]:
    """The numbers in these files, for each cgroup around this process that sets a limit. Version 1 has controllers."""
    own = Path()
    with suppress(OSError):
        for _, controllers, path in (line.split(":", 2) for line in _OWN_CGROUPS.read_text().splitlines()):
            if controller in controllers.split(","):
                own = Path(path.lstrip("/"))
    for group in (own, *own.parents):
        # No limit is spelled "max", or -1.
        with suppress(OSError, ValueError):
            numbers = [
                int(word) for name in names for word in (_CGROUPS / controller / group / name).read_text().split()
            ]
            if min(numbers) > 0:
                yield numbers
