"""How hard and how fast the simulator is, on the paper's protocol.

Run: python tools/simulation_accuracy.py
"""

import time

from bci_zs.io.tables.attributes import read_attributes
from bci_zs.settings import Settings
from calibration.data.extraction import recording_trials
from calibration.practice import simulated_recording
from calibration.validation.held_out import unseen_accuracy

SESSIONS = ((64, 0), (64, 1), (64, 2), (100, 3))  # channels and seed


def main() -> None:
    table = read_attributes()
    print("Simulated: 60 classes x 6 blocks, 30 minutes at 1000 Hz; 10 candidates, chance 50")
    print("channels  seed  CPU s to simulate  unseen rank accuracy")
    for channels, seed in SESSIONS:
        recording = simulated_recording(table, channels=channels, seed=seed)
        recording.read(0, 1)
        began = time.process_time()
        for _ in recording.stream():
            pass
        seconds = time.process_time() - began
        accuracy = unseen_accuracy(recording_trials([recording], table, Settings()), table, Settings())
        assert accuracy is not None
        low, high = accuracy.interval
        print(f"{channels:8}  {seed:4}  {seconds:17.1f}  {accuracy.rank_accuracy:.1f} ({low:.0f}-{high:.0f})")


if __name__ == "__main__":
    main()
