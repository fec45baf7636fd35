"""Who needs a manager's attention: what Fleet puts first, and where its links lead."""

from drivelens.analysis import HARSH_BEHAVIOURS
from drivelens.handouts.driver_report import driver_report, printable
from drivelens.handouts.fleet_report import fleet_report
from drivelens.scoring import Policy
from drivelens.scoring.headlines import headlines
from drivelens.scoring.periods import comparison_for
from drivelens.scoring.standings import needing_coaching
from drivelens.services.scoring import reviews
from drivelens.services.scoring.policies import save_policy
from drivelens.services.scoring.scores import EVERYTHING
from drivelens.store import LOCAL_MANAGER, open_store
from tests.scoring.made_trips import FOUR_WEEKS, at_speeds, brakes, driving_of, made_trip, ranking_of, stored
from tests.scoring.screens import Screen

JUNE = {"from": "2025-06-02", "to": "2025-06-29"}


def cab(driver, speeding_s=0, **when):
    """Two hours on roads with no known limit, then some time over the cap."""
    spells = (7200, 100), (speeding_s or 1, 135 if speeding_s else 100)
    return at_speeds(*spells, driver=driver, hides=HARSH_BEHAVIOURS, **when)


def test_coach_next_comes_first_and_every_driver_on_it_is_a_link_with_a_reason():
    steady = [made_trip(*brakes(30), km=110, day=day, driver=name) for name in "ABCD" for day in (0, 27)]
    stored(open_store(), *steady, made_trip(km=110, driver="E"), made_trip(*brakes(30), km=110, day=27, driver="E"))
    coach_next = Screen("fleet").drawn[0]
    assert coach_next.count('href="./driver?driver=') == 5
    assert "1 more · 1 getting worse" in coach_next
    assert "Fell from 100 to " in coach_next
    assert " in the last 14 days" in coach_next


def test_a_score_of_100_is_not_coached_for_being_the_lowest():
    table = ranking_of([cab("A", 300), *[cab(name) for name in "BCDE"]])
    table.loc["A", ["score", "high", "band"]] = 99.6, 99.8, None
    assert needing_coaching(table).empty


def test_a_fleet_checked_only_against_the_cap_is_not_told_that_all_is_well():
    stored(open_store(), cab("A"))
    text = Screen("fleet").text
    assert "The data shows too little to say" in text
    assert "Nobody stands out" not in text
    assert b'<td class="number">Speed cap only</td>' in fleet_report(open_store(), LOCAL_MANAGER, EVERYTHING)


def test_a_driver_ranked_on_speed_is_coached_for_their_time_speeding():
    stored(open_store(), cab("A", 1800))
    assert "Speeding 20.0% of the time" in Screen("fleet").drawn[0]


def test_a_change_too_small_to_show_in_its_figure_is_not_reported():
    def trend(speeding_s):
        driving = driving_of([cab("A")] * 100 + [cab("A", speeding_s, day=20)] * 30 + [cab("A", day=20)] * 70)
        return headlines(driving, FOUR_WEEKS, comparison_for(FOUR_WEEKS, FOUR_WEEKS.first)).speeding.trend

    assert (trend(15), trend(100)) == (0, 1)


def test_drivers_who_did_not_drive_neither_fill_fleet_nor_open_driver():
    stored(open_store(), made_trip(driver="Away"), made_trip(km=120, day=200, driver="Here"))
    fleet = Screen("fleet")
    assert "Away" not in fleet.text
    assert "1 driver with no trips in these days" in [fold.label for fold in fleet.app.expander]
    assert Screen("driver").app.title[0].value == "Here"


def test_a_hot_spot_leads_to_the_queue_of_the_same_days():
    stored(open_store(), *[made_trip(("braking", 0.5, 10), day=day, driver=name) for name in "ABC" for day in range(4)])
    assert "./review?from=2025-06-02&amp;to=2025-06-29&amp;event=" in Screen("fleet", view="Hot spots", **JUNE).text


def test_a_short_trip_that_scores_above_its_driver_is_explained():
    stored(open_store(), *[made_trip(*brakes(2), km=5, day=day) for day in range(8)])
    note = "A trip under 25 km is scored as 25 km"
    assert note in Screen("driver").text
    assert note.encode() in printable(driver_report(open_store(), LOCAL_MANAGER, 1))


def test_a_policy_that_lowers_every_score_says_so_though_nobody_moves():
    stored(open_store(), made_trip(km=120, kmh=120))
    screen = Screen("policy")
    screen.number("Speed cap (km/h)").set_value(100).run()
    assert "The average score would go from **100** to **" in screen.text


def test_a_decision_from_a_screen_left_open_says_that_it_was_not_saved():
    (trip,) = stored(store := open_store(), made_trip(*brakes(1)))
    event = int(reviews.judge_trip(store, LOCAL_MANAGER, trip).events["id"].iloc[0])
    stale, other = Screen("review", event=str(event)), Screen("review", event=str(event))
    assert "not saved" not in other.press("Confirm")
    assert "your decision was not saved" in stale.press("Dismiss")


def test_a_review_whose_event_has_gone_says_why():
    (trip,) = stored(store := open_store(), made_trip(*brakes(1, 0.4)))
    event = int(reviews.judge_trip(store, LOCAL_MANAGER, trip).events["id"].iloc[0])
    reviews.confirm_event(store, LOCAL_MANAGER, event)
    save_policy(store, LOCAL_MANAGER, Policy(thresholds_g={"car": {"braking": 0.6}}))
    assert "This event no longer counts" in Screen("review", event=str(event)).text
    assert "No confirmed events" in Screen("review", status="confirmed").text
