import sys
from pathlib import Path

import PySide6
import pytest

from bci_zs.display.screen import SCREEN_VARIABLES, explain_failure, screen_problem

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Other systems always have a screen")


def test_a_working_platform_has_no_problem(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert screen_problem() is None


def test_no_screen(monkeypatch):
    for name in SCREEN_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    assert "no screen" in screen_problem()


def test_a_platform_that_cannot_start_is_named(monkeypatch):
    monkeypatch.setenv("QT_QPA_PLATFORM", "absent")
    assert "QT_QPA_PLATFORM=absent" in screen_problem()


def test_a_missing_xcb_library_names_its_package(monkeypatch, tmp_path):
    """A copy of Qt's own xcb plugin is made to need a library that does not exist."""
    plugin = (Path(PySide6.__file__).parent / "Qt/plugins/platforms/libqxcb.so").read_bytes()
    plugin = plugin.replace(b"libQt6XcbQpa.so.6", b"libxcb-absnt.so.0").replace(b"\x63xcb", b"\x63xcc")
    (tmp_path / "libqxcc.so").write_bytes(plugin)
    monkeypatch.setenv("QT_QPA_PLATFORM_PLUGIN_PATH", str(tmp_path))
    monkeypatch.setenv("QT_QPA_PLATFORM", "xcc")
    assert "apt install libxcb-absnt0" in screen_problem()


@pytest.mark.parametrize(
    ("library", "package"),
    [
        ("libxcb-cursor.so.0", "libxcb-cursor0"),
        ("libxkbcommon-x11.so.0", "libxkbcommon-x11-0"),
        ("libEGL.so.1", "libegl1"),
    ],
)
def test_debian_package_names(library, package):
    assert f"install {package}." in explain_failure(
        f"{library}: cannot open shared object file: No such file"
    )
