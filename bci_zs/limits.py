"""The largest inputs that are accepted. Anything beyond is refused before memory is spent on it."""

MAX_CHANNELS = 4096
MIN_RATE_HZ = 32.0
MAX_RATE_HZ = 100_000.0
MAX_CANDIDATES = 200_000
MAX_ATTRIBUTES = 4096
MAX_UNPACKED_BYTES = 4 * 2**30
