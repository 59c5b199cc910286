"""Keeping LSL on this computer. By default, liblsl announces and seeks streams on the whole network."""

import configparser
import os

LOCAL_VARIABLE = "BCI_ZS_LSL_LOCAL"


def stay_local() -> None:
    """Confine this process, and those that it starts. It must come before any other use of LSL."""
    os.environ[LOCAL_VARIABLE] = "1"


def local_config(session_id: str | None = None) -> str:
    """Settings with which liblsl sends only to 127.0.0.1. The session stays the user's own unless given."""
    own = configparser.ConfigParser(strict=False, interpolation=None)
    own.read(os.environ.get("LSLAPICFG", "lsl_api.cfg"), encoding="utf-8")
    loopback = "{127.0.0.1}"
    sections: dict[str, dict[str, object]] = {
        "lab": {
            "SessionID": session_id or own.get("lab", "SessionID", fallback="default"),
            "KnownPeers": loopback,
        },
        "multicast": {
            "ResolveScope": "machine",
            "TTLOverride": 0,
            "ListenAddress": "127.0.0.1",
            **dict.fromkeys(("Interfaces", "MachineAddresses", "AddressesOverride"), loopback),
        },
        # Streams are found by trying each port of this range, so none may use another.
        "ports": {"IPv6": "disable", "PortRange": 64, "AllowRandomPorts": 0},
        "tuning": {
            "MulticastMinRTT": 0.02,
            "MulticastMaxRTT": 0.3,
            "UnicastMinRTT": 0.2,
            "UnicastMaxRTT": 0.5,
        },
        "log": {"level": -3},
    }
    return "".join(
        f"[{section}]\n" + "".join(f"{key} = {value}\n" for key, value in values.items())
        for section, values in sections.items()
    )
