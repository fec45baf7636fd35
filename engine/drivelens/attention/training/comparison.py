"""The paper's comparison: the FQHNN against an LSTM, for four lengths of window. Importing this imports JAX."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import jax.numpy as jnp
import numpy as np

from drivelens.arrays import Floats, Ints
from drivelens.attention.faces.geometry import PARAMETERS
from drivelens.attention.levels.level_model import Form
from drivelens.attention.levels.readiness import READINESS_COLUMNS
from drivelens.attention.levels.recordings import LEVELS, Recording
from drivelens.attention.training.fitting import examples_of, fit_network, held_out
from drivelens.errors import DriveLensError
from drivelens.learning.cards import Comparison, Evaluation, Source
from drivelens.learning.layers import Array, Weights, dense, log_softmax, lstm, new_dense, new_lstm
from drivelens.learning.metrics import Confusion
from drivelens.learning.training import Examples, Schedule, train_network
from drivelens.progress import Progress, quietly
from drivelens.threads import one_blas_thread

WINDOWS = 5, 10, 15, 20
LSTM_UNITS = 100
LSTM_SCHEDULE = Schedule(epochs=10, batch_size=150, learning_rate=0.01)
MAX_WINDOWS = 20_000  # the LSTM would train for hours on more
PAPER_FORM, IMPROVED, LSTM, ON_MEASURES = (
    "FQHNN, paper's form",
    "FQHNN, improved",
    "LSTM",
    "FQHNN, in DriveLens",
)
BASELINE = "Always the commonest level"

Judge = Callable[[Floats], Floats]  # windows to scores


@dataclass(frozen=True)
class Trial:
    confusion: Confusion
    training_s: float


@one_blas_thread()
def fit_fqhnn(windows: Floats, levels: Ints, paper: bool) -> Judge:
    form = Form(windows.shape[1], paper)
    network = fit_network(examples_of(windows, levels, form), form)
    rules = network.rules  # solved here, so that it counts as training
    return lambda unseen: np.tensordot(network.categories.memberships(form.examples(unseen)).mean(axis=1), rules, 2)


def fit_lstm(windows: Floats, levels: Ints, schedule: Schedule = LSTM_SCHEDULE) -> Judge:
    rng, known = np.random.default_rng(0), np.ma.masked_invalid(windows.reshape(-1, windows.shape[2]))
    mean, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0) + 1e-9

    def scaled(values: Floats) -> Array:
        return np.nan_to_num((values - mean) / spread).astype(np.float32)

    def loss(weights: Weights, batch: Examples, key: Array | None) -> Array:
        logits = dense(weights, "out", lstm(jnp, weights, "lstm", batch[0]))
        return -jnp.take_along_axis(log_softmax(jnp, logits), batch[1][:, None], axis=1).mean()

    fresh = new_lstm(rng, "lstm", windows.shape[2], LSTM_UNITS) | new_dense(rng, "out", LSTM_UNITS, len(LEVELS))
    weights, _ = train_network(fresh, loss, (scaled(windows), levels), None, schedule)
    return lambda unseen: dense(weights, "out", lstm(np, weights, "lstm", scaled(unseen)))


def compare_methods(
    recordings: Sequence[Recording], columns: list[str], source: Source, progress: Progress = quietly
) -> tuple[list[Comparison], list[Evaluation]]:
    """For each window: every method's figures, and the improved FQHNN's confusion matrix beside the LSTM's."""
    folds, split = held_out(recordings, count=3)
    split += ", one of which is held out" * (len(folds) > 1)
    (known, unseen), comparisons, evaluations = folds[0], [], []
    for index, length in enumerate(WINDOWS):
        title = f"{length} {'s' if recordings[0].hz else 'row'} windows"
        progress(index / len(WINDOWS), f"Training on {title}")
        trials = _trials(_windows(known, length), _windows(unseen, length), columns)
        figures = {name: _figures(trial) for name, trial in trials.items()}
        comparisons.append(Comparison(title=title, source=source, split=split, figures=figures))
        evaluations.append(
            Evaluation(
                title=title,
                source=source,
                split=split,
                baseline=f"LSTM with {LSTM_UNITS} units",
                confusion=trials[IMPROVED].confusion,
                baseline_confusion=trials[LSTM].confusion,
            )
        )
    return comparisons, evaluations


def _trials(known: tuple[Floats, Ints], unseen: tuple[Floats, Ints], columns: list[str]) -> dict[str, Trial]:
    """All take the paper's 20 parameters where the table has them, and otherwise every column."""

    def trial(learn: Callable[[Floats, Ints], Judge], names: Sequence[str]) -> Trial:
        chosen = [columns.index(name) for name in names]
        windows, start = known[0][..., chosen], time.process_time()
        judge = learn(windows, known[1])
        training_s = time.process_time() - start
        return Trial(Confusion.of_indices(unseen[1], judge(unseen[0][..., chosen]).argmax(axis=1), LEVELS), training_s)

    inputs = PARAMETERS if set(PARAMETERS) <= set(columns) else columns
    trials = {
        PAPER_FORM: trial(partial(fit_fqhnn, paper=True), inputs),
        IMPROVED: trial(partial(fit_fqhnn, paper=False), inputs),
        LSTM: trial(fit_lstm, inputs),
    }
    if set(READINESS_COLUMNS) < set(columns):
        trials[ON_MEASURES] = trial(partial(fit_fqhnn, paper=False), READINESS_COLUMNS)
    commonest = np.full(len(unseen[1]), np.bincount(known[1]).argmax())
    return trials | {BASELINE: Trial(Confusion.of_indices(unseen[1], commonest, LEVELS), 0.0)}


def _windows(recordings: Sequence[Recording], length: int) -> tuple[Floats, Ints]:
    """Whole windows only, at the slowest recording's rate, since an LSTM takes one length at a time."""
    rows = min(recording.rows_in(length) for recording in recordings)
    cut = [Form(length).cut(r, overlap=1) for r in recordings if len(r.values) >= r.rows_in(length)]
    count = sum(len(levels) for _, levels in cut)
    if not 0 < count <= MAX_WINDOWS:
        raise DriveLensError(
            f"The comparison needs 1 to {MAX_WINDOWS:,} labelled windows of length {length} both to train and to test "
            f"on, and has {count:,}: use {'shorter' if count else 'longer'} recordings."
        )
    thinned = [windows[:, np.arange(rows) * windows.shape[1] // rows] for windows, _ in cut]
    return np.concatenate(thinned), np.concatenate([levels for _, levels in cut])


def _figures(trial: Trial) -> dict[str, float]:
    return {"accuracy": trial.confusion.accuracy, "kappa": trial.confusion.kappa, "training, CPU s": trial.training_s}
