"""What the generated sources of every kind of op have in common."""

load("@rules_cc//cc:defs.bzl", "cc_library")
load("//ops:source.bzl", "constant", "source")

def element(dtype):
    """The C++ type of an element."""
    return "ElementOf<DType::%s>" % constant(dtype)

def includes(functions):
    """The lines that include these functions of the catalog."""
    return "".join({'#include "%s"\n' % each.header: None for each in functions}.keys())

def _adder(label):
    return "Add_" + native.package_relative_label(label).name

def kernel_set(name, prelude, statements, **kwargs):
    """Declares a library that defines `void treefold::Add_<name>(KernelList& list)`.

    Args:
      name: the library's; a C++ identifier that no other set has.
      prelude: the text of its source, up to that function.
      statements: the function's.
      **kwargs: for cc_library.
    """
    text = "%snamespace treefold {\nvoid %s(KernelList& list) {\n%s}\n}\n" % (prelude, _adder(name), "".join(statements))
    cc_library(name = name, srcs = [source(name + ".cc", text)], **kwargs)

def device_kernels(name, device, sets, deps = [], **kwargs):
    """Declares a library that defines CpuKernels() or CudaKernels(), from the labels of kernel sets."""
    adders = [_adder(each) for each in sets]
    text = '#include "kernels/kernel.h"\nnamespace treefold {\n%sKernelList %sKernels() {\n  KernelList list;\n%s  return list;\n}\n}\n' % (
        "".join(["void %s(KernelList&);\n" % each for each in adders]),
        device.capitalize(),
        "".join(["  %s(list);\n" % each for each in adders]),
    )
    cc_library(name = name, srcs = [source(name + "_list.cc", text)], deps = ["//kernels:kernel"] + sets + deps, alwayslink = True, **kwargs)
