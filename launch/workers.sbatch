#!/usr/bin/env bash
# A fleet of workers for learners.sbatch, submitted after it and from the same folder. Any of them
# may be pre-empted at any time, at the cost of the games that it had under way.
#   sbatch launch/workers.sbatch --credentials=keys
#SBATCH --job-name=pypolygames-workers
#SBATCH --array=1-100
#SBATCH --cpus-per-task=16
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@60
#SBATCH --open-mode=append
set -uo pipefail

# It may be running, or waiting to run again. A controller that does not answer proves nothing.
learner_is_queued() {
  local folders
  folders=$(squeue --me --noheader --name="${LEARNERS:-pypolygames-learners}" --format=%Z) || return 0
  grep -qFx "$SLURM_SUBMIT_DIR" <<<"$folders"
}

worker=
stop_worker() {
  if [ "$worker" ]; then kill "$worker" && wait "$worker"; fi
  worker=
}
trap stop_worker EXIT
trap 'stop_worker; scontrol requeue "${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"; exit' USR1

host=
while learner_is_queued; do
  # A worker stays with one address, and a requeued learner may land elsewhere.
  if [ -s learner.host ] && [ "$(<learner.host)" != "$host" ]; then
    stop_worker
    host=$(<learner.host)
    pypolygames train --connect="tcp://$host:${PORT:-5555}" "$@" &
    worker=$!
  fi
  sleep "${POLL_SECONDS:-30}" &
  wait $! # which a signal ends
  if [ "$worker" ] && ! kill -0 "$worker" 2>/dev/null; then
    trap - EXIT
    wait "$worker" # it has been refused, or has had its --max_time
    exit
  fi
done
