import csv
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import attributes_option, read_attributes, read_candidates, read_words
from bci_zs.io.tables.export import write_table
from bci_zs.names import name_key

NAMES = ["NA", "null", "007", "café", "猫", "ice, cream"]
COLUMNS = ["is it big, heavy?", "Größe"]
VALUES = np.array([[0, 0.25], [1, -1.5], [0.5, 1250], [1e-5, 2], [1, 1.125], [3, 4]])


@pytest.fixture
def file(tmp_path):
    def write(text, name="table.csv"):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return tmp_path / name

    return write


@given(
    marks=st.sampled_from([",.", ";,", ";.", "\t.", "\t,", ",,"]),
    ending=st.sampled_from(["\n", "\r\n", "\r"]),
    bom=st.sampled_from(["", "\ufeff"]),
    title=st.sampled_from([[], [["My table, v2; final"]], [["sep=;"], [], ["By", "me"]]]),
    space=st.sampled_from(["", " ", "\xa0"]),
    margin=st.sampled_from([[], [""]]),
    blank=st.sampled_from([[], [[]], [["", "", ""]]]),
)
def test_every_way_of_saving_gives_the_clean_table(
    tmp_path_factory, marks, ending, bom, title, space, margin, blank
):
    rows = [["name", *COLUMNS]]
    rows += [
        [name, *(f"{value:g}".replace(".", marks[1]) for value in row)]
        for name, row in zip(NAMES, VALUES, strict=True)
    ]
    rows = [[*margin, *(space + cell + space for cell in row), *margin] for row in rows]
    text = io.StringIO()
    csv.writer(text, delimiter=marks[0], lineterminator=ending).writerows(
        title + rows[:3] + blank + rows[3:] + blank
    )
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes((bom + text.getvalue()).encode())
    table = read_attributes(path)
    assert (list(table.index), list(table.columns)) == (NAMES, COLUMNS)
    np.testing.assert_array_equal(table, VALUES)


def test_xlsx_names_stay_as_they_are_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Title"], [], ["name", "a", "b"], [7, 1, "0,5"], [12, 2, 3]]:
        book.active.append(row)
    book.active["A4"].number_format = "000"
    book.save(tmp_path / "table.xlsx")
    assert read_attributes(tmp_path / "table.xlsx").T.to_dict("list") == {"007": [1, 0.5], "12": [2, 3]}


@pytest.mark.parametrize(
    "text",
    [
        "a,name,b\n1.667,cat,2.5\n",
        ",name,a,b\n0,cat,1.667,2.5\n",
        ",a,b\ncat,1.667,2.5\n",
        "name;a;b\ncat;1,667;2,500\n",
    ],
)
def test_other_layouts(file, text):
    assert read_attributes(file(text)).to_dict("index") == {"cat": {"a": 1.667, "b": 2.5}}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,a\ncat,1\n\n Cat,2\n", "'Cat' is in both row 2 and row 4"),
        ("name,a,b\ncat,1,2\ndog,1\n", "Row 3, column 'b' .* is empty"),
        ("name,a,b\ncat,yes,2\n", "Row 2, column 'a' .* holds 'yes'"),
        ("name,a,b\ncat,1,inf\n", "column 'b' .* holds 'inf'"),
        ("name,a,b\ncat,1,2\n,1,2\n", "Row 3 .* no class name"),
        ("name,a,b\ncat,1,2\ndog,1,2,5\n", "Row 3 .* 4 cells"),
        ("name,a,A\ncat,1,2\n", "Columns 2 and 3"),
        ("name,,b\ncat,1,2\n", "Column 2 .* no name"),
        ("cat,1,0\ndog,1,2\n", "Row 1 .* header should be"),
        ('name,a\ncat,"1,250"\n', "decimals or thousands"),
        ("name;a\ncat;1.250\ndog;0,5\n", "one decimal mark"),
        ("name,a\ncat,1\ndog,2\nTotal,3\n", "adds up"),
        ("cat\ndog\n", "one column"),
        ("name,a\n", "no classes"),
        ("\n\n", "empty"),
        ("name,a\ncafé,1\n".encode("cp1252"), "UTF-8"),
    ],
)
def test_messages_name_the_row_or_column(file, text, message):
    with pytest.raises(InputError, match=message):
        read_attributes(file(text))


def test_limits(file, monkeypatch):
    with pytest.raises(InputError, match="limit is 4096"):
        read_attributes(file(",".join(f"a{column}" for column in range(5000))))
    monkeypatch.setattr("bci_zs.io.tables.attributes.MAX_CANDIDATES", 2)
    with pytest.raises(InputError, match="more than 2 classes"):
        read_attributes(file("name,a\ncat,1\ndog,2\nfox,3\n"))


def test_the_option_is_built_in_by_default():
    assert "hammer" in attributes_option(None).index
    assert attributes_option("None") is None


def test_candidates_are_matched_by_name(file):
    model = ["size", "alive"], ["cat", "word"], np.array([[1, 2], [3, 4]])
    names, rows = read_candidates(file("name, ALIVE ,Size\nfox,1,5\n"), *model)
    assert (names, rows.tolist()) == (["fox"], [[5, 1]])
    names, rows = read_candidates(file("Word\n CAT\n"), *model)
    assert (names, rows.tolist()) == (["word", "cat"], [[3, 4], [1, 2]])
    with pytest.raises(InputError, match=r"Missing: alive\. Not in the model: red"):
        read_candidates(file("name,size,red\nfox,1,5\n"), *model)
    with pytest.raises(InputError, match="no attributes for: fox"):
        read_candidates(file("cat\nfox\n"), *model)


@pytest.mark.parametrize(
    "text",
    [
        "NA\nice cream\nclass\nna",
        "My list\n\nWords\nNA\nice cream\nclass",
        "noun,n\nNA,1\nice cream,2\nclass,3",
    ],
)
def test_word_lists(file, text):
    assert read_words(file(text)) == ["NA", "ice cream", "class"]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_written_names_are_no_formulas_and_read_back_the_same(tmp_path, suffix):
    names = ["=1+1", "-ing", "@home", "'=quoted", "'tis", "007", "NA", 'a,"b"']
    table = pd.DataFrame({"+plus": -np.arange(8) / 4, "b": 1.0}, index=pd.Index(names, name="name"))
    path = tmp_path / f"table.{suffix}"
    write_table(table, path)
    pd.testing.assert_frame_equal(read_attributes(path), table)
    read = pd.read_excel if suffix == "xlsx" else pd.read_table if suffix == "tsv" else pd.read_csv
    written = read(path, dtype=str, keep_default_na=False)
    assert not any(name_key(text).startswith(tuple("=+-@")) for text in [*written, *written["name"]])
