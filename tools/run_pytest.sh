#!/bin/sh
# Usage: run_pytest.sh PYTHON PACKAGE_FOLDER PYTEST_ARGUMENT...
set -eu
python=${TREEFOLD_TEST_PYTHON:-$1}
export HF_HOME="${HF_HOME:-${XDG_CACHE_HOME:-${HOME:-$TEST_TMPDIR}/.cache}/huggingface}"
export PYTHONPATH="$PWD/$2" PYTHONDONTWRITEBYTECODE=1 HOME="$TEST_TMPDIR"
export HYPOTHESIS_STORAGE_DIRECTORY="$TEST_TMPDIR/hypothesis"
# ONNX Runtime would queue a report of each session and error, and try to upload it.
export ORT_DISABLE_TELEMETRY=1
shift 2
exec "$python" -m pytest -q -p no:cacheprovider --junitxml="$XML_OUTPUT_FILE" "$@"
