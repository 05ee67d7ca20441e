#!/usr/bin/env bash
# shellcheck disable=SC2016
# Runs the recipes in launch/ under a real Slurm of one node, in namespaces of its own, in about two
# minutes. It needs root, Debian's slurmctld, slurmd, slurm-client and munge, and pypolygames on the path.
set -euo pipefail
if [ "${1:-}" != inside ]; then
  exec unshare --net --uts --pid --fork --mount-proc "$0" inside
fi
launch=$(realpath "$(dirname "$0")/../launch")
cd "$(mktemp -d)"
chmod 755 .
ip link set lo up
# Slurm resolves no name unless some address is not loopback. This one leads nowhere.
ip link add unused up type veth
ip address add 10.0.0.1/24 dev unused
hostname localhost

mungekey --keyfile="$PWD/munge.key"
munged --force --key-file="$PWD/munge.key" --socket="$PWD/munge" --pid-file="$PWD/munge.pid" \
  --log-file="$PWD/munge.log" --seed-file="$PWD/munge.seed"
export SLURM_CONF=$PWD/slurm.conf GLOO_SOCKET_IFNAME=lo RANKS=2 POLL_SECONDS=2
cat >slurm.conf <<END
ClusterName=check
SlurmctldHost=localhost(127.0.0.1)
AuthInfo=socket=$PWD/munge,cred_expire=10
StateSaveLocation=$PWD/state
SlurmdSpoolDir=$PWD/spool
SlurmctldPidFile=$PWD/controller.pid
SlurmdPidFile=$PWD/node.pid
SlurmctldLogFile=$PWD/controller.log
SlurmdLogFile=$PWD/node.log
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=sched_interval=2
MpiDefault=none
NodeName=localhost NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=localhost Default=YES
END
slurmctld
slurmd

await() {
  echo "$SECONDS s: waiting for $1"
  for _ in {1..300}; do
    if eval "$2"; then return; fi
    sleep 1
  done
  tail -n 30 ./*.log ./*.out
  exit 1
}
starts() { grep -c 'the first of 2 ranks' learners.out 2>/dev/null; }

train=(--game=Connect4 --checkpoint_dir=run --blocks=1 --channels=8 --batchsize=16 --epoch_len=50 --saving_period=5)
pypolygames train "${train[@]}" --num_epoch=10
# The limit is a minute and a half in all, and Slurm warns of its own limit within the first minute.
learners=$(grep -v gpus-per-node "$launch/learners.sbatch" |
  sbatch --parsable --nodes=1 --cpus-per-task=2 --time=3 --signal=B:USR1@110 --output=learners.out \
    /dev/stdin "${train[@]}" --init_epoch=5 --max_time=90 --listen=tcp://127.0.0.1:5555)
sbatch --array=1 --cpus-per-task=1 --output=workers.out "$launch/workers.sbatch" --num_threads=1

await "a worker to join" "grep -qs 'plays Connect4' workers.out"
await "the time limit's requeue" '[ "$(starts)" = 2 ]'
await "the worker to return" '[ "$(grep -c "plays Connect4" workers.out)" -ge 2 ]'
scontrol requeue "$learners"
await "a requeue by hand" '[ "$(starts)" = 3 ]'
await "both jobs to end" '[ -z "$(squeue --noheader)" ]'
grep -E 'resuming from|Stopped|Saved' learners.out
# Only the first start went back, and none lost what the one before had saved.
[ "$(grep -c 'What came after epoch' learners.out)" = 1 ]
scontrol show job "$learners" | grep 'JobState=COMPLETED'
