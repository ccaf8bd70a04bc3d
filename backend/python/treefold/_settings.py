"""What describes and configures the library. No setting changes a result."""

from typing import TypedDict

from treefold import _native

__all__ = [
    "cpu_target",
    "cpu_targets",
    "get_num_threads",
    "kernels",
    "reset_stats",
    "set_num_threads",
    "stats",
]


class Stats(TypedDict):
    served: dict[str, int]
    declined: dict[str, dict[str, int]]


def get_num_threads() -> int:
    """How many threads direct calls use. At first, as many as the process has CPUs.

    >>> treefold.get_num_threads() >= 1
    True
    """
    return _native.get_num_threads()


def set_num_threads(count: int, /) -> None:
    """Sets how many threads direct calls use. Under a host, the host's own setting rules.

    >>> treefold.set_num_threads(3)
    >>> treefold.get_num_threads()
    3
    """
    _native.set_num_threads(count)


def cpu_targets() -> list[str]:
    """The instruction sets that this CPU can run, best first.

    >>> treefold.cpu_targets()
    [...'portable']
    """
    return _native.cpu_targets()


def cpu_target() -> str:
    """The instruction set in use: the one that TREEFOLD_CPU_TARGET names, or else the best.

    >>> treefold.cpu_target() in treefold.cpu_targets()
    True
    """
    return _native.cpu_target()


def kernels() -> list[tuple[str, str, str]]:
    """The (op, dtype, device) of every kernel in this build.

    >>> ("softmax", "bfloat16", "cpu") in treefold.kernels()
    True
    """
    return _native.kernels()


def stats() -> Stats:
    """Counts of calls, as {"served": {op: calls}, "declined": {op: {reason: calls}}}.

    A declined call is one that a host's plugin left to the host's own kernel.

    >>> treefold.reset_stats()
    >>> total = treefold.sum([1.0, 2.0])
    >>> treefold.stats()
    {'served': {'sum': 1}, 'declined': {}}
    """
    counts: Stats = {"served": {}, "declined": {}}
    for op, reason, calls in _native.call_counts():
        if reason is None:
            counts["served"][op] = calls
        else:
            counts["declined"].setdefault(op, {})[reason] = calls
    return counts


def reset_stats() -> None:
    """Sets every count of `stats` to zero.

    >>> treefold.reset_stats()
    >>> treefold.stats()
    {'served': {}, 'declined': {}}
    """
    _native.reset_stats()
