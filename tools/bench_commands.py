"""Wall time and peak memory of the commands as users run them, on a small, a usual and a tenfold session.

    python tools/bench_commands.py [small] [usual] [tenfold]

Data are simulated, and the tenfold session takes 7 GB of scratch space. LSL stays on this computer.
Memory is that of the largest process, as Linux reports it.
"""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BCI_ZS = [sys.executable, "-m", "bci_zs"]
SESSIONS = {
    "small": "--channels 16 --classes 10 --blocks 3",
    "usual": "--channels 100 --classes 60 --blocks 6",
    "tenfold": "--channels 100 --classes 200 --blocks 18",
}
COMMANDS = (
    "inspect a.xdf",
    "train a.xdf -o a.npz",
    "replay a.npz a.xdf --headless",
    "evaluate a.xdf",
    "compare a.xdf",
)


def timed(command: str, note: str = "", **environment: str) -> None:
    start = time.perf_counter()
    process = subprocess.Popen(
        [*BCI_ZS, *command.split()],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env=os.environ | environment,
    )
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, f"{command} failed"
    print(
        f"  {time.perf_counter() - start:7.2f} s {usage.ru_maxrss / 1024:6.0f} MB   {command}{note}",
        flush=True,
    )


def time_until_ready() -> None:
    """With the simulated amplifier already streaming."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*BCI_ZS, "simulate", "--local", "--channels", "128"], **quiet) as amplifier:
        time.sleep(3)
        start = time.perf_counter()
        command = [*BCI_ZS, "run", "a.npz", "--local", "--headless"]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            assert run.stderr and any(line.startswith("Ready") for line in run.stderr)
            print(f"  {time.perf_counter() - start:7.2f} s             run, until it is ready")
            run.terminate()
        amplifier.terminate()


def main(sessions: list[str]) -> None:
    print("Starting up, and 30 minutes of 128 channels")
    timed("--help")
    timed("demo --headless", ", compiling every kernel", NUMBA_CACHE_DIR=str(Path("cache").resolve()))
    timed("simulate -o a.xdf --channels 128 --seed 7")
    for command in COMMANDS[1:3]:
        timed(command)
    time_until_ready()
    for name in sessions:
        print(name)
        Path("a.xdf").unlink()
        for command in (f"simulate -o a.xdf --seed 7 {SESSIONS[name]}", *COMMANDS):
            timed(command)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main(sys.argv[1:] or list(SESSIONS))
