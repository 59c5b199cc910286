"""The zero-shot decoder as a scikit-learn estimator."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pydantic import ValidationError
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data
from threadpoolctl import threadpool_limits

from bci_zs.errors import InputError, listing
from bci_zs.layout import Layout
from bci_zs.models.confidence import HeldOut, fit_persistence, fit_temperatures
from bci_zs.models.likelihood import LikelihoodPlan, tune_likelihood
from bci_zs.models.metrics import softmax
from bci_zs.models.ranker import Ranker
from bci_zs.models.ridge import RidgePlan, tune_ridge
from bci_zs.models.splits import Split, tuning_sample, usable_blocks, validation_splits
from bci_zs.models.tuning import Request, best_scoring
from bci_zs.names import name_key
from bci_zs.settings import DecoderSettings, FeatureSettings

Plan = LikelihoodPlan | RidgePlan

KINDS = {
    "bands": "band features",
    "waveform": "waveform features",
    "both": "band and waveform features",
    "given": "features",
}
METHODS = {"likelihood": "The likelihood decoder", "decoding": "Ridge decoding", "encoding": "Ridge encoding"}
RIVALS = {"decoding": 1000.0, "encoding": 3.0}  # the penalties at which `auto` tries the paper's decoders


class ZeroShotDecoder(ClassifierMixin, BaseEstimator):
    """Ranks every class of an attribute table, including those that it was never trained on.

    Whatever is left at "auto" or None is chosen in `fit`, on held-out classes and held-out blocks.

    attributes: a row of numbers for each class, indexed by class name.
    method: "likelihood", or the paper's "decoding" or "encoding".
    selector: "all", or one of the paper's five, which keeps its best `n_features`.
    penalty: the ridge penalty.
    features: "bands", "waveform" or "both", among the columns that `layout` describes.
    """

    def __init__(
        self,
        attributes: pd.DataFrame,
        *,
        method: str = "auto",
        selector: str = "auto",
        n_features: int | None = None,
        penalty: float | None = None,
        features: str = "auto",
        layout: Layout | None = None,
    ) -> None:
        self.attributes = attributes
        self.method = method
        self.selector = selector
        self.n_features = n_features
        self.penalty = penalty
        self.features = features
        self.layout = layout

    def fit(self, X: ArrayLike, y: ArrayLike, blocks: ArrayLike | None = None) -> Self:
        """X is (trials, features), y each trial's class name, and blocks its run or session."""
        whole = self._training_set(X, y, blocks)
        request = self._request(whole)
        # On thousands of small products, NumPy's and SciPy's thread pools only get in each other's way.
        with threadpool_limits(1, user_api="blas"):
            splits = request.possible(validation_splits(whole))
            plan, scores = self._tune(whole, splits, request)
            held = [HeldOut(*pair) for pair in zip(splits, scores, strict=True)]
            space = plan.space(whole)
            trained_temperature, unseen_temperature = fit_temperatures(space, whole, held)
        names = tuple(map(str, self.attributes.index))
        self.ranker_ = Ranker(
            space,
            classes=names,
            trained=tuple(names[row] for row in whole.trained),
            attribute_names=tuple(map(str, self.attributes.columns)),
            table=whole.table,
            n_features=self.n_features_in_,
            trained_temperature=trained_temperature,
            unseen_temperature=unseen_temperature,
            trained_persistence=1 / (1 + float(whole.counts.mean())),
            unseen_persistence=fit_persistence([each for each in held if each.split.unseen]),
            candidates=names,
            rows=whole.table,
        )
        self.classes_ = self.attributes.index.to_numpy()
        self.choice_: dict[str, Any] = plan.details() | {"n_features": len(self.ranker_.used)}
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """(trials, classes) scores, with columns as in `classes_`: every row of the table."""
        features = self._features(X)
        return self.ranker_.scores(features)

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """(trials, classes) calibrated probabilities, taking every class to be equally likely beforehand."""
        return softmax(self.decision_function(X).astype(float) / self.ranker_.temperature)

    def predict(self, X: ArrayLike) -> np.ndarray:
        best_rows = self.decision_function(X).argmax(axis=1)
        return self.classes_[best_rows]

    def predict_attributes(self, X: ArrayLike) -> np.ndarray:
        """(trials, attributes) on the paper's scale, as departures from the trained classes' mean."""
        features = self._features(X)
        return self.ranker_.attributes(features)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: np.ndarray | None = None) -> float:
        """The share of trials whose class comes first among all of the table's."""
        right = self.decision_function(X).argmax(axis=1) == self._rows(y)
        return float(np.average(right, weights=sample_weight))

    def describe(self) -> str:
        """What was chosen, in a sentence."""
        check_is_fitted(self)
        choice = self.choice_
        clauses = [f"{METHODS[choice['method']]} on {choice['n_features']:,} {KINDS[choice['features']]}"]
        if choice["selector"] != "all":
            clauses.append(f"selected by {choice['selector']}")
        for part in choice.get("parts", ()):
            if count := part["filters"]:
                kind = "band" if part["kind"] == "bands" else "spatial"
                clauses.append(f"through {count} learned {kind} filter{'s' * (count > 1)}")
            if part["parcels"]:
                clauses.append(f"averaged in parcels ({part['parcels']})")
        return f"{', '.join(clauses)}, with penalty {choice['penalty']:.3g}."

    def _tune(self, whole: Split, splits: list[Split], request: Request) -> tuple[Plan, list[np.ndarray]]:
        """The best plan, and its held-out scores for each split."""
        if (sample := tuning_sample(whole)) is not whole:
            plan, _ = self._tune(sample, request.possible(validation_splits(sample)), request)
            return plan.validate(splits)
        if self.method in RIVALS:
            return tune_ridge(whole, splits, self.method, request)
        plan, scores = tune_likelihood(whole, splits, request)
        plans: dict[Plan, list[np.ndarray]] = {plan: scores}
        if self.method == "auto":
            kind, selector = plan.details()["features"], plan.details()["selector"]
            for method, penalty in RIVALS.items():
                rival = Request((kind,), selector, request.n_features, request.penalty or penalty)
                plans |= [tune_ridge(whole, splits, method, rival)]
        return best_scoring(splits, plans, doubt=2)

    def _request(self, whole: Split) -> Request:
        try:
            fixed = DecoderSettings.model_validate(
                {name: getattr(self, name) for name in DecoderSettings.model_fields}
            )
            FeatureSettings.model_validate({"kind": self.features})
        except ValidationError as error:
            problem = error.errors()[0]
            name = "features" if problem["loc"] == ("kind",) else problem["loc"][0]
            raise InputError(f"{name}={problem['input']!r} is not valid. {problem['msg']}.") from None
        present = [kind for kind in ("bands", "waveform") if len(whole.columns(kind))]
        if len(present) == 2:
            present.append("both")
        if present and self.features not in ("auto", *present):
            raise InputError(
                f"These trials have only {KINDS[present[0]]}, so {self.features!r} cannot be used."
            )
        kinds = ["given"] if not present else present if self.features == "auto" else [self.features]
        return Request(tuple(kinds), fixed.selector, fixed.n_features, fixed.penalty)

    def _training_set(self, X: ArrayLike, y: ArrayLike, blocks: Any) -> Split:
        X = self._matrix(X)
        classes, layout = self._rows(y), self.layout or Layout()
        if len(classes) != len(X) or (blocks is not None and np.shape(blocks) != classes.shape):
            raise InputError(f"There are {len(X)} trials. Give one label for each, and one block if any.")
        if len(np.unique(classes)) < 2:
            raise InputError(f"Training needs at least two classes, and found only {listing(np.unique(y))}.")
        width = layout.waveform_columns.stop if layout.voxels is None else len(layout.voxels)
        if width and width != X.shape[1]:
            raise InputError(f"The layout describes {width} features, and X has {X.shape[1]}.")
        table = self.attributes.apply(pd.to_numeric, errors="coerce").to_numpy(float)
        if bad := list(self.attributes.index[~np.isfinite(table).all(axis=1)]):
            raise InputError(f"Attributes must all be numbers. Check the rows of {listing(bad)}.")
        return Split(X, classes, usable_blocks(classes, blocks), table, layout, np.arange(len(X)))

    def _rows(self, labels: Any) -> np.ndarray:
        """Each label's row of the table."""
        if not isinstance(self.attributes, pd.DataFrame):
            raise InputError("attributes must be a pandas DataFrame with one row per class, indexed by name.")
        keys = self.attributes.index.map(name_key)
        if keys.has_duplicates:
            raise InputError(f"The attribute table has two rows for {listing(keys[keys.duplicated()])}.")
        labels = np.ravel(labels)
        rows = keys.get_indexer(pd.Index([name_key(label) for label in labels]))
        if (rows < 0).any():
            raise InputError(f"The attribute table has no row for {listing(pd.unique(labels[rows < 0]))}.")
        return rows

    def _features(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        return self._matrix(X, reset=False, ensure_all_finite="allow-nan")

    def _matrix(self, X: ArrayLike, **options: Any) -> np.ndarray:
        try:
            return validate_data(self, X, dtype=np.float32, order="C", **options)
        except ValueError as error:
            raise InputError(f"X must be numbers, (trials, features). {str(error).splitlines()[0]}") from None
