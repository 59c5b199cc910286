"""The likelihood decoder: a candidate's score is the trial's Gaussian log-likelihood under its template."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bci_zs.models.front import Front
from bci_zs.models.space import Space, posterior_readout, principal_roots
from bci_zs.models.splits import Split
from bci_zs.models.templates import Encoder, Slopes
from bci_zs.models.tuning import Request, best, merits
from bci_zs.models.views import View, view_fronts
from bci_zs.models.whitening import Noise, Products

# The first of each is the default.
SHARPNESSES = (1.0, 0.0, 2.5)
SHRINKAGES = (1.5, 0.1, 0.4, 6.0, 40.0)
PENALTIES = (2.0, 0.5, 8.0)
WAVEFORM_SHARES = (0.5, 0.2, 0.8)
NOISE_PENALTY = 0.5  # lighter than a template's, so that what is particular to a class is mostly signal
DOUBT = 0.5


class Part(NamedTuple):
    """A view, and how its features are weighed. The noise of two parts is taken to be independent."""

    view: View
    sharpness: float
    shrinkage: float
    share: float = 1.0


@dataclass(frozen=True)
class LikelihoodPlan:
    parts: tuple[Part, ...]
    penalty: float
    slopes: Slopes = Slopes(1.0, 0.5)

    def validate(self, splits: Sequence[Split]) -> tuple["LikelihoodPlan", list[np.ndarray]]:
        """The plan with its slopes fitted on held-out trials, and each split's scores."""
        products = []
        for split in splits:
            each = [
                next(_noise(split, part.view)[1].products(part.sharpness, [part.shrinkage]))
                for part in self.parts
            ]
            products.append(_join(self.parts, each))
        slopes, scores = Judge(splits, self.penalty).score(products)
        return replace(self, slopes=slopes), scores

    def space(self, split: Split) -> Space:
        fronts, weights, offset, gram = [], [], 0.0, 0.0
        for part in self.parts:
            front, noise = _noise(split, part.view)
            whitened, products = noise.whitened_means(part.sharpness, part.shrinkage)
            fronts.append(front)
            weights.append(part.share * whitened)
            offset, gram = offset + weights[-1] @ noise.centre, gram + part.share * products
        means, axes = principal_roots(gram)
        encoder = Encoder(split, self.penalty)
        mixes, baseline = encoder.trained_mixes(self.slopes)
        learned = mixes @ means
        return Space(
            "likelihood",
            tuple(fronts),
            weights=(axes @ np.hstack(weights)).astype(np.float32),
            offset=axes @ offset,
            attribute_centre=encoder.centre,
            attribute_gain=encoder.gain,
            basis=self.slopes.predicted * encoder.basis @ means,
            origin=(self.slopes.predicted * encoder.intercept + baseline) @ means,
            learned=learned,
            readout=posterior_readout(learned, split.attributes, noise=1.0),
        )

    def details(self) -> dict[str, Any]:
        first = self.parts[0].view
        return {
            "method": "likelihood",
            "features": first.kind if len(self.parts) == 1 else "both",
            "selector": first.selector,
            "penalty": self.penalty,
            "parts": [
                vars(part.view)
                | {"sharpness": part.sharpness, "shrinkage": part.shrinkage, "share": part.share}
                for part in self.parts
            ],
        }


def tune_likelihood(
    whole: Split, splits: Sequence[Split], request: Request
) -> tuple[LikelihoodPlan, np.ndarray]:
    """Tune each kind of features alone, then choose among the kinds and their sum, then the penalty."""
    penalties = [request.penalty] if request.penalty else PENALTIES
    judge = Judge(splits, penalties[0])
    kinds = ["bands", "waveform"] if "both" in request.kinds else request.kinds
    tuned = [_tune_part(whole, judge, kind, request) for kind in kinds]
    sums = {(part,): products for part, products in tuned if part.view.kind in request.kinds}
    if len(sums) > 1:
        single = best(splits, {parts: judge.merits(products) for parts, products in sums.items()})
        sums = {single: sums[single]}
    if "both" in request.kinds:
        (bands, band_products), (waveform, waveform_products) = tuned
        for share in WAVEFORM_SHARES:
            parts = (bands._replace(share=1 - share), waveform._replace(share=share))
            sums[parts] = [_join(parts, each) for each in zip(band_products, waveform_products, strict=True)]
    parts = best(splits, {parts: judge.merits(products) for parts, products in sums.items()}, doubt=1.0)
    options = {
        LikelihoodPlan(parts, penalty): Judge(splits, penalty).merits(sums[parts]) for penalty in penalties
    }
    plan = best(splits, options, DOUBT)
    return plan, options[plan]


def _tune_part(whole: Split, judge: "Judge", kind: str, request: Request) -> tuple[Part, list[Products]]:
    plain = request.selector == "auto" and not request.n_features
    selectors = ["all"] if plain else request.selectors([whole, *judge.splits])
    products: dict[Part, list[Products]] = defaultdict(list)
    for split in judge.splits or [whole]:
        fitted = Encoder(split, NOISE_PENALTY).fitted
        for view, front, rows in view_fronts(split, kind, selectors, request, fitted):
            noise = Noise(split, front(split.X), fitted, rows)
            for sharpness in SHARPNESSES:
                for shrinkage, result in zip(SHRINKAGES, noise.products(sharpness, SHRINKAGES), strict=True):
                    products[Part(view, sharpness, shrinkage)].append(result)
    if not judge.splits:
        return next(iter(products)), []
    part = best(judge.splits, {part: judge.merits(each) for part, each in products.items()}, DOUBT)
    return part, products[part]


def _noise(split: Split, view: View) -> tuple[Front, Noise]:
    fitted = Encoder(split, NOISE_PENALTY).fitted
    request = Request((view.kind,), view.selector, view.n_features, None)
    offered = view_fronts(split, view.kind, [view.selector], request, fitted)
    front, rows = next((front, rows) for other, front, rows in offered if other == view)
    return front, Noise(split, front(split.X), fitted, rows)


def _join(parts: Sequence[Part], products: Sequence[Products]) -> Products:
    pairs = list(zip(parts, products, strict=True))
    return Products(
        np.sum([part.share * each.trials for part, each in pairs], axis=0),
        np.sum([part.share * each.means for part, each in pairs], axis=0),
    )


class Judge:
    """Turns each split's products into held-out scores, with slopes fitted on all splits together."""

    def __init__(self, splits: Sequence[Split], penalty: float) -> None:
        self.splits = splits
        self._encoders = [Encoder(split, penalty) for split in splits]
        self._predicted = [
            encoder.predict(split.table[split.candidates]) if split.unseen else encoder.left_out
            for split, encoder in zip(splits, self._encoders, strict=True)
        ]

    def merits(self, products: Sequence[Products]) -> np.ndarray:
        return merits(self.splits, self.score(products)[1])

    def score(self, products: Sequence[Products]) -> tuple[Slopes, list[np.ndarray]]:
        slopes = self._slopes(products)
        scores = []
        for split, encoder, predicted, each in zip(
            self.splits, self._encoders, self._predicted, products, strict=True
        ):
            mixes, baseline = encoder.trained_mixes(slopes)
            if split.unseen:
                mixes = slopes.predicted * predicted + baseline
            scores.append(each.trials @ mixes.T - np.vecdot(mixes @ each.means, mixes) / 2)
        return slopes, scores

    def _slopes(self, products: Sequence[Products]) -> Slopes:
        if not self.splits:
            return Slopes(1.0, 0.5)
        folds = list(zip(self.splits, self._predicted, products, strict=True))
        unseen, seen = (
            [fold for fold in folds if fold[0].unseen],
            [fold for fold in folds if not fold[0].unseen],
        )
        match = length = 0.0
        for split, mixes, each in unseen or seen:
            match += np.vecdot(each.trials, mixes[split.truth]).sum()
            length += np.vecdot(mixes @ each.means, mixes)[split.truth].sum()
        predicted = _slope(match, length, most=4.0)
        if not seen:
            # With no repeats, what the attributes miss is taken to be as large as what they explain.
            whole = sum(len(split.test) * np.diag(each.means).mean() for split, _, each in unseen)
            return Slopes(predicted, _slope(predicted**2 * length, whole, most=0.5))
        match = length = trials = 0.0
        for split, mixes, each in seen:
            rest = np.eye(len(mixes)) - predicted * mixes
            crossed = rest @ each.means
            match += (
                np.vecdot(each.trials, rest[split.truth]).sum()
                - predicted * np.vecdot(crossed, mixes)[split.truth].sum()
            )
            lengths = np.vecdot(crossed, rest)[split.truth]
            length += lengths.sum()
            trials += lengths @ split.counts[split.truth]
        own, count = _slope(match, length, most=0.99), trials / length if length > 0 else 1
        return Slopes(predicted, own / (count - (count - 1) * own))


def _slope(match: float, length: float, most: float) -> float:
    """A least-squares slope, kept a little above zero (half a standard error) so that an order remains."""
    length = max(length, 1e-12)
    return float(min(max(match / length, 0.5 / np.sqrt(length)), most))
