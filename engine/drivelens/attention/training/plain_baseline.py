"""What the network has to beat: logistic regression on each input's mean and spread."""

from collections.abc import Sequence

import numpy as np
from sklearn.dummy import DummyClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from drivelens.arrays import Floats, Ints

PLAIN_BASELINE = "Logistic regression on each input's mean and spread"


def plain_answers(known: Sequence[Floats], levels: Sequence[int], unseen: Sequence[Floats]) -> Ints:
    """A level for each unseen case. A case is a window or a whole recording, as rows x columns."""
    classifier = LogisticRegression(max_iter=1000) if len(set(levels)) > 1 else DummyClassifier()
    model = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler(), classifier)
    return np.asarray(model.fit(_summaries(known), levels).predict(_summaries(unseen)))


def _summaries(cases: Sequence[Floats]) -> Floats:
    """Heavy tails are drawn in first, as they are for the network."""
    counts = np.array([len(case) for case in cases])
    rows, starts = np.arcsinh(np.concatenate(cases)), counts.cumsum() - counts
    known = np.add.reduceat(~np.isnan(rows), starts, dtype=float)
    known[known == 0] = np.nan
    mean, mean_square = (np.add.reduceat(np.nan_to_num(rows) ** power, starts) / known for power in (1, 2))
    return np.hstack([mean, np.sqrt(np.maximum(mean_square - mean**2, 0))])
