"""Events as lines: rankings on stdout, and the status on stderr."""

import os
import sys
import time
from typing import TextIO

from bci_zs.online.events import Event, Ranking, Status
from bci_zs.online.tally import Tally

SHOWN_CLASSES = 3
STATUS_EVERY_S = 10.0


def say(message: str) -> None:
    _print(message, sys.stderr)


def _print(line: str, stream: TextIO) -> None:
    """A terminal or pipe that has gone must not end a recording."""
    try:
        print(printable(line), file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Terminal:
    def __init__(self) -> None:
        self._tally = Tally()
        self._candidates = 0
        self._status_due = time.monotonic() + STATUS_EVERY_S

    def __call__(self, event: Event) -> None:
        if event["event"] == "status":
            self._show_status(event)
            return
        if event["event"] == "ranking":
            self._tally.add(event)
            self._candidates = event["candidates"]
            outcome = _ranking_text(event)
        elif event["event"] == "rejected":
            outcome = f"rejected: {event['reason']}"
        else:
            outcome = (
                f"decision: {event['choice']} ({event['probability']:.0%} after {event['trials']} trials)"
            )
        when = f"{event['onset']:8.2f} s" if event["trial"] is None else f"trial {event['trial']:<4}"
        _print(f"{when} {event['label'] or '':<14} {outcome}", sys.stdout)

    def _show_status(self, status: Status) -> None:
        if status["message"]:
            say(status["message"])
        if status["connection"] == "ended":
            _print(self._summary(status), sys.stdout)
        elif time.monotonic() > self._status_due:
            self._status_due = time.monotonic() + STATUS_EVERY_S
            parts = [status["connection"], _counts(status), f"backlog {status['backlog_s']:.2f} s"]
            if status["rate_hz"]:
                parts.append(f"{status['rate_hz']:.2f} Hz (nominal {status['nominal_rate_hz']:g})")
            if status["latency_ms"]:
                parts.append(f"latency {status['latency_ms']:.2f} ms")
            say(f"[{'; '.join(parts)}]")

    def _summary(self, status: Status) -> str:
        tally = self._tally
        if not tally.trials:
            return f"{_counts(status)}."
        low, high = tally.interval
        return (
            f"{_counts(status)}. Among {self._candidates} candidates: "
            f"rank accuracy {tally.rank_accuracy:.1f} (95% interval {low:.0f} to {high:.0f}; chance 50), "
            f"top-1 {tally.top1:.1f}% (chance {100 / self._candidates:.2g}%)."
        )


def _ranking_text(ranking: Ranking) -> str:
    leaders = zip(ranking["classes"][:SHOWN_CLASSES], ranking["probabilities"], strict=False)
    place = "" if ranking["rank"] is None else f"rank {ranking['rank']:g} of {ranking['candidates']}"
    return f"{place:<16} " + ", ".join(f"{name} {probability:.0%}" for name, probability in leaders)


def _counts(status: Status) -> str:
    return f"{status['ranked']} ranked, {status['rejected']} rejected, {status['ignored']} markers ignored"


def printable(text: str) -> str:
    """Names come from files and from the network, and must not steer the terminal."""
    return text if text.isprintable() else "".join(each if each.isprintable() else " " for each in text)
