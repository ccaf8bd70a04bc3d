import subprocess

import treefold.onnxruntime


def test_a_native_program_registers_the_packages_library_with_the_oldest_host():
    command = ["examples/onnx_provider", treefold.onnxruntime.library_path()]
    version, stock, ours = subprocess.check_output(command, text=True).splitlines()
    assert version.startswith("ONNX Runtime 1.24.")
    assert ours.split() == ["treefold", "5033165.0"]
    assert stock.split()[1] != "5033165.0"
