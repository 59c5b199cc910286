"""Loading pylsl. The other modules get it from here, so that it is always configured first."""

import os

from bci_zs.errors import InputError
from bci_zs.lsl.local import LOCAL_VARIABLE, local_config

try:
    import pylsl as pylsl
    from pylsl.util import LostError as LostError
    from pylsl.util import TimeoutError as NoAnswerError  # noqa: F401
except (ImportError, RuntimeError, OSError) as error:
    raise InputError(
        "Live streams need the liblsl library, which could not be loaded. Install it with "
        "'conda install -c conda-forge liblsl' or from https://github.com/sccn/liblsl/releases, "
        "and set PYLSL_LIB to the library's file."
    ) from error

if os.environ.get(LOCAL_VARIABLE):
    pylsl.set_config_content(local_config())

FORMATS = ("undefined", "float32", "double64", "string", "int32", "int16", "int8", "int64")
BUFFER_BYTES = 2**28


def now() -> float:
    """LSL's clock on this computer, in seconds."""
    return pylsl.local_clock()


def buffer_seconds(rate_hz: float, channels: int) -> int:
    """How much a stream may queue for a reader that has stalled."""
    return int(min(360, max(10, BUFFER_BYTES / (4 * channels * (rate_hz or 1)))))
