"""The peak memory of a child process, on Unix."""

import resource
import sys

# `ru_maxrss` is in bytes on macOS, and in kilobytes elsewhere.
_MAXRSS_UNIT_BYTES = 1 if sys.platform == "darwin" else 1000


def get_peak_memory_bytes(usage: resource.struct_rusage) -> int:
    """Return the maximum resident set size in `usage`."""
    return usage.ru_maxrss * _MAXRSS_UNIT_BYTES
