#!/usr/bin/env bash
# One rank for each GPU of this machine. The arguments are those of `train`:
#   launch/one_machine.sh --game=Go9 --max_time=3600
# RANKS=2 gives another number of ranks, on CPUs too.
set -euo pipefail

exec python3 -m pypolygames.torchrun --nproc-per-node="${RANKS:-gpu}" --max-restarts=3 \
  -m pypolygames train "$@"
