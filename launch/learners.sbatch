#!/usr/bin/env bash
# Learners on Slurm, one rank for each GPU. The job goes back in the queue when it is pre-empted or
# its time is nearly up, and then resumes. Submit it from a shared folder, with `train`'s arguments:
#   sbatch launch/learners.sbatch --game=Go19 --listen=tcp://0.0.0.0:5555 --credentials=keys
#SBATCH --job-name=pypolygames-learners
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=32
#SBATCH --time=24:00:00
#SBATCH --requeue
#SBATCH --signal=B:USR1@180
#SBATCH --open-mode=append
set -uo pipefail

first_host=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
# Workers call rank 0, which the rendezvous may put on any host, so that rank names its own.
# shellcheck disable=SC2016
rank='[ "$RANK" != 0 ] || { hostname >.learner.host && mv .learner.host learner.host; }
exec pypolygames train "$@"'

# Slurm requeues a pre-empted job by itself, after a SIGTERM on which the run saves. Near the time
# limit it sends this script USR1, and the script must do both.
out_of_time=
trap 'out_of_time=yes; scancel --signal=TERM "$SLURM_JOB_ID"' USR1
trap : TERM

srun --cpus-per-task="$SLURM_CPUS_PER_TASK" python3 -m pypolygames.torchrun \
  --nnodes="$SLURM_JOB_NUM_NODES" --nproc-per-node="${RANKS:-gpu}" --max-restarts=3 \
  --rdzv-backend=c10d --rdzv-id="$SLURM_JOB_ID" --rdzv-endpoint="$first_host:29400" \
  --no-python bash -c "$rank" rank "$@" &
step=$!
# A signal ends a `wait`, but not the step.
while wait "$step"; status=$?; kill -0 "$step" 2>/dev/null; do :; done

if [ "$out_of_time" ]; then
  scontrol requeue "$SLURM_JOB_ID"
fi
exit "$status"
