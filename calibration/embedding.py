"""Attribute tables for any words, from a small ONNX sentence model. Needs the `embed` extra."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from bci_zs.errors import InputError
from bci_zs.io.failures import reading
from bci_zs.models.scaling import unit_rows
from bci_zs.names import name_key
from calibration.parallel import Progress

MODEL_FILES = ("tokenizer.json", "onnx/model.onnx")
PHRASE = "a {}"  # the article picks the noun out of words such as "saw", "fly" and "train"
MAX_TOKENS = 128
BATCH_TOKENS = 1024
MIN_CLASSES = 8  # of a table that is to be extended
PENALTIES = np.logspace(-2, 1, 10)


class SentenceModel:
    """`source` is a folder that holds the `MODEL_FILES`, or the name of such a model on the Hugging Face hub.

    Its `columns` carry a digest of the weights, so that tables from different models cannot be mixed.
    """

    def __init__(self, source: str) -> None:
        if not all(map(find_spec, ("huggingface_hub", "onnxruntime", "tokenizers"))):
            raise InputError('Embedding words needs the embed extra. In the checkout: pip install ".[embed]"')
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # ONNX Runtime reports its use by default
        import onnxruntime
        import tokenizers

        tokenizer_path, weights_path = (model_file(source, name) for name in MODEL_FILES)
        with reading(tokenizer_path, "a tokenizer"):
            tokenizer = tokenizers.Tokenizer.from_file(str(tokenizer_path))
            tokenizer.padding = None
            tokenizer.truncation = tokenizers.Truncation(max_length=MAX_TOKENS)
            self._tokenizer = tokenizer.compile()
        with reading(weights_path, "an ONNX sentence model"), weights_path.open("rb") as weights:
            self._session = onnxruntime.InferenceSession(weights_path, providers=["CPUExecutionProvider"])
            width = self._mean_states(np.array([self._tokenizer.encode("word").ids])).shape[1]
            digest = hashlib.file_digest(weights, "sha256").hexdigest()[:6]
        self.columns = [f"embedding {digest} {number + 1}" for number in range(width)]

    def embed(self, words: Sequence[str], progress: Progress | None = None) -> np.ndarray:
        """(words, columns), each row at unit length. Words of equal length run together, with no padding."""
        phrases = [PHRASE.format(word.replace("_", " ")) for word in words]
        tokens = [encoding.ids for encoding in self._tokenizer.encode_batch(phrases)]
        by_length = defaultdict(list)
        for row, ids in enumerate(tokens):
            by_length[len(ids)].append(row)
        vectors, done = np.zeros((len(words), len(self.columns))), 0
        for length, rows in by_length.items():
            step = BATCH_TOKENS // length
            for batch in (rows[start : start + step] for start in range(0, len(rows), step)):
                vectors[batch] = self._mean_states(np.array([tokens[row] for row in batch]))
                done += len(batch)
                if progress:
                    progress(done, len(words))
        return unit_rows(vectors)

    def _mean_states(self, ids: np.ndarray) -> np.ndarray:
        ids = ids.astype(np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        wanted = {node.name: inputs[node.name] for node in self._session.get_inputs()}
        return self._session.run(None, wanted)[0].mean(axis=1)


def word_table(
    words: Sequence[str], table: pd.DataFrame | None, model: SentenceModel, progress: Progress | None = None
) -> pd.DataFrame:
    """One row for each word, in the columns of `table`; with no table, the embeddings themselves.

    A word that the table has keeps its row. No row depends on which other words are listed.
    """
    index = pd.Index(words, name="name")
    if table is None or list(table.columns) == model.columns:
        return pd.DataFrame(model.embed(words, progress).round(5), index, model.columns)
    if len(table) < MIN_CLASSES:
        raise InputError(
            f"A table of {len(table)} classes is too small to extend. "
            f"It takes at least {MIN_CLASSES}, and works well with hundreds."
        )
    values = table.to_numpy(float)
    vectors = model.embed([*table.index, *words], progress)
    rows = _estimate(vectors[: len(table)], values, vectors[len(table) :])
    known = dict(zip(map(name_key, table.index), values, strict=True))
    rows = np.array([known.get(name_key(word), row) for word, row in zip(words, rows, strict=True)])
    return pd.DataFrame(rows, index, table.columns)


def _estimate(known: np.ndarray, values: np.ndarray, new: np.ndarray) -> np.ndarray:
    """Ridge from the embeddings `known` to their `values`, applied to `new` and kept in each column's range.

    The penalty is the one that best predicts a class left out. Five digits of the table's range are kept.
    """
    from sklearn.linear_model import RidgeCV

    estimates = RidgeCV(PENALTIES).fit(known, values).predict(new).reshape(len(new), -1)
    decimals = 4 - int(np.floor(np.log10(np.ptp(values) or 1)))
    return estimates.round(decimals).clip(values.min(axis=0), values.max(axis=0))


def model_file(source: str, name: str) -> Path:
    """Where one of the `MODEL_FILES` is. The hub's client downloads it once and keeps it."""
    if Path(source).is_dir():
        return Path(source, name)
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(source, name))
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as its own
        raise InputError(
            f"{source} is not a folder, and its {name} could not be downloaded from the Hugging Face hub. "
            f"Check the name and the connection, or give --model a folder with {' and '.join(MODEL_FILES)}."
        ) from error
