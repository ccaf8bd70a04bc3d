"""Calls libtreefold.so as a C program would, past all of the Python package's own code."""

import ctypes
from ctypes import POINTER, c_double, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from pathlib import Path

import numpy as np

import treefold

library = ctypes.CDLL(Path(treefold.__file__).parent / "lib/libtreefold.so")
library.treefold_last_error.restype = ctypes.c_char_p

ABI_VERSION = 3
CPU = 1
TYPE_CODES = {"int": 0, "float": 2, "bfloat": 4}


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


class Call(ctypes.Structure):
    _fields_ = (
        ("abi_version", c_int32),
        ("op", c_int32),
        ("inputs", POINTER(DLTensor)),
        ("num_inputs", c_int32),
        ("outputs", POINTER(DLTensor)),
        ("num_outputs", c_int32),
        ("axes", POINTER(c_int64)),
        ("num_axes", c_int32),
        ("keepdims", c_int32),
        ("dtype", c_uint16 * 2),
        ("parameter", POINTER(c_double)),
        ("shard", ctypes.c_void_p),
        ("attributes", ctypes.c_void_p),
        ("num_attributes", c_int32),
    )


def tensors(*arrays):
    def describe(array):
        code, bits = TYPE_CODES[array.dtype.name.rstrip("0123456789")], 8 * array.itemsize
        shape = (c_int64 * array.ndim)(*array.shape)
        return DLTensor(array.ctypes.data, CPU, 0, array.ndim, code, bits, 1, shape)

    return (DLTensor * len(arrays))(*map(describe, arrays))


def run(op, inputs, axis, shape, dtype, eps=None):
    """Takes dense arrays, and returns a new one of this shape and dtype."""
    result = np.empty(shape, dtype)
    number = library.treefold_find_op(op.encode())
    axes = ctypes.pointer(c_int64(axis))
    call = Call(ABI_VERSION, number, tensors(*inputs), len(inputs), tensors(result), 1, axes, 1)
    if eps is not None:
        call.parameter = ctypes.pointer(c_double(eps))
    assert library.treefold_run(ctypes.byref(call), None) == 0, library.treefold_last_error()
    return result
