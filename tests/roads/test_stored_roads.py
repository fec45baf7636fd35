import gzip
import json
import os
from itertools import permutations

import pytest
import shapely

from drivelens.errors import DriveLensError
from drivelens.handouts.exports import events_table, trips_table
from drivelens.pipeline import analyze_trip
from drivelens.roads.zones import Zone
from drivelens.services import LOCAL_MANAGER, NotAllowed, manage, open_store, reanalysis
from drivelens.services.backups.making import back_up
from drivelens.services.backups.restoring import restore
from drivelens.services.checking import check_store
from drivelens.services.jobs import get_job
from drivelens.services.maps import road_rules, roads
from drivelens.services.maps.road_names import trip_ends
from drivelens.services.maps.road_tiles import road_tile
from drivelens.services.reanalysis import outdated_trips, reanalyze
from drivelens.services.scoring.reviews import dismiss_event, judge_trip
from drivelens.services.scoring.scores import fleet_scores
from drivelens.services.staff import people
from drivelens.store.atlas import regions_folder
from drivelens.store.rows import rows_of, update_trips
from drivelens.store.trips import load_trip
from drivelens.units import KMH
from tests.roads.fleet import add_drive, add_roads, catch_up, geofabrik, mill_road
from tests.roads.maps import degrees, drive, road, write_extract
from tests.scoring.screens import Screen
from tests.store.stories import BOSS, events_of, run, signed_in, wait_for


def episodes(store, trip_id):
    rows = events_of(store, trip_id).itertuples()
    return [(round(row.limit / KMH), row.limit_source, row.street, row.verdict) for row in rows]


ON_MILL_ROAD = [(50, "posted", "Mill Road", "unreviewed")]
SCHOOL = Zone("School", shapely.box(*degrees([(200, -50), (800, 50)]).ravel()), 30 * KMH)


def test_roads_reach_trips_past_and_future_and_leave_others_alone(store):
    before, _ = add_drive(store), add_drive(store, day=1, origin=(40.0, 3.0))
    assert (episodes(store, before), roads.trips_without_roads(store, BOSS)) == ([], 2)
    roads.add_region(store, BOSS, mill_road(store.home.parent))
    assert catch_up(store) == 1
    after = add_drive(store, day=2)
    assert episodes(store, before) == episodes(store, after) == ON_MILL_ROAD
    assert (outdated_trips(store), roads.trips_without_roads(store, BOSS)) == (0, 1)


def test_a_newer_extract_replaces_the_older_and_reviews_stay(store):
    trip = add_drive(store)
    add_roads(store)
    dismiss_event(store, BOSS, int(events_of(store, trip)["id"][0]), "An ambulance was behind")
    region = add_roads(store, kmh="40", name="millbrook-260101.osm.pbf")
    assert episodes(store, trip) == [(40, "posted", "Mill Road", "dismissed")]
    assert [one.name for one in roads.list_regions(store)] == ["Millbrook"]
    assert len(list(regions_folder(store).iterdir())) == 1
    roads.remove_region(store, BOSS, region.id)
    catch_up(store)
    assert (episodes(store, trip), list(regions_folder(store).iterdir())) == ([], [])
    add_roads(store)
    assert episodes(store, trip) == [(50, "posted", "Mill Road", "dismissed")]


def test_an_extract_of_another_place_with_the_same_name_replaces_nothing(tmp_path):
    for number, origin in enumerate([(51.0, 10.0), (40.0, 3.0), (40.0, 3.0), (51.0, 10.0)]):
        extract = write_extract(tmp_path / f"map ({number}).osm.pbf", road((0, 0), (900, 900)), origin=origin)
        roads.add_region(open_store(), BOSS, extract)
    assert [(one.id, one.name) for one in roads.list_regions(open_store())] == [(4, "Map"), (3, "Map 2")]


def test_a_damaged_upload_fails_its_job_and_the_old_roads_stay():
    store = open_store()
    add_roads(store)
    job = roads.start_adding(store, BOSS, "millbrook-latest.osm.pbf", b"<html>Not found</html>")
    assert "is damaged" in wait_for(lambda: get_job(store, BOSS, job.id).error)
    assert episodes(store, add_drive(store)) == ON_MILL_ROAD


def test_a_trip_that_was_analysed_while_the_roads_changed_is_analysed_again():
    store = open_store()
    trip = add_drive(store)
    (stale,) = rows_of([analyze_trip(load_trip(store, BOSS, trip).trip, roads.atlas_of_store(store))])
    add_roads(store)
    with store.writing() as connection:
        update_trips(connection, {trip: stale})
    assert (catch_up(store), episodes(store, trip)) == (1, ON_MILL_ROAD)


def test_a_correction_rescores_everyone_on_that_road_and_can_be_undone(store):
    add_roads(store)
    short, long = add_drive(store, to_m=900), add_drive(store, day=1, driver="Bob")
    event = events_of(store, short).iloc[0]
    stretch, street = road_rules.correctable_parts(store, BOSS, short, *event[["start_s", "peak_s", "end_s"]])
    assert (list(stretch.ways), sorted(street.ways), street.street) == ([1], [1, 2], "Mill Road")
    road_rules.correct_limit(store, BOSS, street, 70 * KMH, "New signs")
    assert (catch_up(store), episodes(store, short), episodes(store, long)) == (2, [], [])
    road_rules.undo_correction(store, BOSS, road_rules.list_corrections(store, BOSS)[0].id)
    assert (catch_up(store), episodes(store, long)) == (2, ON_MILL_ROAD)


def add_ways(store, *ways):
    roads.add_region(store, BOSS, write_extract(store.home.parent / "map.osm.pbf", *ways))


@pytest.mark.parametrize(
    ("tags", "vehicle_class", "kmh", "scope", "limits"),
    [
        ({"maxspeed__hgv": "50"}, "truck", 60, "for lorries, in both directions", [[100, 60], [100, 60]]),
        ({"maxspeed__forward": "50"}, "car", 60, "for every vehicle, in one direction", [[60, 60], [100, 100]]),
        ({"maxspeed__hgv": "80"}, "car", 120, "for cars and vans, in both directions", [[120, 80], [120, 80]]),
        ({"maxspeed__hgv": "80"}, "car", 70, "for cars and vans, in both directions", [[70, 70], [70, 70]]),
    ],
)
def test_a_correction_changes_only_the_limit_that_the_episode_broke(tags, vehicle_class, kmh, scope, limits):
    store = open_store()
    add_ways(store, road((0, 0), (3000, 0), maxspeed="100", **tags))
    trip = add_drive(store, kmh=115, vehicle="Blue")
    people.edit_vehicle(store, BOSS, 1, "Blue", vehicle_class)
    (part,) = road_rules.correctable_parts(store, BOSS, trip, 0, 20, 40)
    road_rules.correct_limit(store, BOSS, part, kmh * KMH)
    routes = [roads.atlas_of_store(store).route_of(drive(*ends)) for ends in permutations([(0, 0), (3000, 0)])]
    assert [(route.roads_at(60)["limit"] / KMH).round().tolist() for route in routes] == limits
    assert part.scope == road_rules.list_corrections(store, BOSS)[0].scope == scope


def test_an_episode_on_a_slip_road_names_the_street_nearby():
    store = open_store()
    slip_road = road((1000, 0), (1500, 0), highway="primary_link", maxspeed="40")
    add_ways(store, road((0, 0), (1000, 0), name="Mill Road", maxspeed="50"), slip_road)
    assert episodes(store, add_drive(store, to_m=1500)) == [(40, "posted", "a road near Mill Road", "unreviewed")]


def test_a_zone_has_its_limit_with_no_extract(store):
    trip = add_drive(store, kmh=45)
    road_rules.add_zones(store, BOSS, [SCHOOL])
    catch_up(store)
    assert episodes(store, trip) == [(30, "zone", "School", "unreviewed")]
    (held,) = road_rules.list_zones(store, BOSS)
    road_rules.change_zone(store, BOSS, held.id, "Old school", 20 * KMH)
    catch_up(store)
    assert episodes(store, trip) == [(20, "zone", "Old school", "unreviewed")]
    road_rules.remove_zone(store, BOSS, held.id)
    assert (catch_up(store), episodes(store, trip)) == (1, [])


def geojson(geometry=SCHOOL.outline, **properties):
    feature = {"type": "Feature", "properties": properties, "geometry": geometry.__geo_interface__}
    return "zones.geojson", json.dumps({"type": "FeatureCollection", "features": [feature]}).encode("utf-8-sig")


KML = b"""<kml xmlns="http://www.opengis.net/kml/2.2"><Document><Placemark><name>Yard</name>
<ExtendedData><Data name="Speed limit"><value>10</value></Data></ExtendedData><Polygon><outerBoundaryIs><LinearRing>
<coordinates>10,51,0 10.1,51,0 10.1,51.1,0 10,51,0</coordinates></LinearRing></outerBoundaryIs></Polygon>
</Placemark></Document></kml>"""


@pytest.mark.parametrize(
    ("file", "kmh"),
    [(geojson(Name="Yard", limit_kmh=20), 20), (geojson(name="Yard", limit="30 km/h"), 30), (("a.KML", KML), 16)]
    + [(geojson(name="Yard", **{key: 20}), 32) for key in ("Speed limit (mph)", "max_speed", "speed")]
    + [(geojson(name="Yard", **{key: 20}), 20) for key in ("speed_limit_kph", "Max speed km/h")],
)
def test_zones_are_read_from_files_in_the_fleets_unit_unless_they_say(file, kmh):
    road_rules.add_zone_file(open_store(), BOSS, *file, "mph")
    assert [(one.zone.name, round(one.zone.limit / KMH)) for one in road_rules.list_zones(open_store(), BOSS)] == [
        ("Yard", kmh)
    ]


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (geojson(limit=20), "has no name"),
        (geojson(name="Yard", limit="slow"), "write it as 30"),
        (geojson(name="Yard", speed_max_hgv=20), "Is “speed_max_hgv” its limit"),
        (geojson(shapely.Point(10, 51), name="Yard"), "not an area"),
        (geojson(shapely.box(500_000, 5_000_000, 500_100, 5_000_100), name="Yard"), "WGS 84"),
        (geojson(shapely.Polygon([(0, 0), (1, 1), (1, 0), (0, 1)]), name="Yard"), "crosses itself"),
        (("zones.kml", KML[:-20]), "is damaged"),
        (("zones.json", b'{\n"features": [,]}'), "is damaged at line 2"),
        (("zones.json", b"[1, 2]"), "is damaged"),
    ],
)
def test_a_faulty_file_of_zones_names_its_fault(file, message):
    with pytest.raises(DriveLensError, match=message):
        road_rules.add_zone_file(open_store(), BOSS, *file, "km/h")


def test_exports_name_streets_but_a_private_trip_gives_none(store):
    add_roads(store)
    ann = signed_in(store, "Ann")
    public, private = add_drive(store), add_drive(store, day=1)
    manage.set_private(store, BOSS, [private], True)
    fleet = fleet_scores(store, BOSS)
    assert trips_table(store, BOSS, fleet)[["origin", "destination"]].to_numpy().tolist() == [
        ["Mill Road", "Long Lane"]
    ]
    assert events_table(store, BOSS, fleet)["street"].tolist() == ["Mill Road"]
    assert trip_ends(store, BOSS, [public, private])["origin"].tolist() == ["Mill Road", ""]
    assert judge_trip(store, ann, private).events["street"].tolist() == ["Mill Road"]
    assert len(roads.recent_routes(store, BOSS)) == 1
    with pytest.raises(NotAllowed):
        road_rules.correctable_parts(store, BOSS, private, 0, 1, 2)


def test_drawing_a_zone_does_not_tell_whether_a_private_trip_was_there(store):
    manage.set_private(store, BOSS, [add_drive(store)], True)
    road_rules.add_zones(store, BOSS, [SCHOOL])
    assert (outdated_trips(store), outdated_trips(store, private_too=True)) == (0, 1)
    messages = []
    reanalyze(store, BOSS, lambda _, message: messages.append(message), only_outdated=True)
    assert messages[-1] == "Analysing trips"


def test_a_driver_cannot_change_the_roads():
    store = open_store()
    ann = signed_in(store, "Ann")
    part = road_rules.RoadPart("Mill Road", {1: [[True, True]] * 2}, 1000)
    for change, *arguments in (
        (roads.add_region, mill_road(store.home.parent)),
        (roads.remove_region, 1),
        (roads.find_offers,),
        (road_rules.add_zones, [SCHOOL]),
        (road_rules.correct_limit, part, 30.0),
    ):
        with pytest.raises(NotAllowed, match="Only a manager"):
            change(store, ann, *arguments)


def test_a_backup_holds_the_roads(store, tmp_path):
    add_roads(store)
    back_up(store, LOCAL_MANAGER, tmp_path / "backup.zip")
    roads.remove_region(store, BOSS, roads.list_regions(store)[0].id)
    restore(store, LOCAL_MANAGER, tmp_path / "backup.zip", replace=True)
    assert episodes(store, add_drive(store)) == ON_MILL_ROAD


def test_damaged_roads_are_found_and_never_replace_a_sound_backup(tmp_path):
    store = open_store()
    add_roads(store)
    back_up(store, LOCAL_MANAGER, tmp_path / "backup.zip")
    (file,) = regions_folder(store).iterdir()
    with file.open("r+b") as damaged:
        damaged.seek(-1, os.SEEK_END)
        damaged.write(b"\xff")
    assert check_store(store, BOSS).regions == ["Millbrook"]
    with pytest.raises(DriveLensError, match="was kept as it is"):
        back_up(store, LOCAL_MANAGER, tmp_path / "backup.zip")


def test_the_screen_says_why_trips_are_not_being_scored_again():
    store = open_store()
    add_drive(store)
    roads.add_region(store, BOSS, mill_road(store.home.parent))
    (file,) = regions_folder(store).iterdir()
    aside = file.rename(store.home / "aside")
    reanalysis.catch_up(store)
    wait_for(lambda: reanalysis.why_catching_up_stopped(store))
    screen = Screen("roads")
    assert "1 trip could not be scored again" in screen.text
    assert "add that region again" in screen.text
    assert "Some trips could not be scored again" in Screen("trips", signed_in(store, "Ann")).text
    aside.rename(file)
    screen.press("Try again")
    wait_for(lambda: not outdated_trips(store))


def test_a_trip_is_imported_while_the_map_is_missing_and_checked_once_it_is_back():
    store = open_store()
    add_roads(store)
    earlier = add_drive(store)
    (file,) = regions_folder(store).iterdir()
    aside = file.rename(store.home / "aside")
    trip = add_drive(store, day=1)
    assert (episodes(store, trip), outdated_trips(store)) == ([], 1)
    assert "is missing or damaged" in Screen("roads").text
    with pytest.raises(DriveLensError, match="The map of Millbrook is missing"):
        reanalysis.reanalyze(store, BOSS)
    aside.rename(file)
    assert (catch_up(store), episodes(store, earlier), episodes(store, trip)) == (1, ON_MILL_ROAD, ON_MILL_ROAD)


@pytest.mark.parametrize("name", ["MILLBROOK.PBF", "millbrook-latest.osm (1).pbf", "millbrook"])
def test_an_extract_is_read_and_named_however_it_was_saved(tmp_path, name):
    store = open_store(tmp_path / "Smith, Jones")
    assert roads.add_region(store, BOSS, mill_road(tmp_path).rename(tmp_path / name)).name == "Millbrook"
    assert not (tmp_path / "Smith").exists()


def test_a_tile_holds_the_street_and_its_name():
    add_roads(open_store())
    features = json.loads(gzip.decompress(road_tile(open_store(), "any", "dark", 14, 8647, 5484)))
    assert features[-1]["properties"]["text"] == "Mill Road"
    assert features[0]["geometry"]["type"] == "MultiLineString"


def test_the_command_adds_roads_for_the_stored_trips(tmp_path):
    trip = add_drive(open_store())
    assert run("roads", "add", mill_road(tmp_path)).stdout.startswith("Added Millbrook: 3 km of roads, 67% with")
    assert episodes(open_store(), trip) == ON_MILL_ROAD


def test_the_smallest_region_that_covers_the_trips_is_offered_and_added(tmp_path, monkeypatch):
    store, extract = open_store(), mill_road(tmp_path)
    trip, _ = add_drive(store), add_drive(store, day=1, origin=(48.0, 11.0))
    with geofabrik(extract) as (url, requests):
        monkeypatch.setenv("DRIVELENS_GEOFABRIK_URL", url)
        offers, _ = roads.find_offers(store, BOSS)
        assert [(offer.name, offer.trips) for offer in offers] == [("Germany", 2), ("Millbrook", 1), ("Bavaria", 1)]
        assert [path for method, path in requests if method == "GET"] == ["/index-v1.json"]
        ((offer,), _) = roads.find_offers(store, BOSS, trip)
        assert (offer.name, offer.size_bytes) == ("Millbrook", extract.stat().st_size)
        roads.start_download(store, BOSS, offer)
        wait_for(lambda: roads.list_regions(store) and not outdated_trips(store))
    assert episodes(store, trip) == ON_MILL_ROAD


def test_a_site_that_breaks_off_gets_a_clear_error(tmp_path, monkeypatch):
    store = open_store()
    add_drive(store)
    with geofabrik(mill_road(tmp_path), broken=["/millbrook-260101.osm.pbf"]) as (url, _):
        monkeypatch.setenv("DRIVELENS_GEOFABRIK_URL", url)
        job = roads.start_download(store, BOSS, roads.find_offers(store, BOSS)[0][0])
        assert "stopped answering" in wait_for(lambda: get_job(store, BOSS, job.id).error)
    assert roads.list_regions(store) == []
