import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import uuid
from pathlib import Path

import pytest
from hypothesis import settings

from bci_zs.display.screen import screen_problem
from bci_zs.lsl.local import local_config

# LSL stays on this computer, in a session that no other program shares. Child processes inherit both.
LSL_SESSION = f"tests-{uuid.uuid4()}"
LSL_FOLDER = Path(tempfile.mkdtemp(prefix="bci-zs-tests-"))
(LSL_FOLDER / "lsl_api.cfg").write_text(local_config(LSL_SESSION), encoding="utf-8")
os.environ["LSLAPICFG"] = str(LSL_FOLDER / "lsl_api.cfg")
atexit.register(shutil.rmtree, LSL_FOLDER)
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")

# A bare Linux lacks libraries that Qt needs even with no screen. Everything else can still be tested there.
os.environ["PYTEST_QT_API"] = "pyside6"
QT_PROBLEM = screen_problem()
pytest_plugins = [] if QT_PROBLEM else ["pytestqt.plugin"]
QT_TESTS = ["display/test_screen.py", "display/test_window.py", "calibration/gui/test_seven_steps.py"]
collect_ignore = QT_TESTS if QT_PROBLEM else []


def pytest_terminal_summary(terminalreporter):
    if QT_PROBLEM:
        terminalreporter.write_line(f"The windows were not tested. {QT_PROBLEM}", yellow=True)


@pytest.fixture
def needs_qt():
    if QT_PROBLEM:
        pytest.skip(QT_PROBLEM)


@pytest.fixture(scope="session")
def lsl_session():
    return LSL_SESSION


@pytest.fixture(scope="session")
def data():
    """The folder of public recordings, which is not part of the project."""
    if "BCI_ZS_DATA" not in os.environ:
        pytest.skip("BCI_ZS_DATA is not set")
    return Path(os.environ["BCI_ZS_DATA"]).resolve()


@pytest.fixture
def cli(tmp_path):
    """Run `bci-zs` in its own process, in a scratch folder."""

    def run(*arguments, check=True, timeout=120):
        command = [sys.executable, "-m", "bci_zs", *map(str, arguments)]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=timeout)
        assert "Traceback" not in done.stderr, done.stderr
        assert (done.returncode == 0) == check, done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def toy_model():
    """A model of the four classes in `made_up.session`."""
    from tests.made_up import trained

    return trained()
