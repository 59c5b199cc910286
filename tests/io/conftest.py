"""Writers of XDF and EDF that follow the formats' specifications and share no code with the readers."""

import struct

import numpy as np
import pytest

FORMATS = {"float32": "<f4", "double64": "<f8", "int8": "i1", "int16": "<i2", "int32": "<i4", "int64": "<i8"}


def counted(number):
    return struct.pack("<BB", 1, number) if number < 256 else struct.pack("<BI", 4, number)


class Xdf:
    def __init__(self, path):
        self.path, self.content, self.formats = path, bytearray(b"XDF:"), {}
        self.chunk(1, b"<?xml version='1.0'?><info><version>1.0</version></info>")

    def chunk(self, tag, content):
        self.content += counted(len(content) + 2) + struct.pack("<H", tag) + content
        return self

    def stream(self, number, name, kind="EEG", channels=2, rate=100.0, form="float32"):
        self.formats[number] = form
        xml = (
            f"<info><name>{name}</name><type>{kind}</type><channel_count>{channels}</channel_count>"
            f"<nominal_srate>{rate}</nominal_srate><channel_format>{form}</channel_format>"
            f"<hostname>pc{number}</hostname></info>"
        )
        return self.chunk(2, struct.pack("<I", number) + xml.encode())

    def samples(self, number, values, stamps):
        """A stamp of None is left out, for the reader to deduce."""
        content = bytearray(struct.pack("<I", number) + counted(len(values)))
        for row, stamp in zip(values, stamps, strict=True):
            content += b"\0" if stamp is None else struct.pack("<Bd", 8, stamp)
            if self.formats[number] == "string":
                content += b"".join(counted(len(text.encode())) + text.encode() for text in row)
            else:
                content += np.asarray(row, FORMATS[self.formats[number]]).tobytes()
        return self.chunk(3, content)

    def offset(self, number, time, offset):
        return self.chunk(4, struct.pack("<Idd", number, time, offset))

    def boundary(self):
        return self.chunk(5, bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4"))

    def save(self):
        for number in self.formats:
            self.chunk(6, struct.pack("<I", number) + b"<info><first_timestamp>0</first_timestamp></info>")
        self.path.write_bytes(self.content)
        return self.path


@pytest.fixture(scope="session")
def new_xdf():
    return Xdf


@pytest.fixture
def xdf(tmp_path):
    return Xdf(tmp_path / "run.xdf")


@pytest.fixture
def write_edf(tmp_path):
    """`signals` is label -> (records, samples) counts of one unit each; `notes` is each record's TALs."""

    def write(signals, units, notes=None, kind="", name="run.edf"):
        width = 3 if name.endswith(".bdf") else 2
        blocks = [
            np.asarray(counts, "<i4")[..., None].view("u1")[..., :width].reshape(len(counts), -1)
            for counts in signals.values()
        ]
        labels = list(signals)
        if notes:
            labels, units = [*labels, "EDF Annotations"], [*units, ""]
            blocks.append(np.array([list(note.encode().ljust(60, b"\0")) for note in notes], "u1"))
        count, top = len(labels), 2 ** (8 * width - 1) - 1
        fields = [
            (16, labels),
            (80, [""] * count),
            (8, units),
            *[(8, [end] * count) for end in (-top, top) * 2],
        ]
        fields += [(80, [""] * count), (8, [block.shape[1] // width for block in blocks]), (32, [""] * count)]
        header = ("ÿBIOSEMI" if width == 3 else "0").ljust(168) + f"01.01.2000.00.00{256 * (count + 1):<8}"
        header += f"{kind:<44}{len(blocks[0]):<8}{1:<8}{count:<4}"
        header += "".join(str(value).ljust(size) for size, values in fields for value in values)
        (tmp_path / name).write_bytes(header.encode("latin-1") + np.hstack(blocks).tobytes())
        return tmp_path / name

    return write
