"""Checks of what a call does to its process: other threads, memory and the floating-point mode."""

import concurrent.futures
import contextlib
import ctypes
import gc
import mmap
import platform
import sys
import threading

import numpy as np
import pytest

HUGE_LENGTH = 2**31 + 2**20

_libc, _libm = ctypes.CDLL("libc.so.6"), ctypes.CDLL("libm.so.6")

# In glibc's femode_t: the word that is the control register, its bits that are no status flags,
# and those that flush subnormals. Then FE_TOWARDZERO.
_MODE_WORD, _CONTROL_BITS, _FLUSH_BITS, _TOWARDS_ZERO = {
    "x86_64": (1, 0xFFC0, 0x8040, 0xC00),
    "aarch64": (0, 0xFFFFFFFF, 0x1000000, 0xC00000),
}[platform.machine()]


def huge_zeros():
    """HUGE_LENGTH bytes. Pages that are never written take no memory."""
    memory = mmap.mmap(-1, HUGE_LENGTH, mmap.MAP_PRIVATE)
    with contextlib.suppress(OSError):  # Only for speed.
        memory.madvise(mmap.MADV_HUGEPAGE)
    return np.frombuffer(memory, np.uint8)


@contextlib.contextmanager
def meanwhile(*calls):
    """Repeats each call on a thread of its own, from before the block until after it."""
    started, stop = threading.Barrier(len(calls) + 1), threading.Event()

    def repeat(call):
        started.wait()
        call()
        while not stop.is_set():
            call()

    with concurrent.futures.ThreadPoolExecutor(len(calls)) as pool:
        threads = [pool.submit(repeat, call) for call in calls]
        started.wait()
        try:
            yield
        finally:
            stop.set()
    for thread in threads:
        thread.result()


def _float_mode():
    mode = (ctypes.c_uint32 * 2)()
    _libm.fegetmode(mode)
    return mode


@contextlib.contextmanager
def odd_float_mode():
    """This thread flushes subnormals and rounds towards zero, and must still do so at the end."""
    usual, least = _float_mode(), 5e-324
    _libm.fesetround(_TOWARDS_ZERO)
    odd = _float_mode()
    odd[_MODE_WORD] |= _FLUSH_BITS
    _libm.fesetmode(odd)
    try:
        doubled = 2 * least
        yield
        left = _float_mode()
    finally:
        _libm.fesetmode(usual)
    assert doubled == 0
    assert left[_MODE_WORD] & _CONTROL_BITS == odd[_MODE_WORD] & _CONTROL_BITS


class _MallocInfo(ctypes.Structure):
    _fields_ = (
        ("before", ctypes.c_uint * 4),
        ("mapped_bytes", ctypes.c_uint),
        ("between", ctypes.c_uint * 2),
        ("heap_bytes", ctypes.c_uint),
        ("after", ctypes.c_uint * 2),
    )


_libc.mallinfo.restype = _MallocInfo
_SMALLEST_ALLOCATION = 16


def _bytes_in_use():
    gc.collect()
    info = _libc.mallinfo()
    return info.heap_bytes + info.mapped_bytes + _SMALLEST_ALLOCATION * sys.getallocatedblocks()


def assert_memory_is_flat(call, count):
    """Fails if even every second one of `count` calls leaks the smallest allocation."""
    for _ in range(1000):  # Fills the caches.
        call()
    before = _bytes_in_use()
    for _ in range(count):
        call()
    growth = _bytes_in_use() - before
    assert growth < count * _SMALLEST_ALLOCATION // 2, f"{growth / count} bytes for each call"


def failing(error, call):
    """A call that requires `call` to raise. Unlike pytest.raises, it leaves no garbage."""

    def checked():
        with contextlib.suppress(error):
            call()
            pytest.fail(f"no {error.__name__} was raised")

    return checked
