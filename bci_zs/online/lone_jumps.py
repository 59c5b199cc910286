"""Noticing that the signal's stamps have jumped while the markers' have not.

To the sample clock, that looks just like missing samples. What tells them apart is that markers which used
to arrive at once now all seem late, or early, by the size of the jump.
"""

PROMPT_S = 0.2  # a marker this close to the samples that it arrives among came at once
CONFIRM_S = 1.0  # markers that were merely held up arrive together, so a second witness must come later


class LoneJumps:
    def __init__(self) -> None:
        self._shift_s = 0.0
        self._known_jumps_s: float | None = None  # the sum of the jumps, as of the last prompt marker
        self._suspected_at: float | None = None

    def signal_time(self, time: float, arrival_time: float, jumps_s: float) -> float | None:
        """A marker's time on the signal's stamps, or None while that is in doubt.

        `arrival_time` is the latest stamp when it came, and `jumps_s` the sum of all jumps until then.
        """
        lag_s = arrival_time - (time + self._shift_s)
        new_s = 0.0 if self._known_jumps_s is None else jumps_s - self._known_jumps_s
        if abs(new_s) > 2 * PROMPT_S and abs(lag_s - new_s) < PROMPT_S:
            if self._suspected_at is None:
                self._suspected_at = arrival_time
            if abs(arrival_time - self._suspected_at) < CONFIRM_S:
                return None
            self._shift_s += new_s
            lag_s -= new_s
        if abs(lag_s) < PROMPT_S:
            self._known_jumps_s, self._suspected_at = jumps_s, None
        return time + self._shift_s
