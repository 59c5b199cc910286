"""The manual's examples run, its links lead somewhere, and it names every setting."""

import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

from bci_zs.cli.app import app
from bci_zs.settings import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


def test_the_tutorial_and_then_every_python_example_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for line in "".join(blocks(ROOT / "docs" / "tutorial.md", "sh")).splitlines():
        assert CliRunner().invoke(app, shlex.split(line)[1:], catch_exceptions=False).exit_code == 0, line
    assert len((tmp_path / "tuesday.jsonl").read_text().splitlines()) == 200
    assert "Methods" in (tmp_path / "monday.html").read_text(encoding="utf-8")
    for page in PAGES:
        exec(compile("".join(blocks(page, "python")), page.name, "exec"), {})
    assert "elephant" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]


def test_every_setting_is_documented():
    text = (ROOT / "docs" / "settings.md").read_text(encoding="utf-8")
    keys = [f"`{section}.{key}`" for section, values in Settings() for key, _ in values]
    assert [key for key in keys if key not in text] == []
