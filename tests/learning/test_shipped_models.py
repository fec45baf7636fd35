import numpy as np
import pytest

from drivelens.learning.registry import FAMILY_OF, shipped_model
from drivelens.services.learning.models import can_serve, workflow_of


@pytest.mark.parametrize("name", FAMILY_OF)
def test_a_shipped_model_works_and_its_card_is_complete(name):
    model = shipped_model(name)
    workflow_of(FAMILY_OF[name]).check(model)
    assert can_serve(name, model)

    card = model.card
    assert all([card.title, card.method, card.data, card.limits, card.evaluations])
    assert card.rebuild.startswith(f"drivelens rebuild {name}")
    assert "yours" not in {each.source for each in [card, *card.evaluations, *card.comparisons]}
    for evaluation in card.evaluations:
        assert all([evaluation.split, evaluation.baseline, evaluation.confusion or evaluation.figures])
        if evaluation.confusion:
            rivals = evaluation.confusion, evaluation.baseline_confusion
            ours, theirs = (np.sum(each.counts, axis=1)[int(evaluation.per_event) :].tolist() for each in rivals)
            assert ours == theirs, f"{evaluation.title}: the baseline was measured on other examples"


@pytest.mark.parametrize("name", ["events", "maneuvers"])
def test_a_shipped_model_is_not_behind_its_baseline_on_real_data(name):
    real = [each for each in shipped_model(name).card.evaluations if each.source == "real"]
    assert real
    assert [each.title for each in real if each.confusion.event_f1 < each.baseline_confusion.event_f1] == []
