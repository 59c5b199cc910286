import sys

import pytest
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.dsp import reference
from bci_zs.jit import kernel
from calibration.checkup import check_cache, check_qt, judge_speed, run_check


def test_every_part_is_checked_and_a_missing_liblsl_fails_with_its_fix(monkeypatch, needs_qt):
    monkeypatch.setitem(sys.modules, "pylsl", None)
    monkeypatch.delitem(sys.modules, "bci_zs.lsl.library", raising=False)
    result = CliRunner().invoke(app, ["doctor"], catch_exceptions=False)
    _, liblsl, qt, cache, speed = result.stdout.splitlines()
    assert result.exit_code == 1
    assert liblsl.startswith("problem")
    assert "PYLSL_LIB" in liblsl
    assert qt.startswith("ok")
    assert cache.startswith("ok")
    assert "times real time" in speed


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a screen")
def test_no_screen_is_a_warning(monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    verdict, text = check_qt()
    assert verdict == "warning"
    assert "DISPLAY" in text


def test_a_kernel_that_cannot_be_cached_names_the_variable_to_set(monkeypatch):
    monkeypatch.setattr(reference, "subtract_average", kernel(eval("lambda: 0")))
    verdict, text = check_cache()
    assert verdict == "warning"
    assert "NUMBA_CACHE_DIR" in text


@pytest.mark.parametrize(("update_s", "verdict"), [(0.0002, "ok"), (0.01, "warning"), (0.03, "problem")])
def test_speed_is_judged_against_real_time(update_s, verdict):
    assert judge_speed(update_s).verdict == verdict


def test_a_package_that_does_not_load_is_a_problem(monkeypatch):
    monkeypatch.setitem(sys.modules, "bci_zs.dsp.reference", None)
    assert run_check(check_cache).verdict == "problem"
