"""Fitting the network to recordings, choosing its settings, and testing it on people or times it has not seen."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.attention.fqhnn.network import PAPER, Memory, Network, Settings
from drivelens.attention.fqhnn.quantification import correlation_ratio
from drivelens.attention.levels.level_model import OVERLAP, Form, LevelModel, Reference
from drivelens.attention.levels.recordings import LEVELS, UNLABELLED, Recording
from drivelens.attention.training.plain_baseline import PLAIN_BASELINE, plain_answers
from drivelens.errors import DriveLensError
from drivelens.learning.cards import Evaluation, Source
from drivelens.learning.metrics import Confusion
from drivelens.learning.splits import by_group
from drivelens.progress import Progress, quietly
from drivelens.threads import one_blas_thread

WINDOW_S = 10.0  # the paper's
WINDOW_ROWS = 4, 8  # to choose from when rows have no times
CATEGORY_COUNTS = 5, 4, 7  # the first stands unless another does clearly better
CHOOSING_FOLDS = 3
TEST_SHARE = 0.3  # the end of each recording, when there is only one driver
REFERENCE_WINDOWS = 900

Fold = tuple[list[Recording], list[Recording]]


class Examples(NamedTuple):
    values: Floats
    levels: Ints
    weights: Floats


class Cases(NamedTuple):
    """What gets one verdict: each whole recording, or each window when they do not overlap."""

    rows: list[Floats]
    memberships: list[Floats]
    levels: list[int]


def examples_of(windows: Floats, levels: Ints, form: Form, weights: Floats | None = None) -> Examples:
    """A window's weight is 1 unless given, and is shared by its examples."""
    values = form.examples(windows)
    each = np.repeat(levels, values.shape[1])
    shared = np.repeat((np.ones(len(levels)) if weights is None else weights) / values.shape[1], values.shape[1])
    return Examples(values.reshape(len(each), values.shape[2]), each, shared)


def fit_network(examples: Examples, form: Form) -> Network:
    values, levels, weights = examples
    if not len(levels):
        raise DriveLensError("Too few rows have both measures and a label to learn from.")
    settings = Settings(**PAPER) if form.paper else Settings(form.categories, ordered=form.ordered)
    return Network.fit(values, levels, weights / weights.mean(), len(LEVELS), settings)


def fit(recordings: Sequence[Recording], columns: list[str], form: Form) -> LevelModel:
    """In the improved form, a recording with one label counts once however long it is."""
    whole = not form.paper and _one_level_each(recordings)
    cut = [form.cut(recording, 1 if form.paper else OVERLAP) for recording in recordings]
    parts = [examples_of(*part, form, form.shares(len(part[1])) if whole else None) for part in cut]
    network = fit_network(Examples(*map(np.concatenate, zip(*parts, strict=True))), form)
    if whole and form.long_memory:  # it will judge whole recordings, so it learns from those
        pooled = [np.tensordot(p.weights, network.categories.memberships(p.values), 1) for p in parts if len(p.levels)]
        reference = _reference(network, np.array(pooled), np.concatenate([part.levels[:1] for part in parts]))
        network = replace(network, memory=Memory.of(*reference, len(LEVELS)))
    else:
        step = -(-sum(len(levels) for _, levels in cut) // REFERENCE_WINDOWS)
        sample = [network.categories.memberships(form.examples(windows[::step])).mean(axis=1) for windows, _ in cut]
        reference = _reference(network, np.concatenate(sample), np.concatenate([levels[::step] for _, levels in cut]))
    return LevelModel(columns, recordings[0].hz is not None, form, network, reference)


def _reference(network: Network, memberships: Floats, levels: Ints) -> Reference:
    """Each level weighs what it does in the network."""
    return Reference(memberships, levels, network.class_profiles[0].sum(axis=0)[levels] / np.bincount(levels)[levels])


@one_blas_thread()
def train(recordings: Sequence[Recording], columns: list[str], paper: bool) -> LevelModel:
    """Chooses the settings on held-out parts of these same recordings, then fits them all."""
    timed = recordings[0].hz is not None
    if paper:
        return fit(recordings, columns, Form(WINDOW_S if timed else WINDOW_ROWS[1], paper=True))
    choices = product([WINDOW_S] if timed else WINDOW_ROWS, CATEGORY_COUNTS)
    forms = [Form(window, categories=count, long_memory=not timed, ordered=not timed) for window, count in choices]
    if not timed:
        forms.append(replace(forms[0], ordered=False))
    folds = held_out(recordings, CHOOSING_FOLDS)[0]
    results = {form: _test(folds, columns, form) for form in forms}
    best, usual = max(forms, key=lambda form: results[form].accuracy), results[forms[0]]
    standard_error = np.sqrt(usual.accuracy * (1 - usual.accuracy) / max(np.sum(usual.counts), 1))
    clearly_better = results[best].accuracy > usual.accuracy + standard_error  # or the choice would follow noise
    return fit(recordings, columns, best if clearly_better else forms[0])


def held_out(recordings: Sequence[Recording], count: int = 5) -> tuple[list[Fold], str]:
    """Folds by person or, for one person, one split by time. Also that split in words."""
    drivers = [recording.driver for recording in recordings]
    if len(set(drivers)) == 1:
        earlier, later = (
            [r.part(*shares) for r in recordings] for shares in ((0, 1 - TEST_SHARE), (1 - TEST_SHARE, 1))
        )
        fold = [r for r in earlier if len(r.values)], [r for r in later if len(r.values)]
        return [fold], f"by time: tested on the last {TEST_SHARE:.0%} of each recording, which it did not learn from"
    splits = by_group(drivers, folds=count)
    folds = [([recordings[i] for i in known], [recordings[i] for i in unseen]) for known, unseen in splits]
    return folds, f"by person: tested on new people, with {len(set(drivers))} people in {len(folds)} folds"


@one_blas_thread()
def evaluate(
    recordings: Sequence[Recording], columns: list[str], paper: bool, source: Source, progress: Progress = quietly
) -> Evaluation:
    """Nested: each fold chooses its own settings without seeing its test part."""
    (folds, split), whole = held_out(recordings), _one_level_each(recordings)
    true, found, plain, ratios = [], [], [], []
    for index, (known, unseen) in enumerate(folds):
        progress(index / len(folds), "Testing on held-out data")
        model = train(known, columns, paper)
        learned, tested = _cases(model, known, whole), _cases(model, unseen, whole)
        if tested.levels:
            true += tested.levels
            found += _answers(model, tested)
            plain += plain_answers(learned.rows, learned.levels, tested.rows).tolist()
            ratios.append(correlation_ratio(model.axis.place(np.array(tested.memberships)), np.array(tested.levels)))
    separation = float(np.mean(ratios)) if ratios else np.nan
    return Evaluation(
        title="Each recording" if whole else "Each window",
        source=source,
        split=split + ("" if paper else ". Its settings were chosen without the test data"),
        baseline=PLAIN_BASELINE,
        confusion=Confusion.of_indices(true, found, LEVELS),
        baseline_confusion=Confusion.of_indices(true, plain, LEVELS),
        figures={"Separation of the levels": {"η², from 0 to 1": separation}},
    )


def _test(folds: Sequence[Fold], columns: list[str], form: Form) -> Confusion:
    whole = _one_level_each([recording for part in folds[0] for recording in part])
    true, found = [], []
    for known, unseen in folds:
        model = fit(known, columns, form)
        tested = _cases(model, unseen, whole)
        true += tested.levels
        found += _answers(model, tested)
    return Confusion.of_indices(true, found, LEVELS)


def _answers(model: LevelModel, cases: Cases) -> list[int]:
    return list(model.network.scores(np.array(cases.memberships)).argmax(axis=1)) if cases.levels else []


def _cases(model: LevelModel, recordings: Sequence[Recording], whole: bool) -> Cases:
    cases = Cases([], [], [])
    for recording in recordings:
        if not whole:
            windows, true = model.form.cut(recording, overlap=1)
            cases.rows.extend(windows[..., : len(model.columns)])  # without the running means
            cases.memberships.extend(model.memberships(windows))
            cases.levels.extend(true.tolist())
        elif recording.levels.max() != UNLABELLED and (pooled := model.pooled_memberships(recording)) is not None:
            cases.rows.append(recording.values)
            cases.memberships.append(pooled)
            cases.levels.append(int(recording.levels.max()))
    return cases


def _one_level_each(recordings: Sequence[Recording]) -> bool:
    return all(np.count_nonzero(np.bincount(r.levels[r.levels != UNLABELLED])) <= 1 for r in recordings)
