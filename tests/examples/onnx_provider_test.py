import os
import subprocess
from pathlib import Path

import treefold.onnxruntime


def test_a_native_program_registers_the_packages_library_with_the_oldest_host():
    command = ["examples/onnx_provider", treefold.onnxruntime.library_path()]
    version, stock, ours = subprocess.check_output(command, text=True).splitlines()
    assert version.startswith("ONNX Runtime 1.24.")
    assert ours.split() == ["treefold", "5033165.0"]
    assert stock.split()[1] != "5033165.0"


def test_telemetry_is_off_before_the_host_starts():
    """A stand-in takes the host's place, so that nothing is sent if this fails."""
    stand_in = str(Path("tests/examples/libonnx_stand_in.so").resolve())
    environment = os.environ | {"LD_PRELOAD": stand_in, "ORT_DISABLE_TELEMETRY": "0"}
    command = ["examples/onnx_provider", treefold.onnxruntime.library_path()]
    assert subprocess.check_output(command, text=True, env=environment) == "1\n"
