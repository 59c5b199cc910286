import pytest

from bci_zs.errors import InputError
from bci_zs.io.settings_file import PRESETS, load_settings, save_settings
from bci_zs.settings import Settings


def test_presets():
    kinds = {name: load_settings(name.upper()).features.kind for name in PRESETS}
    assert kinds == {"ecog": "bands", "eeg": "waveform", "fmri": "auto", "paper": "bands"}
    paper = load_settings("paper")
    assert (paper.decoder.method, paper.decoder.selector) == ("decoding", "attribute-correlation")
    assert paper.signal.mains_hz == ()


def test_overrides_beat_the_file_and_the_file_beats_the_base(tmp_path):
    (tmp_path / "lab.toml").write_bytes("\ufeff[Epoch]\r\nstart_s = 0.1\r\nstop_s = 2\r\n".encode())
    settings = load_settings(tmp_path / "lab.toml", ["epoch.stop_s = 1.2"], base=load_settings("eeg"))
    assert (settings.epoch.start_s, settings.epoch.stop_s, settings.features.kind) == (0.1, 1.2, "waveform")


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("channels.exclude=007, G2", ("007", "G2")),
        ("channels.exclude=[G1,G2]", ("G1", "G2")),
        ('channels.exclude=["a,b"]', ("a,b",)),
        ("signal.mains_hz=50", (50,)),
        ("signal.mains_hz=[]", ()),
        ("signal.reference=None", "none"),
        ("signal.stream=1.50", "1.50"),
        ("decoder.penalty=none", None),
        ("markers.map.Stimulus/S 1.5=NA", {"Stimulus/S 1.5": "NA"}),
        ('markers.map={1 = "cat"}', {"1": "cat"}),
        ("channels.groups.grid=G1,G2", {"grid": ("G1", "G2")}),
    ],
)
def test_values_as_people_type_them_survive_saving(tmp_path, override, expected):
    settings = load_settings(None, [override])
    section, key = override.partition("=")[0].split(".")[:2]
    assert getattr(getattr(settings, section), key) == expected
    save_settings(settings, tmp_path / "saved.toml")
    assert load_settings(tmp_path / "saved.toml") == settings


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("epoch.stop=1", "Did you mean epoch.stop_s"),
        ("penalty=1", "Did you mean decoder.penalty"),
        ("epoch.stop_s", "KEY=VALUE"),
        ("epoch.stop_s=1,2", "epoch.stop_s cannot be '1,2'"),
        ("epoch.stop_s=nan", "epoch.stop_s"),
        ("epoch.stop_s=0", "after start_s"),
        ("features.kind=band", "'bands'"),
        ("channels.groups=G1", "channels.groups.NAME"),
        ("markers.map=absent.csv", "no file absent.csv"),
    ],
)
def test_messages(override, message):
    with pytest.raises(InputError, match=message):
        load_settings(None, [override])


def test_bad_files(tmp_path):
    with pytest.raises(InputError, match="ecog, eeg"):
        load_settings("ecgo")
    for text, message in [("[epoch]\nstop_s = 1,2", "line 2"), ("[epochs]\nstop_s = 1", "mean epoch.stop_s")]:
        (tmp_path / "lab.toml").write_text(text, encoding="utf-8")
        with pytest.raises(InputError, match=message):
            load_settings(tmp_path / "lab.toml")
    (tmp_path / "lab.toml").write_bytes(b"")
    assert load_settings(tmp_path / "lab.toml") == Settings()


@pytest.mark.parametrize("text", ["1,cat\n2,NA", "Code;Class\n1;cat\n2;NA", "word\ttrigger\ncat\t1\nNA\t2"])
def test_a_marker_table_is_found_beside_its_settings(tmp_path, text):
    (tmp_path / "codes.csv").write_text(text, encoding="utf-8")
    (tmp_path / "lab.toml").write_text('markers.map = "codes.csv"', encoding="utf-8")
    assert load_settings(tmp_path / "lab.toml").markers.map == {"1": "cat", "2": "NA"}


def test_a_code_has_one_class(tmp_path):
    (tmp_path / "codes.csv").write_text("1,cat\n2,dog\n1,fox", encoding="utf-8")
    with pytest.raises(InputError, match="Rows 1 and 3"):
        load_settings(None, [f"markers.map={tmp_path / 'codes.csv'}"])


def test_a_marker_map_may_be_two_columns_of_a_wider_table(tmp_path):
    path = tmp_path / "conditions.csv"
    path.write_text("image,Word,trigger,remark\ncat.png,cat,1,\ndog.png,dog,2,new\n", encoding="utf-8")
    assert load_settings(None, [f"markers.map={path}"]).markers.map == {"1": "cat", "2": "dog"}
    for text, message in (("code,class\n", "no markers"), ("code,word,label\n1,a,b\n", "wider table")):
        path.write_text(text, encoding="utf-8")
        with pytest.raises(InputError, match=message):
            load_settings(None, [f"markers.map={path}"])
