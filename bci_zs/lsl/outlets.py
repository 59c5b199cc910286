"""Sending a signal, markers or events."""

import socket
from xml.etree import ElementTree

from bci_zs.lsl.library import buffer_seconds, pylsl
from bci_zs.lsl.library import now as now
from bci_zs.stream import Chunk, Signal
from bci_zs.stream_header import signal_to_xml


class Outlet:
    def __init__(self, info: pylsl.StreamInfo) -> None:
        self._outlet = pylsl.StreamOutlet(
            info, max_buffered=buffer_seconds(info.nominal_srate(), info.channel_count())
        )
        self.uid: str = self._outlet.get_info().uid()

    def wait_for_reader(self, wait_s: float) -> bool:
        return self._outlet.wait_for_consumers(wait_s)


class SignalOutlet(Outlet):
    def __init__(self, signal: Signal) -> None:
        info = _info(signal.name, "EEG", len(signal.channels), signal.rate_hz, "float32")
        channels = info.desc().append_child("channels")
        for element in ElementTree.fromstring(signal_to_xml(signal)).iter("channel"):
            channel = channels.append_child("channel")
            for field in element:
                channel.append_child_value(field.tag, field.text)
        super().__init__(info)

    def push(self, chunk: Chunk) -> None:
        self._outlet.push_chunk(chunk.samples, chunk.stamps.tolist())


class TextOutlet(Outlet):
    def __init__(self, name: str, type: str = "Markers") -> None:
        super().__init__(_info(name, type, 1, 0, "string"))

    def push(self, text: str, time: float | None = None) -> None:
        """Stamped now, unless a `time` on LSL's clock is given."""
        self._outlet.push_sample([text], time or 0.0)


def _info(name: str, type: str, channels: int, rate_hz: float, format: str) -> pylsl.StreamInfo:
    """The id stays the same when the program restarts, so that readers can reconnect."""
    return pylsl.StreamInfo(name, type, channels, rate_hz, format, f"{name}@{socket.gethostname()}")
