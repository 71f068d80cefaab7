"""The size of the machine that this process runs on."""

import os


def machine_cores() -> int:
    return os.process_cpu_count() or 1


def usable_memory() -> int:
    """Three quarters of it; the rest is for the system and the supervisors."""
    return os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * 3 // 4
