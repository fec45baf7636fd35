import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import check_estimator

from drivelens.attention.fqhnn.categories import Categories
from drivelens.attention.fqhnn.estimator import FQHNN
from drivelens.attention.fqhnn.network import PAPER, Memory, Network, Settings
from drivelens.attention.fqhnn.quantification import Axis, correlation_ratio, membership_curves


def examples(count=300, seed=0):
    """The class falls as the first input rises. The other inputs are noise."""
    values = np.random.default_rng(seed).normal(size=(count, 4))
    return values, 2 - np.digitize(values[:, 0], [-0.43, 0.43])


@pytest.mark.filterwarnings("ignore")
def test_it_keeps_scikit_learns_contract():
    reason = "the categories are equally likely among the examples, whatever their weights"
    check_estimator(FQHNN(), expected_failed_checks={"check_sample_weight_equivalence_on_dense_data": reason})


@pytest.mark.parametrize("settings", [{}, PAPER])
def test_both_forms_learn_a_falling_relation(settings):
    assert cross_val_score(FQHNN(**settings), *examples()).mean() > 0.88


@pytest.mark.parametrize("settings", [PAPER, {"p1": 40.0, "p2": 3.0, "balanced": False}])
def test_the_fit_is_the_penalised_complex_formula_written_out(settings):
    values, classes = examples()
    fitted = FQHNN(**settings).fit(values, classes)
    count, memberships = fitted.categories, fitted.network_.categories.memberships(values)
    theta = [np.pi / 2 + 2 * np.pi * (category - 1) / count for category in range(1, count + 1)]
    harmonics = [memberships[:, i] @ np.exp(1j * q * np.array(theta)) for i in range(4) for q in range(1, count + 1)]
    stimulus, phi = np.column_stack(harmonics), np.pi / 2 + 2 * np.pi * np.array([1, 2, 3]) / 3
    penalty = fitted.p1 * np.ones((4 * count, 4 * count)) + fitted.p2 * np.eye(4 * count)
    hologram = np.linalg.inv(stimulus.conj().T @ stimulus + penalty) @ stimulus.conj().T @ np.exp(1j * phi[classes])
    assert fitted.network_.hologram.ravel() == pytest.approx(hologram)
    assert fitted.decision_function(values) == pytest.approx(np.outer(stimulus @ hologram, np.exp(-1j * phi)).real)


def test_online_updates_with_forgetting_equal_the_weighted_batch_fit():
    values, classes = examples()
    online = FQHNN(balanced=False, memory_s=100)
    for rows in np.split(np.arange(300), 3):
        online.partial_fit(values[rows], classes[rows], classes=[0, 1, 2], elapsed_s=50)
    network, weights = online.network_, np.exp(-np.repeat([100, 50, 0], 100) / 100)
    memory = Memory.of(network.categories.memberships(values), classes, weights, 3)
    assert network.rules == pytest.approx(Network(network.categories, memory, network.p1, network.p2).rules)


def test_many_rows_in_single_precision_give_the_rules_of_one_exact_pass():
    values, classes = examples(50_000)
    values[::7, 1], weights = np.nan, np.ones(50_000)
    network = Network.fit(values.astype(np.float32), classes, weights, 3, Settings(**PAPER))
    memberships = network.categories.memberships(values)
    exact = Network(network.categories, Memory.of(memberships, classes, weights, 3), network.p1, network.p2)
    assert network.scores(memberships) == pytest.approx(exact.scores(memberships), abs=1e-3)
    assert memberships.mean(axis=0) == pytest.approx(1 / 3, abs=0.01)


@given(arrays(float, (70, 3), elements=st.sampled_from([0, 1, 2.5, 3, -7, np.nan])), st.integers(2, 5))
def test_counting_crisp_categories_as_bits_equals_the_product_of_their_memberships(values, count):
    categories, classes, weights = Categories.fit(values, count, fuzzy=False), np.arange(70) % 3, np.full(70, 0.5)
    counted = Memory.of_values(categories, values, classes, weights, 4)
    multiplied = Memory.of(categories.memberships(values), classes, weights, 4)
    assert counted.gram == pytest.approx(multiplied.gram, abs=1e-9)
    assert counted.cross == pytest.approx(multiplied.cross, abs=1e-9)


def test_ordered_classes_are_learned_better_from_few_noisy_examples():
    def accuracy(ordered, seed):
        classes = np.arange(330) % 3
        values = np.random.default_rng(seed).normal(0.5 * classes[:, None], 1, (330, 20))
        return FQHNN(ordered=ordered).fit(values[:30], classes[:30]).score(values[30:], classes[30:])

    assert np.mean([accuracy(True, seed) - accuracy(False, seed) for seed in range(10)]) > 0.03


def test_a_step_of_the_scale_without_examples_is_not_invented():
    values, classes = examples()
    fitted = FQHNN(ordered=True).fit(values[classes != 1], classes[classes != 1], classes=[0, 1, 2])
    assert set(fitted.predict(values)) == {0, 2}


@pytest.mark.parametrize("ordered", [False, True])
def test_the_rules_sum_to_the_score_and_an_unknown_input_adds_nothing(ordered):
    values, classes = examples()
    fitted = FQHNN(ordered=ordered).fit(values, classes)
    values[:, 1] = np.nan
    constant, added = fitted.network_.contributions(fitted.network_.categories.memberships(values))
    assert constant + added.sum(axis=1) == pytest.approx(fitted.decision_function(values))
    assert added[:, 1] == pytest.approx(0)


@given(arrays(float, (12, 2), elements=st.sampled_from([0, 0, 0, 1, 2.5, -1e6, np.nan])), st.booleans())
def test_memberships_sum_to_one_whatever_the_ties_and_gaps(values, fuzzy):
    memberships = Categories.fit(values, 5, fuzzy).memberships(values)
    assert memberships.min() >= 0
    assert memberships.sum(axis=-1) == pytest.approx(1)


def test_the_quantification_axis_orders_unseen_classes():
    network = FQHNN().fit(*examples()).network_
    values, classes = examples(seed=1)
    places = Axis.of(network).place(network.categories.memberships(values))
    assert correlation_ratio(places, classes) > 0.8
    curves = membership_curves(np.array([-1.2, 0, 1.2]), places, classes, np.ones(300), 3)
    assert curves.argmax(axis=1).tolist() == [0, 1, 2]


def test_noise_separates_only_on_the_data_that_was_fitted():
    noise, classes = np.random.default_rng(0).normal(size=(330, 20)), np.arange(330) % 3
    network = FQHNN().fit(noise[:30], classes[:30]).network_
    places = Axis.of(network).place(network.categories.memberships(noise))
    assert correlation_ratio(places[:30], classes[:30]) > 0.95
    assert correlation_ratio(places[30:], classes[30:]) < 0.05
