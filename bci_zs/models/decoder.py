"""The zero-shot decoder as a scikit-learn estimator."""

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin

from bci_zs.errors import InputError, listing
from bci_zs.models.metrics import softmax
from bci_zs.models.ranker import Ranker
from bci_zs.models.scaling import feature_scaling, scale_attributes
from bci_zs.names import name_key


class ZeroShotDecoder(ClassifierMixin, BaseEstimator):
    def __init__(
        self,
        attributes,
        *,
        method="auto",
        selector="auto",
        n_features=None,
        penalty=None,
        features="auto",
        layout=None,
    ):
        self.attributes = attributes
        self.method = method
        self.selector = selector
        self.n_features = n_features
        self.penalty = penalty
        self.features = features
        self.layout = layout

    def fit(self, X, labels, blocks=None):
        X = np.asarray(X, float)
        names = tuple(map(str, self.attributes.index))
        row = {name_key(name): index for index, name in enumerate(names)}
        if unknown := sorted({str(label) for label in labels if name_key(label) not in row}):
            raise InputError(f"The attribute table has no row for {listing(unknown)}.")
        trained, classes = np.unique([row[name_key(label)] for label in labels], return_inverse=True)
        table = self.attributes.to_numpy(float)
        rows = scale_attributes(table)[trained]
        mean, gain = feature_scaling(X)
        used = np.arange(X.shape[1])
        if self.layout is not None and self.layout.bands_hz:
            used = used[self.layout.band_columns]
        scaled = ((X - mean) * gain)[:, used]
        if self.selector not in ("auto", "all"):
            from bci_zs.models.selectors import order_features

            order = order_features(self.selector, scaled, classes, blocks, rows)[: self.n_features or 100]
            used, scaled = used[order], scaled[:, order]
        method = "encoding" if self.method == "encoding" else "decoding"
        penalty = self.penalty or (3.0 if method == "encoding" else 1000.0)
        source, target = (rows[classes], scaled) if method == "encoding" else (scaled, rows[classes])
        weights = source.T @ np.linalg.solve(source @ source.T + penalty * np.eye(len(X)), target)
        self.ranker_ = Ranker(
            names,
            tuple(names[index] for index in trained),
            tuple(map(str, self.attributes.columns)),
            table,
            names,
            table,
            method,
            X.shape[1],
            used,
            mean[used],
            gain[used],
            weights.T if method == "encoding" else weights,
            0.1,
        )
        self.classes_ = self.attributes.index.to_numpy()
        self.choice_ = {
            "method": method,
            "selector": "all" if self.selector == "auto" else self.selector,
            "n_features": len(used),
            "penalty": penalty,
            "features": "bands",
        }
        return self

    def decision_function(self, X):
        return self.ranker_.scores(np.asarray(X, np.float32))

    def predict_proba(self, X):
        return softmax(self.decision_function(X).astype(float) / self.ranker_.temperature)

    def predict(self, X):
        return self.classes_[self.decision_function(X).argmax(axis=1)]

    def predict_attributes(self, X):
        return self.ranker_.attributes(np.asarray(X, np.float32))

    def describe(self):
        return f"Ridge {self.choice_['method']} on {self.choice_['n_features']} features."
