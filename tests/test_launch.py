"""The Slurm recipes, against stand-ins for Slurm's commands."""

import os
import signal
import subprocess
from pathlib import Path

import psutil

from tests.helpers import ROOT, wait_until


def with_commands(**scripts):
    for name, script in scripts.items():
        Path(name).write_text(f'#!/bin/sh\necho "{name} $*" >>calls\n{script}\n')
        Path(name).chmod(0o755)
    job = {"JOB_ID": "7", "JOB_NODELIST": "n[1-2]", "JOB_NUM_NODES": "2", "CPUS_PER_TASK": "4"}
    job |= {"SUBMIT_DIR": "/shared", "ARRAY_JOB_ID": "7", "ARRAY_TASK_ID": "3"}
    path = f"{Path.cwd()}{os.pathsep}{os.environ['PATH']}"
    return (
        os.environ
        | {"PATH": path, "POLL_SECONDS": "0.1"}
        | {f"SLURM_{name}": value for name, value in job.items()}
    )


def test_near_the_time_limit_the_learners_save_and_only_then_requeue():
    environment = with_commands(
        scontrol="printf 'n1\\nn2\\n'",
        scancel="touch told",
        srun="touch started; until [ -e told ]; do sleep 0.1; done; sleep 0.3; echo saved >>calls",
    )
    with subprocess.Popen([ROOT / "launch/learners.sbatch", "--game=Go9"], env=environment) as job:
        wait_until(Path("started").exists)
        job.send_signal(signal.SIGUSR1)
        assert job.wait(60) == 0
    _, started, command, *rest = Path("calls").read_text().splitlines()
    assert "--rdzv-endpoint=n1:29400" in started and command.endswith("--game=Go9")
    assert "-m pypolygames.torchrun" in started  # which waits for the save
    assert rest == ["scancel --signal=TERM 7", "saved", "scontrol requeue 7"]


def test_a_run_that_fails_is_not_requeued():
    environment = with_commands(scontrol="echo n1", srun="exit 2")
    assert subprocess.run([ROOT / "launch/learners.sbatch"], env=environment).returncode == 2
    assert "requeue" not in Path("calls").read_text()


def test_rank_zero_names_its_own_host():
    environment = with_commands(
        scontrol="printf 'n1\\nn2\\n'",
        hostname='echo "$NODE"',
        pypolygames="",
        srun='until [ "$1" = --no-python ]; do shift; done; shift; '
        'NODE=n2 RANK=0 "$@"; NODE=n1 RANK=1 "$@"',
    )
    subprocess.run([ROOT / "launch/learners.sbatch", "--game=a b"], env=environment, check=True)
    assert Path("learner.host").read_text() == "n2\n"
    assert Path("calls").read_text().count("pypolygames train --game=a b\n") == 2


def fleet():
    Path("learner.host").write_text("n1\n")
    Path("queue").write_text("/elsewhere\n/shared\n")
    worker = 'echo "$2" >>joined; exec sleep 100'
    environment = with_commands(pypolygames=worker, squeue="cat queue", scontrol="")
    job = subprocess.Popen([ROOT / "launch/workers.sbatch"], env=environment)
    wait_until(Path("joined").exists, job)
    return job


def test_the_fleet_follows_the_learner_to_another_host_and_ends_with_it():
    with fleet() as job:
        Path("learner.host").write_text("n2\n")
        wait_until(lambda: "n2" in Path("joined").read_text(), job)
        (worker,) = (c for c in psutil.Process(job.pid).children() if "100" in c.cmdline())
        Path("queue").write_text("/elsewhere\n")
        assert job.wait(60) == 0 and not worker.is_running()
    assert Path("joined").read_text().split() == [f"--connect=tcp://n{n}:5555" for n in (1, 2)]


def test_a_worker_is_requeued_at_its_time_limit():
    with fleet() as job:
        job.send_signal(signal.SIGUSR1)
        job.wait(60)
    assert "scontrol requeue 7_3" in Path("calls").read_text()
