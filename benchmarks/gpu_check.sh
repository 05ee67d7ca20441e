#!/usr/bin/env bash
# Installs from the packages that are there, with no network, then tests and measures the GPU path.
# It needs a C++20 compiler, and names any package that it lacks. DEVICE=cpu tries the script itself.
set -euo pipefail
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
device=${DEVICE:-cuda}
seconds=${MEASURE_SECONDS:-8}

"$python" - "$device" <<'END'
import importlib.util, shutil, sys

needed = ["torch", "numpy", "psutil", "tensorboard", "rich", "tomli_w", "bs4", "platformdirs"]
needed += ["pip", "setuptools", "pybind11", "pytest", "hypothesis"]
missing = [name for name in needed if importlib.util.find_spec(name) is None]
missing += [name for name in ["cmake", "ninja"] if shutil.which(name) is None]
if missing:
    sys.exit(f"gpu_check: not installed: {', '.join(missing)}")
import torch

if sys.argv[1] != "cpu" and not torch.cuda.is_available():
    sys.exit("gpu_check: PyTorch finds no CUDA device")
print(f"Python {sys.version.split()[0]}, torch {torch.__version__}")
END

scratch=$(mktemp -d)
trap 'rm -r "$scratch"' EXIT
# The extension is built in the checkout, and the machine's Python is left as it was.
"$python" -m pip install --quiet --no-index --no-deps --no-build-isolation --disable-pip-version-check \
  --target "$scratch/site" --editable .
export PYTHONPATH=$PWD:$scratch/site${PYTHONPATH:+:$PYTHONPATH}

status=0
side_by_side=$("$python" -c 'import xdist; print("--numprocesses=auto --maxprocesses=8")' 2>/dev/null || true)
# shellcheck disable=SC2086
"$python" -m pytest -q $side_by_side tests/test_graphs.py tests/test_cuda.py || status=1
"$python" -m benchmarks.channel --device "$device" --seconds "$seconds" || status=1
"$python" -m pypolygames train --game=Connect4 --devices="$device" --max_time=$((5 * seconds)) \
  --checkpoint_dir="$scratch/run"
"$python" -m pypolygames eval --checkpoint="$scratch/run" --devices="$device" --num_rollouts_eval=32 \
  --num_game_eval=$((12 * seconds))
exit $status
