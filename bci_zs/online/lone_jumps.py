"""Noticing that the signal's stamps have jumped while the markers' have not.

To the sample clock, that looks just like missing samples. What tells them apart is that markers which used
to arrive with a steady lag now all seem later, or earlier, by the size of the jump.
"""

from collections import deque
from statistics import median

STEADY_S = 0.125  # lags this close together count as the same
KEPT_LAGS = 10
CONFIRM_S = 1.0  # markers that were merely held up arrive together, so a second witness must come later


class LoneJumps:
    def __init__(self) -> None:
        self._shift_s = 0.0
        self._lags: deque[float] = deque(maxlen=KEPT_LAGS)
        self._known_jumps_s = 0.0
        self._doubted_at: float | None = None

    def signal_time(self, time: float, arrival_time: float, jumps_s: float) -> float | None:
        """A marker's time on the signal's stamps, or None while that is in doubt.

        `arrival_time` is the latest stamp when it came, and `jumps_s` the sum of all jumps until then.
        """
        lag_s, jump_s = arrival_time - time - self._shift_s, jumps_s - self._known_jumps_s
        if self._shift_s and self._is_usual(lag_s + self._shift_s):
            self._shift_s = 0.0  # the markers have followed after all
        elif abs(jump_s) > 2 * STEADY_S and self._are_steady() and not self._is_usual(lag_s):
            caught_up = jump_s > 0 and abs(lag_s) < abs(lag_s - jump_s)  # a sender that dropped its backlog
            alone = self._is_usual(lag_s - jump_s) and not caught_up
            if alone or jump_s < 0:  # after a jump back, a marker that was held up may mean either side
                self._doubted_at = arrival_time if self._doubted_at is None else self._doubted_at
                if abs(arrival_time - self._doubted_at) < CONFIRM_S:
                    return None
                self._shift_s += jump_s * alone
        self._known_jumps_s, self._doubted_at = jumps_s, None
        self._lags.append(arrival_time - time - self._shift_s)
        return time + self._shift_s

    def _are_steady(self) -> bool:
        lags = self._lags
        return len(lags) > 1 and max(lags) - min(lags) < STEADY_S and abs(lags[-1]) < CONFIRM_S

    def _is_usual(self, lag_s: float) -> bool:
        return abs(lag_s - median(self._lags)) < STEADY_S
