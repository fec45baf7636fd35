from dataclasses import replace

import numpy as np
import pytest
import shapely

from drivelens.behaviours.registry import BEHAVIOURS, COLUMN, HARSH
from drivelens.behaviours.speeding import BEHAVIOUR, ESTIMATED
from drivelens.pipeline import analyze_trip
from drivelens.recording import Fixes, Recording
from drivelens.roads.atlas import NO_ATLAS, Atlas
from drivelens.roads.zones import Zone, Zones
from drivelens.scoring import Policy, score_trip
from drivelens.scoring.formula import scores_of
from drivelens.wording import METRIC
from tests.roads.maps import atlas_with, degrees, drive, road
from tests.store.stories import MONDAY


def scored(atlas, fixes, policy=None, vehicle_class="car"):
    return score_trip(analyze_trip(Recording(MONDAY, fixes), atlas), policy or Policy(), vehicle_class)


def sentences(score):
    return [BEHAVIOUR.describe(event._asdict() | {"street": "Mill Road"}, METRIC) for event in score.events]


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return atlas_with(tmp_path_factory.mktemp("town"), road((0, 0), (9000, 0), maxspeed="50", maxspeed__hgv="30"))


def test_three_minutes_at_120_through_a_town_no_longer_score_100(town):
    score = scored(town, drive((0, 0), (6000, 0), kmh=120))
    assert sentences(score) == ["120 in a 50 on Mill Road for 3 min (posted limit)"]
    assert score.points_lost["speeding"] == pytest.approx(30, abs=0.1)


def test_an_episode_from_sparse_positions_says_so(town):
    fixes = drive((0, 0), (6000, 0), kmh=72, every_s=60)
    (sentence,) = sentences(scored(town, replace(fixes, speed=fixes.speed * np.nan)))
    assert sentence == "72 in a 50 on Mill Road for 5 min (posted limit; speed averaged between GPS positions)"


def test_a_sparse_tracker_that_reports_its_speed_says_that_the_duration_is_estimated(town):
    fixes = drive((0, 0), (4000, 0), kmh=48, every_s=60)
    fixes.speed[2] = 68 / 3.6
    assert sentences(scored(town, fixes)) == [
        "68 in a 50 on Mill Road for 48 s (posted limit; duration estimated between GPS positions)"
    ]


def test_fixes_two_seconds_apart_are_not_called_sparse(town):
    fixes = drive((0, 0), (2000, 0), kmh=72, every_s=2)
    assert sentences(scored(town, fixes)) == ["72 in a 50 on Mill Road for 2 min (posted limit)"]


@pytest.mark.parametrize("every_s", [1, 30])
@pytest.mark.parametrize(("north_m", "episodes"), [(8, 1), (28, 0), (45, 0)])
def test_a_road_that_the_map_lacks_does_not_get_the_limit_of_the_one_beside_it(town, every_s, north_m, episodes):
    fixes = drive((0, north_m), (3000, north_m), kmh=90, every_s=every_s, noise_m=2)
    assert len(scored(town, fixes).events) == episodes


def each_minute(*east_m):
    longitude, latitude = degrees([(east, 0) for east in east_m]).T
    return Fixes(60.0 * np.arange(len(east_m)), latitude, longitude, latitude * np.nan)


def test_speed_on_a_road_with_no_known_limit_is_not_carried_into_town(tmp_path):
    atlas = atlas_with(tmp_path, road((0, 0), (4950, 0), highway="trunk"), road((4950, 0), (9900, 0), maxspeed="50"))
    assert scored(atlas, each_minute(0, 1700, 3400, 5000, 5930, 6860, 7700)).events == []
    assert len(scored(atlas, each_minute(0, 1700, 3400, 5000, 6500, 8000, 9500)).events) == 1


def test_arriving_at_a_depot_is_not_speeding_in_it():
    depot = Zone("Depot", shapely.box(*degrees([(2950, -50), (3400, 50)]).ravel()), 10 / 3.6)
    assert scored(Atlas(zones=Zones([depot])), each_minute(0, 1000, 2000, 3000, 3100, 3200)).events == []


def test_a_motorway_that_the_map_lacks_is_not_taken_for_the_street_that_two_of_its_fixes_touch(tmp_path):
    atlas = atlas_with(tmp_path, road((3900, 10), (6100, 10), maxspeed="50"))
    fixes = drive((0, 0), (10_000, 0), kmh=120, every_s=60)
    assert atlas.route_of(fixes).on_roads_m > 1900
    assert scored(atlas, fixes).events == []


def test_a_lorry_is_held_to_its_own_limit(town):
    fixes = drive((0, 0), (2000, 0), kmh=50)
    assert [len(scored(town, fixes, vehicle_class=name).events) for name in ("van", "truck")] == [0, 1]


def test_a_sparse_step_from_a_motorway_into_town_is_held_to_the_motorways_limit(tmp_path):
    atlas = atlas_with(tmp_path, road((0, 0), (2100, 0), maxspeed="120"), road((2100, 0), (4000, 0), maxspeed="30"))
    fixes = drive((0, 0), (3000, 0), kmh=60, every_s=60)
    assert scored(atlas, replace(fixes, speed=np.array([110, 110, 110, 30]) / 3.6)).events == []


def test_a_sparse_trip_gets_its_distance_along_the_roads(tmp_path):
    corners = (0, 0), (500, 0), (500, 500), (1000, 500), (1000, 1000)
    trip = Recording(MONDAY, drive(*corners, kmh=60, every_s=60))
    distances = [
        analyze_trip(trip, atlas).exposure.distance_m for atlas in (NO_ATLAS, atlas_with(tmp_path, road(*corners)))
    ]
    assert distances == pytest.approx([1414, 2000], abs=5)


def test_an_estimated_limit_counts_only_if_the_policy_says_so(tmp_path):
    atlas, fixes = (
        atlas_with(tmp_path, road((0, 0), (3000, 0), highway="residential")),
        drive((0, 0), (1000, 0), kmh=90),
    )
    assert scored(atlas, fixes).events == []
    counting = Policy.model_validate({ESTIMATED.key: True})
    assert sentences(scored(atlas, fixes, counting)) == ["90 in a 50 on Mill Road for 40 s (estimated limit)"]


def score_with(harsh_rate, speeding_rate, checked, basis=HARSH):
    rates, shares = np.where(HARSH, harsh_rate, 0.0)[None], np.ones((1, len(BEHAVIOURS)))
    rates[0, COLUMN["speeding"]], shares[0, COLUMN["speeding"]] = speeding_rate, checked
    exposure = np.array([[one.unit.per for one in BEHAVIOURS.values()]], float)
    return scores_of(rates, exposure, (exposure > 0) & (basis | ~HARSH), Policy(), basis, shares).score[0]


def test_an_unchecked_limit_earns_no_points_but_the_cap_still_costs_them():
    assert [score_with(10, 0, checked) for checked in (0, 1)] == pytest.approx([50, 65])
    assert score_with(10, 5, checked=0) < 50
    assert np.isnan(score_with(0, 0, checked=0, basis=~HARSH))
