#!/usr/bin/env bash
# Builds from the packages that are installed, with no network, then tests and measures the GPU path.
# It needs a C++20 compiler, CMake, pybind11, pytest and the package's own dependencies.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
device=${DEVICE:-cuda}

"$python" - "$device" <<'END'
import importlib.util, shutil, sys

needed = ["torch", "numpy", "psutil", "tensorboard", "rich", "tomli_w", "bs4", "pybind11", "pytest"]
missing = [name for name in needed if importlib.util.find_spec(name) is None]
missing += [name for name in ["cmake"] if shutil.which(name) is None]
if missing:
    sys.exit(f"gpu_check: not installed: {', '.join(missing)}")
import torch

if sys.argv[1] != "cpu" and not torch.cuda.is_available():
    sys.exit("gpu_check: PyTorch finds no CUDA device")
print(f"Python {sys.version.split()[0]}, torch {torch.__version__}")
END

cmake -B build/gpu -DPython_EXECUTABLE="$(command -v "$python")" --log-level=WARNING
cmake --build build/gpu --target _core --parallel "$(getconf _NPROCESSORS_ONLN)" >/dev/null
cmake --install build/gpu --prefix .

status=0
"$python" -m pytest -q tests/test_cuda.py || status=1
"$python" -m benchmarks.channel --device "$device" || status=1
run=$(mktemp -d)
trap 'rm -r "$run"' EXIT
"$python" -m pypolygames train --game=Connect4 --devices="$device" --max_time=40 --checkpoint_dir="$run"
"$python" -m pypolygames eval --checkpoint="$run" --devices="$device" --num_rollouts_eval=32
exit $status
