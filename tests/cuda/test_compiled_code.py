"""What nvcc made of the kernels, read from the library that ships."""

import os
import re
import subprocess
from collections import Counter
from pathlib import Path

import pytest

ARCHITECTURES = os.environ["CUDA_ARCHS"].split(",")
SOURCES = int(os.environ["NUM_SOURCES"])
# A general variant has kernels for rows and columns, and two for merging; a tuned one three for
# rows and one for columns. A map has a packed and a general one for each accumulator.
KERNELS = (
    4 * int(os.environ["NUM_GENERAL"])
    + 4 * int(os.environ["NUM_TUNED"])
    + 2 * int(os.environ["NUM_MAPS"])
)

# Mangled names: the first two values of Access, or the general kernel, which takes any rows.
CONTIGUOUS_ROWS = re.compile(r"RowKernel.*(AccessE[01]E|7General)")
WRITES_ELEMENTS = re.compile(r"Softmax|Standardize|RmsNorm|(Entropy|Norm)Backward")
SIXTEEN_BIT_EXTREME = re.compile(r"RowKernel.*M(ax|in)I.*Float16")


def dump(*options):
    program = Path(os.environ["CUOBJDUMP"]).resolve()
    # It runs nvdisasm from beside itself.
    environment = {"PATH": str(program.parent), "TMPDIR": os.environ["TEST_TMPDIR"]}
    command = [program, *options, os.environ["LIBRARY"]]
    return subprocess.check_output(command, text=True, env=environment)


@pytest.fixture(scope="module")
def ptx():
    return dump("--dump-ptx")


@pytest.fixture(scope="module")
def ptx_opcodes(ptx):
    opcodes = set(re.findall(r"^\s*(?:@\S+ )?([a-z][\w.:]+)\s", ptx, re.MULTILINE))
    assert {"add.rn.f32", "fma.rn.f64"} <= opcodes
    return opcodes


@pytest.fixture(scope="module", params=ARCHITECTURES)
def machine_code(request):
    """The opcodes of each kernel, for one architecture."""
    listing = dump("--dump-sass", f"--gpu-architecture=sm_{request.param}")
    opcode = re.compile(r"\*/ +(?:@\S+ )?([A-Z][\w.]*)")
    functions = listing.split("Function : ")[1:]
    kernels = {text.split()[0]: set(opcode.findall(text)) for text in functions}
    # Only some reducers have these.
    assert len([name for name in kernels if not re.search("LeadPieces|Label", name)]) == KERNELS
    return kernels


def matching(opcodes, pattern):
    return sorted(opcode for opcode in opcodes if re.search(pattern, opcode))


def kernels_with(machine_code, pattern):
    return {name for name, opcodes in machine_code.items() if matching(opcodes, pattern)}


def named(machine_code, *patterns):
    names = {name for name in machine_code if all(p.search(name) for p in patterns)}
    assert names
    return names


def test_later_architectures_have_the_newest_ptx(ptx):
    expected = {str(min(max(map(int, ARCHITECTURES)), 90)): SOURCES}
    assert Counter(re.findall(r"^\.target sm_(\d+)", ptx, re.MULTILINE)) == expected


def test_nothing_is_approximate_or_flushes_to_zero(ptx_opcodes):
    assert matching(ptx_opcodes, r"\.(approx|full|ftz)\b") == []


def test_no_arithmetic_may_be_contracted(ptx_opcodes):
    # Without a rounding mode, the assembler is free to fuse.
    arithmetic = matching(ptx_opcodes, r"^(add|sub|mul|mad|fma|div|rcp)\..*f(16|32|64)")
    assert arithmetic == matching(arithmetic, r"\.rn\.")


def test_no_function_comes_from_the_special_function_unit(machine_code):
    # Its reciprocals only seed the exact divisions.
    assert kernels_with(machine_code, r"^MUFU\.(?!RCP|RSQ)") == set()


def test_there_are_no_atomics(machine_code):
    assert kernels_with(machine_code, r"^(ATOM|RED)[GS]?\b") == set()


def test_no_register_is_spilled(machine_code):
    assert kernels_with(machine_code, r"^(LDL|STL)\b") == set()


def test_contiguous_rows_are_loaded_128_bits_at_a_time(machine_code):
    assert named(machine_code, CONTIGUOUS_ROWS) <= kernels_with(machine_code, r"^LDG.*\.128")


def test_contiguous_rows_are_stored_128_bits_at_a_time(machine_code):
    writers = named(machine_code, CONTIGUOUS_ROWS, WRITES_ELEMENTS)
    assert writers <= kernels_with(machine_code, r"^STG.*\.128")


def test_packed_maps_move_128_bits_at_a_time(machine_code):
    packed = named(machine_code, re.compile("PackedMapKernel"))
    assert packed <= kernels_with(machine_code, r"^LDG.*\.128")
    assert packed <= kernels_with(machine_code, r"^STG.*\.128")


def test_sixteen_bit_extremes_are_not_widened(machine_code):
    assert named(machine_code, SIXTEEN_BIT_EXTREME) <= kernels_with(machine_code, r"HMNMX")
