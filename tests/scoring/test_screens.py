"""The managers' screens without a browser: days that hold nothing, and downloads from a screen left open."""

import pytest

from drivelens.handouts.driver_report import driver_report, printable
from drivelens.services import manage
from drivelens.store import LOCAL_MANAGER, open_store
from tests.scoring.made_trips import brakes, made_trip, stored
from tests.scoring.screens import Screen

JUNE = {"from": "2025-05-06", "to": "2025-06-02"}


@pytest.fixture
def trips():
    """Driver A drove in June, and B only long after."""
    return stored(open_store(), made_trip(*brakes(3), km=120), made_trip(km=5, day=200, driver="B"))


def test_a_driver_with_no_trips_in_these_days_is_one_click_from_their_score(trips):
    screen = Screen("driver", driver="1")
    assert "No trips in these days" in screen.text
    assert "Not measurable" not in screen.text
    assert b"Not measurable" not in printable(driver_report(open_store(), LOCAL_MANAGER, 1))
    assert "120 km in 1 trip" in screen.show_other_days()


def test_an_empty_queue_is_one_click_from_the_events_of_other_days(trips):
    screen = Screen("review")
    assert "Nothing to review in these days" in screen.text
    assert "Nothing serious to review" in screen.show_other_days()
    assert "Harsh braking" in screen.press("Also show 3 less serious events")
    assert "Other days have no such events either" in Screen("review", behaviour="cornering").text


@pytest.mark.parametrize("name", ["fleet", "policy"])
def test_a_ranking_says_that_drivers_are_outside_its_days(trips, name):
    screen = Screen(name)
    assert "1 driver drove only outside these days" in screen.text
    assert '<span class="muted">1</span>' not in screen.text
    assert '<span class="muted">1</span>' in screen.show_other_days()


def test_days_with_no_trips_at_all_lead_to_the_newest(trips):
    screen = Screen("fleet", to="2020-01-01")
    assert "Other days hold 2 trips" in screen.text
    assert "No trips in these days" not in [title.value for title in screen.app.button[0].click().run().subheader]


@pytest.mark.parametrize(
    ("name", "key", "detail"),
    [("fleet", "events-csv", b"braking"), ("fleet", "trips-csv", b"Car of A"), ("driver", "report", b"0.45 g")],
)
def test_a_trip_that_turns_private_is_not_in_a_download_from_a_screen_left_open(trips, name, key, detail):
    download = Screen(name, **JUNE).downloads[key]
    assert detail in download()
    manage.set_private(open_store(), LOCAL_MANAGER, trips[:1], True)
    assert detail not in download()
