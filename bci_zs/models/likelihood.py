"""The likelihood decoder: a candidate's score is the trial's Gaussian log-likelihood under its template.

Templates are mixes of the trained classes' means. So all that tuning needs from the features, however many
there are, is their whitened products with those means.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from bci_zs.models.front import Front
from bci_zs.models.slopes import Judge
from bci_zs.models.space import Space, posterior_readout, principal_roots
from bci_zs.models.splits import FOLDS, Split
from bci_zs.models.templates import Encoder, Slopes
from bci_zs.models.tuning import Request, best, best_scoring
from bci_zs.models.views import View, offers
from bci_zs.models.whitening import Noise, Products

# The first of each is the default.
SHARPNESSES = (0.5, 0.0, 1.0, 2.0, 4.0)
SHRINKAGES = (1.5, 0.02, 0.1, 0.4, 6.0, 40.0)
PENALTIES = (2.0, 0.2, 0.7, 6.0, 20.0)
WAVEFORM_SHARES = (0.5, 0.02, 0.1, 0.25, 0.75, 0.9, 0.98)
NOISE_PENALTY = 0.5  # lighter than a template's, so that what is particular to a class is mostly signal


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
    slopes: Slopes

    def validate(self, splits: Sequence[Split]) -> tuple["LikelihoodPlan", list[np.ndarray]]:
        """The plan with its slopes fitted on held-out trials, and each split's scores."""
        products = [_join(self.parts, [_products(split, part) for part in self.parts]) for split in splits]
        slopes, scores = Judge(splits, self.penalty).score(products)
        return replace(self, slopes=slopes), scores

    def space(self, split: Split) -> Space:
        fronts, weights, offsets, grams = [], [], [], []
        for part in self.parts:
            front, noise = _noise(split, part.view)
            whitened, gram = noise.weights(part.sharpness, part.shrinkage)
            fronts.append(front)
            weights.append(part.share * whitened)
            offsets.append(part.share * whitened @ noise.centre)
            grams.append(part.share * gram)
        means, axes = principal_roots(np.sum(grams, axis=0))
        encoder = Encoder(split, self.penalty)
        mixes, baseline = encoder.trained_mixes(self.slopes)
        return Space(
            "likelihood",
            tuple(fronts),
            weights=(axes @ np.hstack(weights)).astype(np.float32),
            offset=axes @ np.sum(offsets, axis=0),
            attribute_centre=encoder.centre,
            attribute_gain=encoder.gain,
            basis=self.slopes.predicted * encoder.basis @ means,
            origin=(self.slopes.predicted * encoder.intercept + baseline) @ means,
            learned=mixes @ means,
            readout=posterior_readout(mixes @ means, split.attributes),
        )

    def details(self) -> dict[str, Any]:
        first = self.parts[0].view
        return {
            "method": "likelihood",
            "features": first.kind if len(self.parts) == 1 else "both",
            "selector": first.selector,
            "penalty": self.penalty,
            "parts": [
                view._asdict() | {"sharpness": sharpness, "shrinkage": shrinkage, "share": share}
                for view, sharpness, shrinkage, share in self.parts
            ],
        }


def tune_likelihood(
    whole: Split, splits: Sequence[Split], request: Request
) -> tuple[LikelihoodPlan, list[np.ndarray]]:
    """Tune each kind of features alone, choose among the kinds and their sum, then choose the penalty."""
    penalties = (request.penalty,) if request.penalty else PENALTIES
    judge = Judge(splits, penalties[0])
    kinds = ("bands", "waveform") if "both" in request.kinds else request.kinds
    if whole.layout.voxels is not None:
        # Cutting parcels is slow and seldom helps, so they must first win on one fold of each kind.
        pilot = Judge(splits[::FOLDS], penalties[0])
        winner, _ = _tune_part(whole, pilot, kinds[0], replace(request, parcels=True))
        request = replace(request, parcels=bool(winner.view.parcels))
    tuned = dict(_tune_part(whole, judge, kind, request) for kind in kinds)
    sums: dict[tuple[Part, ...], list[Products]] = {}
    if request.kinds != ("both",):
        single = best(splits, {part: judge.merits(products) for part, products in tuned.items()})
        sums[single,] = tuned[single]
    if "both" in request.kinds:
        bands, waveform = tuned
        for share in WAVEFORM_SHARES:
            pair = (bands._replace(share=1 - share), waveform._replace(share=share))
            sums[pair] = [_join(pair, both) for both in zip(*tuned.values(), strict=True)]
    parts = best(splits, {parts: judge.merits(products) for parts, products in sums.items()}, doubt=2)
    plans = {}
    for penalty in penalties:
        slopes, scores = Judge(splits, penalty).score(sums[parts])
        plans[LikelihoodPlan(parts, penalty, slopes)] = scores
    return best_scoring(splits, plans, doubt=1)


def _tune_part(whole: Split, judge: Judge, kind: str, request: Request) -> tuple[Part, list[Products]]:
    # Weighting does a selector's job, so one runs only on request.
    weighted = request.selector == "auto" and not request.n_features
    selectors = ["all"] if weighted else request.selectors([whole, *judge.splits])
    products: dict[Part, list[Products]] = defaultdict(list)
    for split in judge.splits or [whole]:
        fitted = Encoder(split, NOISE_PENALTY).fitted
        for view, front, rows in offers(split, kind, selectors, request, fitted):
            if not judge.splits:
                return Part(view, SHARPNESSES[0], SHRINKAGES[0]), []
            noise = Noise(split, front(split.X), fitted, rows)
            for sharpness in SHARPNESSES:
                for shrinkage, result in zip(SHRINKAGES, noise.products(sharpness, SHRINKAGES), strict=True):
                    products[Part(view, sharpness, shrinkage)].append(result)
    # A small fold may not give every parcellation.
    complete = {part: each for part, each in products.items() if len(each) == len(judge.splits)}
    part = best(judge.splits, {part: judge.merits(each) for part, each in complete.items()}, doubt=1)
    return part, products[part]


def _noise(split: Split, view: View) -> tuple[Front, Noise]:
    fitted = Encoder(split, NOISE_PENALTY).fitted
    request = Request((view.kind,), view.selector, view.n_features, None, parcels=bool(view.parcels))
    offered = offers(split, view.kind, [view.selector], request, fitted)
    _, front, rows = next(offer for offer in offered if offer.view == view)
    return front, Noise(split, front(split.X), fitted, rows)


def _products(split: Split, part: Part) -> Products:
    return next(_noise(split, part.view)[1].products(part.sharpness, [part.shrinkage]))


def _join(parts: Sequence[Part], products: Sequence[Products]) -> Products:
    shares = [part.share for part in parts]
    return Products(*(np.tensordot(shares, stack, axes=1) for stack in zip(*products, strict=True)))
