"""Whether a window can open. Qt aborts its process when it cannot, so the attempt is made in another."""

import os
import re
import subprocess
import sys

ATTEMPT = "from PySide6.QtWidgets import QApplication; QApplication([])"
SCREEN_VARIABLES = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
MISSING_LIBRARY = re.compile(r"(lib[\w+-]+)\.so\.(\d+): cannot open shared object file")


def screen_problem() -> str | None:
    """Why no window can open, in a sentence or two, or None if one can."""
    if sys.platform in ("win32", "darwin"):
        return None
    if not any(os.environ.get(name) for name in SCREEN_VARIABLES):
        return "There is no screen: neither DISPLAY nor WAYLAND_DISPLAY is set."
    try:
        attempt = subprocess.run(
            [sys.executable, "-c", ATTEMPT],
            env=os.environ | {"QT_DEBUG_PLUGINS": "1", "LC_MESSAGES": "C"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=20,
        )
    except subprocess.TimeoutExpired:
        return "The screen does not answer. Check DISPLAY."
    return explain_failure(attempt.stderr) if attempt.returncode else None


def explain_failure(log: str) -> str:
    """The cause and the fix, from what Qt printed as it failed to start."""
    if missing := MISSING_LIBRARY.search(log):
        library, version = missing.groups()
        package = library.lower() + ("-" if library[-1].isdigit() else "") + version
        return (
            f"Qt cannot open a window without {library}.so.{version}. On Debian or Ubuntu: sudo apt install "
            f"{package}. On Fedora: sudo dnf install '*/{library}.so.{version}'."
        )
    if "No module named" in log:
        return "Qt is not installed. Run: pip install PySide6-Essentials"
    named = ", ".join(f"{name}={os.environ[name]}" for name in SCREEN_VARIABLES if os.environ.get(name))
    return f"Qt cannot reach the screen ({named}). Check that it exists and that you may use it."
