import sys

import pytest

from drivelens.cli import main
from drivelens.events import shipped
from drivelens.events.detect import event_model
from drivelens.learning.model_files import load_model
from drivelens.learning.registry import shipped_path

FEW_DRIVES = {
    "TRAINING_SEEDS": range(6),
    "RECKLESS_SEEDS": range(5_000, 5_002),
    "FILTER_SEEDS": range(10_000, 10_002),
    "COMPARED_DRIVES": 4,
}


def test_the_event_model_is_rebuilt_from_a_few_drives_with_its_card(tmp_path, monkeypatch, capsys):
    for name, few in FEW_DRIVES.items():
        monkeypatch.setattr(shipped, name, few)
    monkeypatch.setattr("drivelens.simulate.unseen_drives.SEEDS", range(20_000, 20_002))
    before = shipped_path("events").read_bytes()
    monkeypatch.setattr(sys, "argv", ["drivelens", "rebuild", "events", "--out", str(tmp_path / "events.model")])

    with pytest.raises(SystemExit, match="0"):
        main()

    rebuilt = load_model(tmp_path / "events.model", "events")
    assert event_model(rebuilt).min_confidence == shipped.MIN_CONFIDENCE
    assert rebuilt.card.comparisons
    assert rebuilt.card.evaluations[0].title in capsys.readouterr().out
    assert shipped_path("events").read_bytes() == before
