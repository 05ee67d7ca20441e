"""Uses an installed pypolygames as a new user would: it trains, plays and serves.

Run it with the Python of an environment that has the package and its `web` and `wasm` extras.
"""

import json
import signal
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
COMMAND = Path(sys.executable).with_name("pypolygames")


def run(folder, *arguments, typed=""):
    done = subprocess.run(
        [COMMAND, *arguments], cwd=folder, input=typed, capture_output=True, text=True
    )
    assert done.returncode == 0 and "warning" not in done.stderr.lower(), done.stderr
    return done.stdout


def serve(folder):
    # A shell's background job ignores Ctrl-C, and its children would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    command = [COMMAND, "serve", "--checkpoint=runs/hex5", "--port=0", "--json"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE) as server:
        try:
            url = json.loads(server.stdout.readline())["url"]
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"main.js" in direct.open(url, timeout=60).read()
            for file in CHECKOUT.glob("pypolygames/play/web/static/*"):
                assert direct.open(url + file.name, timeout=60).read() == file.read_bytes()
        finally:
            server.send_signal(signal.SIGINT)


def main():
    import pypolygames

    assert Path(pypolygames.__file__).is_relative_to(sys.prefix), "this is not an installed copy"
    with tempfile.TemporaryDirectory() as folder:
        run(folder, "train", "--game=Hex5", "--num_epoch=1", "--epoch_len=20")
        assert "[" in run(folder, "human", "--checkpoint=runs/hex5", typed="c3\nquit\n")
        serve(folder)
        run(folder, "playtest", "--checkpoint=runs/hex5", "--max_time=1", "--json")
        assert "addEventListener" in Path(folder, "runs/playtests/hex5/report.html").read_text()
        answer = run(folder, "analyze", "--checkpoint=pretrained:Connect4", "--json")
        assert json.loads(answer)["move"] == "4"
        run(folder, "export", "--checkpoint=pretrained:Connect4", "--out=bot.html")
        assert "WebAssembly" in Path(folder, "bot.html").read_text()
        # A game in C++ is compiled against the headers that the package carries.
        assert "keeps the contract" in run(
            folder, "check_game", CHECKOUT / "examples/domineering.cc"
        )
        # Rules in Python are too, and call into the extension.
        report = run(folder, "check_game", CHECKOUT / "examples/pig.py", "--num_games=2", "--json")
        assert json.loads(report)["compiled"]
    print("The installed package trains, plays, serves, playtests and exports.")


if __name__ == "__main__":
    main()
