"""The learner's end of the client, called by hand on loopback."""

import contextlib
import dataclasses
import json
import pickle
import socket
import stat
import threading
from concurrent.futures import CancelledError
from pathlib import Path

import pytest

from pypolygames import _core
from pypolygames.checkpoint.format import Checkpoint
from pypolygames.errors import UserError
from pypolygames.models.spec import ModelSpec
from pypolygames.training import loop, speed
from pypolygames.training.parts import open_run
from pypolygames.training.workers import protocol, registry, remote, worker
from pypolygames.training.workers.credentials import Credentials, make_credentials
from pypolygames.training.workers.endpoint import ServerAddress
from pypolygames.training.workers.protocol import DisconnectedError
from pypolygames.training.workers.remote import GrpcClient, GrpcServer
from tests.helpers import TINY, free_port, prepare, wait_until

HELLO = protocol.JoinRequest("tester", "")


@contextlib.contextmanager
def learner(**values):
    """It listens, and takes no step unless a test makes it."""
    usual = {"game": "Hex4", "devices": ["cpu"], "blocks": 1, "channels": 8, "batchsize": 16}
    usual |= {"listen": f"tcp://127.0.0.1:{free_port()}", "replay_warmup": 32, "eval_share": 0}
    with open_run(*prepare(usual | values)) as run:
        yield run


def games_of(name):
    """A few games as bytes, their number, and their positions."""
    game = _core.load_game(name)
    checkpoint = Checkpoint.untrained(ModelSpec.default(game, 0, 8), 0)
    params = _core.AssemblerParams()
    params.lockstep, params.outbox, params.warmup = True, True, 40
    assembler = _core.ChannelAssembler(
        speed.native_model(checkpoint, _core.Precision.float32), params
    )
    assembler.start()
    assert assembler.wait_for_batch(1, 60.0)
    return *assembler.take_games(1 << 20), assembler.buffer_num_add()


def first_delivery(client, count):
    return protocol.GamesDelivery(
        "tester", client.join(HELLO).route["session"], 0, 0, count, 0, 0, 0, 0
    )


def test_a_delivery_counts_once_and_stale_games_not_at_all():
    games, count, positions = games_of("Hex4")
    with learner(max_weights_age=100) as run:
        client = GrpcClient(run.workers.endpoint)
        delivery = first_delivery(client, count)
        for number in 0, 0, 1, 0, 1:
            client.deliver(dataclasses.replace(delivery, number=number), games)
        assert run.workers.totals()["worker_positions"] == 2 * positions

        run.self_play.newest.blob, run.self_play.newest.step = b"weights", 100
        run.self_play.budget.level = 7
        reply = client.deliver(dataclasses.replace(delivery, number=2), games)
        assert (reply.step, reply.simulations, client.fetch()) == (100, 7, (b"weights", 100))
        assert (run.workers.totals()["worker_positions"], run.workers.totals()["stale_games"]) == (
            2 * positions,
            count,
        )
        run.self_play.newest.step = 0
        earlier = dataclasses.replace(delivery, number=3, session="earlier")
        assert client.deliver(earlier, games).rejoin and not reply.rejoin
        assert run.workers.totals()["worker_positions"] == 2 * positions


def test_bad_messages_are_refused_whole(monkeypatch):
    games, count, positions = games_of("Hex4")
    with learner() as run:
        client = GrpcClient(run.workers.endpoint)
        delivery = first_delivery(client, count)
        fields = vars(delivery)
        for message, cause in [
            (b"", "no header"),
            (pickle.dumps(fields), "no header"),
            (b"[" * 10_000 + b"\n", "no header"),
            (json.dumps(fields | {"games": -1}).encode() + b"\n", "games is missing or malformed"),
            (json.dumps(fields | {"worker": "\x1b[2J"}).encode() + b"\n", "worker is missing"),
            (protocol.encode(delivery, games[:-1]), "cut short"),
            (protocol.encode(delivery, games + games_of("Hex5")[0]), "do not fit this game"),
        ]:
            with pytest.raises(UserError, match=cause):
                client.call("Deliver", message)
        oversized = bytes(protocol.MOST_MESSAGE_BYTES + 1)
        monkeypatch.setattr(protocol, "MOST_MESSAGE_BYTES", 1 << 30)  # the server has its limit
        with pytest.raises(DisconnectedError, match="larger than max"):
            client.call("Deliver", oversized)
        with pytest.raises(UserError, match="the learner plays Hex4"):
            client.join(protocol.JoinRequest("tester", "Hex5"))
        newer = GrpcClient(run.workers.endpoint)
        newer._metadata = [(remote.VERSION_KEY, str(protocol.VERSION + 1))]
        with pytest.raises(UserError, match="install the same release"):
            newer.join(HELLO)
        assert (run.workers.totals()["worker_positions"], run.workers.totals()["refusals"]) == (
            0,
            9,
        )
        client.deliver(delivery, games)
        assert run.workers.totals()["worker_positions"] == positions


def test_credentials_keep_strangers_out_and_the_token_secret(cli):
    cli("credentials", "own")
    assert "there already" in cli.refusal("credentials", "own")
    assert all(stat.S_IMODE(path.stat().st_mode) == 0o600 for path in Path("own").iterdir())
    make_credentials(Path("other"))
    own, other = (Credentials.read(Path(name), with_key=False) for name in ("own", "other"))

    with learner(credentials="own", checkpoint_dir="run", num_epoch=0) as run:

        def join(credentials):
            endpoint = dataclasses.replace(run.workers.endpoint, credentials=credentials)
            return GrpcClient(endpoint).join(HELLO)

        assert join(own).spec["game"]["name"] == "Hex4"
        with pytest.raises(UserError, match="the token is wrong"):
            join(dataclasses.replace(own, token=other.token))
        with pytest.raises(UserError, match="another certificate"):
            join(other)
        with pytest.raises(UserError, match="has credentials"):
            join(None)
        assert own.token not in repr([run.config.settings, run.workers.endpoint])
        loop.train(run)
    assert "the token is wrong" in Path("run/train.log").read_text()
    assert own.token not in Path("run/train.log").read_text()

    Path("own/learner.key").write_bytes(Path("other/learner.key").read_bytes())
    flags = ["--game=Hex4", f"--listen={run.workers.endpoint.target}", "--credentials=own"]
    assert "not its key's" in cli.refusal("train", *flags)


def test_only_loopback_goes_without_credentials():
    for host in "127.0.0.1", "localhost", "[::1]":
        assert ServerAddress(host, 1).host == host
    for host in "0.0.0.0", "[::]", "192.0.2.1", "localhost.invalid":
        with pytest.raises(UserError, match="not loopback"):
            ServerAddress(host, 1)
        assert ServerAddress(host, 1, insecure=True).host == host


def test_a_port_in_use_is_refused(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"--listen=tcp://127.0.0.1:{taken.getsockname()[1]}"
        assert "the port is in use" in cli.refusal("train", "--game=Hex4", *TINY, listen)


def test_a_worker_obeys_the_throttle_serves_the_league_and_fetches_only_what_is_new(monkeypatch):
    fetched, fetch = [], GrpcClient.fetch
    monkeypatch.setattr(
        GrpcClient,
        "fetch",
        lambda client, member="": fetched.append(member) or fetch(client, member),
    )
    monkeypatch.setattr(GrpcClient, "delivery_seconds", 0.05)

    def poll():
        if stop.is_set():
            raise CancelledError

    def play():
        with contextlib.suppress(CancelledError):
            helper.run()

    def catch_up():
        while run.self_play.assembler.is_holding():
            run.self_play.assembler.sample(8000)
        run.self_play.assembler.sample(2000)

    def after_some_deliveries():
        heard = run.workers._registry._workers
        number = max(entry.last_number for entry in heard.values())
        wait_until(lambda: max(entry.last_number for entry in heard.values()) > number + 10)
        return run.workers.totals()["worker_positions"]

    # The learner's own actors are stopped, so all games are the worker's.
    with learner(tournament_mode=True, num_rollouts=4) as run, contextlib.ExitStack() as stack:
        run.self_play.assembler.restore(games_of("Hex4")[0])
        run.self_play.assembler.close()
        catch_up()
        settings = worker.WorkerCommandSettings(devices=("cpu",), num_threads=1)
        stop = threading.Event()
        helper = worker.Worker(settings, lambda: GrpcClient(run.workers.endpoint, poll), poll)
        (thread := threading.Thread(target=play)).start()
        stack.callback(thread.join)
        stack.callback(stop.set)

        wait_until(
            lambda: (
                run.workers.totals()["worker_positions"] and run.self_play.assembler.is_holding()
            )
        )
        held = after_some_deliveries()
        assert after_some_deliveries() == held and fetched == ["", "0"]

        run.self_play.push_weights(run.state.start.weights, 20)
        rating = run.self_play.actors.league.ratings()["0"]
        catch_up()
        wait_until(
            lambda: len(fetched) == 3 and run.workers.totals()["worker_positions"] > held + 500
        )
        assert fetched[2] == "" and run.self_play.actors.league.ratings()["0"] != rating


def test_workers_are_balanced_and_again_when_some_have_left(monkeypatch):
    now = 0
    monkeypatch.setattr(registry.time, "monotonic", lambda: now)
    balancer = registry.LoadBalancer(3)
    ranks = {name: balancer.rank_for(name) for name in "abcdefghi"}
    assert sorted(ranks.values()) == [0, 0, 0, 1, 1, 1, 2, 2, 2]
    assert {name: balancer.rank_for(name) for name in ranks} == ranks
    for _ in range(3):
        now += protocol.JOIN_SECONDS
        dealt = [balancer.rank_for(name) for name, rank in ranks.items() if rank != 1]
    assert sorted(dealt) == [0, 0, 1, 1, 2, 2]


def test_a_workers_rate_is_its_recent_one(monkeypatch):
    now = 0
    monkeypatch.setattr(registry.time, "monotonic", lambda: now)
    workers = registry.WorkerRegistry()
    for number in range(200):
        now += 0.5
        workers.note("steady", number, 50)
        if number < 100:
            workers.note("gone", number, 50)
    assert workers.speeds() == {"steady": pytest.approx(100, rel=0.05)}


@pytest.mark.parametrize("learner_has_them", [False, True])
def test_credentials_on_one_side_only_are_named(tmp_path, learner_has_them):
    make_credentials(tmp_path / "keys")
    keys, port = Credentials.read(tmp_path / "keys", with_key=True), free_port()
    near, far = (
        ServerAddress("127.0.0.1", port, keys if has else None)
        for has in (learner_has_them, not learner_has_them)
    )
    with contextlib.closing(GrpcServer(near, lambda *_: iter([b""]), print)) as server:
        server.start()
        with (
            contextlib.closing(GrpcClient(far)) as client,
            pytest.raises(UserError, match="--credentials"),
        ):
            client.call("Join", b"")


def test_a_game_too_large_to_send_is_named():
    client = GrpcClient(ServerAddress("127.0.0.1", free_port()))
    with contextlib.closing(client), pytest.raises(UserError, match="one game takes 33 MB"):
        client.call("Deliver", bytes(33 << 20))
