import sys

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from bci_zs import ZeroShotDecoder
from bci_zs.cli.app import app
from bci_zs.errors import InputError
from bci_zs.io.tables.attributes import read_attributes, read_candidates
from bci_zs.models.metrics import rank_accuracy
from calibration.embedding import MODEL_FILES, SentenceModel, model_file, word_table

TABLE = read_attributes()


@pytest.fixture(scope="module")
def folder():
    """Where the default model's files are, downloaded if need be."""
    pytest.importorskip("tokenizers")
    try:
        tokenizer, _ = (model_file("Xenova/all-MiniLM-L6-v2", name) for name in MODEL_FILES)
    except InputError:
        pytest.skip("the sentence model cannot be downloaded")
    return str(tokenizer.parent)


@pytest.fixture(scope="module")
def model(folder):
    return SentenceModel(folder)


def test_related_words_are_close_whatever_else_is_listed(model):
    words = ["cat", "kitten", "hammer", "fire_engine", "very " * 500 + "long", "猫"]
    vectors = model.embed(words)
    assert vectors[0] @ vectors[1] > vectors[0] @ vectors[2] + 0.2
    np.testing.assert_allclose(np.linalg.norm(vectors, axis=1), 1)
    np.testing.assert_allclose(model.embed(["fire engine", "hammer"]), vectors[[3, 2]], atol=1e-5)


def test_known_words_keep_their_rows_and_new_ones_get_sensible_answers(model):
    rows = word_table(["CAT", "leopard", "minivan"], TABLE, model)
    np.testing.assert_array_equal(rows.loc["CAT"], TABLE.loc["cat"])
    assert rows.loc["leopard", "Is it an animal?"] > 3 > rows.loc["minivan", "Is it an animal?"]
    assert rows.loc["minivan", "Is it a machine?"] > rows.loc["leopard", "Is it a machine?"] + 1
    assert 1 <= rows.to_numpy().min() < rows.to_numpy().max() <= 5


def test_a_table_of_embeddings_is_extended_exactly(model):
    extended = word_table(["leopard"], word_table(["cat", "saw"], None, model), model)
    pd.testing.assert_frame_equal(extended, word_table(["leopard"], None, model))


def test_a_tiny_table_is_not_extended(model):
    with pytest.raises(InputError, match="too small"):
        word_table(["leopard"], TABLE[:3], model)


def test_new_words_are_ranked_with_no_retraining(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    known, new = TABLE.drop(TABLE.index[::7]), TABLE[::7]
    known.to_csv("known.csv")
    (tmp_path / "words.txt").write_text("\n".join(new.index), encoding="utf-8")
    command = ["embed", "words.txt", "-o", "new.csv", "--attributes", "known.csv", "--model", folder]
    CliRunner().invoke(app, command, catch_exceptions=False)

    brain = np.random.default_rng(0).standard_normal((TABLE.shape[1], 100))
    decoder = ZeroShotDecoder(known, method="decoding", selector="all", penalty=100)
    ranker = decoder.fit(known.to_numpy() @ brain, known.index).ranker_
    candidates = read_candidates(tmp_path / "new.csv", ranker.attribute_names, ranker.classes, ranker.table)
    scores = ranker.with_candidates(*candidates).scores(np.float32(new.to_numpy() @ brain))
    assert rank_accuracy(scores, np.arange(len(new))).mean() > 85

    CliRunner().invoke(app, [*command, "--append"], catch_exceptions=False)
    assert list(read_attributes("new.csv").index) == [*known.index, *new.index]


@pytest.mark.parametrize("output", ["words.csv", "known.csv", "recording.csv", "model.npz"])
def test_inputs_and_other_files_are_not_overwritten(folder, tmp_path, monkeypatch, output):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("known.csv")
    for name, text in {"words.csv": "leopard", "recording.csv": "time,Cz\n0,1", "model.npz": "PK"}.items():
        (tmp_path / name).write_text(text, encoding="utf-8")
    before = (tmp_path / output).read_bytes()
    command = ["embed", "words.csv", "-o", output, "--attributes", "known.csv", "--model", folder]
    with pytest.raises(InputError, match=output):
        CliRunner().invoke(app, command, catch_exceptions=False)
    assert (tmp_path / output).read_bytes() == before


def test_a_folder_without_a_model_is_named(tmp_path):
    pytest.importorskip("tokenizers")
    with pytest.raises(InputError, match=r"no file .*tokenizer\.json"):
        SentenceModel(str(tmp_path))


def test_without_the_network_the_message_offers_a_folder(cli, tmp_path, monkeypatch):
    pytest.importorskip("tokenizers")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "empty"))
    (tmp_path / "words.txt").write_text("leopard", encoding="utf-8")
    assert "give --model a folder" in cli("embed", "words.txt", "-o", "table.csv", check=False).stderr


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(InputError, match=r"\.\[embed\]"):
        SentenceModel("any")
