"""Each app's export gives back the drive that was written to it."""

import gzip
import json
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from drivelens.ingest import ReadOptions, read_file
from drivelens.report import analyze
from tests.ingest import exports
from tests.ingest.drives import START, outcome, phone_drive, refusal, save, tracker_drive, tracker_table
from tests.ingest.exports import WRITERS, answers_for, sentence, write_text, write_zip

PHONES = [name for name in WRITERS if name.startswith(("plain", "Sensor", "phyphox", "Andro"))]


def on_the_drives_clock(recording, time):
    return time + (recording.origin - START).total_seconds()


@pytest.mark.parametrize("name", [name for name in WRITERS if name != "Physics Toolbox"])
def test_positions_speeds_and_times_come_back(name, tmp_path):
    true = phone_drive().fixes
    read = read_file(WRITERS[name](phone_drive(), tmp_path), answers_for(name))
    (recording,) = read.recordings
    fixes = recording.fixes[~(recording.fixes.accuracy > 100)]  # phyphox begins with a fix from a cell mast
    time = on_the_drives_clock(recording, fixes.time)

    assert read.receipt.format == ("Table" if name.startswith("plain") else name.partition(",")[0])
    assert not recording.date_assumed
    assert len(fixes) >= (len(true) // 15 if name == "Porto taxi" else len(true) - 2)
    assert np.abs(time - np.round(time)).max() < 0.11
    at = np.round(time).astype(int)
    np.testing.assert_allclose(fixes.latitude, true.latitude[at], atol=1e-6)
    np.testing.assert_allclose(fixes.longitude, true.longitude[at], atol=1e-6)
    if name not in ("GPX", "Porto taxi"):
        assert np.mean(np.abs(fixes.speed - true.speed[at]) < 0.02) > 0.98


@pytest.mark.parametrize("name", [*PHONES, "Physics Toolbox"])
def test_motion_comes_back_in_si_with_gravity_up(name, tmp_path):
    drive = phone_drive()
    (recording,) = read_file(WRITERS[name](drive, tmp_path)).recordings
    np.testing.assert_allclose(recording.accel.xyz[-1000:], drive.accel.xyz[-1000:], atol=1e-3)
    if name == "AndroSensor":
        assert recording.gyro is None
    else:
        np.testing.assert_allclose(recording.gyro.xyz, drive.gyro.xyz, atol=1e-4)


@pytest.mark.parametrize("name", [*PHONES, "Torque Pro"])
def test_the_harsh_brake_is_found_and_nothing_else(name, tmp_path):
    (trip,) = outcome(WRITERS[name](phone_drive(), tmp_path))
    assert trip["events"] == ["braking"]
    assert trip["max_speed_kmh"] == pytest.approx(70, abs=3)
    assert abs(trip["start"] - START) < timedelta(seconds=5)


@pytest.mark.parametrize("name", [name for name in WRITERS if not name.endswith(("zip", "Android", "iPhone"))])
def test_a_file_reads_the_same_gzipped_or_zipped(name, tmp_path):
    path = WRITERS[name](phone_drive().between(0, 40), tmp_path)
    (tmp_path / "log.gz").write_bytes(gzip.compress(path.read_bytes()))
    beside = {"__MACOSX/._log": b"\0\5\26\7", "README.txt": "Our logs, for July", "notes.docx": b"\1\2\3" * 50}
    write_zip(tmp_path / "logs.zip", {f"july/{path.name}": path.read_bytes(), **beside})
    plain, *packed = (
        read_file(each, answers_for(name)).recordings[0] for each in (path, tmp_path / "log.gz", tmp_path / "logs.zip")
    )
    for recording in packed:
        assert (recording.origin, recording.end_s, recording.vehicle) == (plain.origin, plain.end_s, plain.vehicle)
        np.testing.assert_array_equal(recording.fixes.speed, plain.fixes.speed)


@pytest.mark.parametrize(("name", "vehicle"), [("Traccar", "12"), ("Traccar report", "Van 7"), ("Geotab", "Van 7")])
def test_trackers_name_their_vehicle(name, vehicle, tmp_path):
    assert read_file(WRITERS[name](tracker_drive(), tmp_path), answers_for(name)).recordings[0].vehicle == vehicle


def test_the_receipt_says_what_was_read_and_what_was_dropped(tmp_path):
    receipt = read_file(exports.traccar_csv(tracker_drive(), tmp_path), answers_for("Traccar")).receipt
    assert (receipt.units, receipt.time_zone) == ({"speed": "knots"}, "Europe/Oslo")
    assert (receipt.sample_rate_hz, receipt.dropped) == ({"GPS": 1.0}, {"marked invalid": 1})


def test_a_zip_of_several_logs_gives_each_in_order_of_time(tmp_path):
    later = save(tracker_table(START + timedelta(days=1)), tmp_path).read_text()
    gpx = WRITERS["GPX"](tracker_drive(), tmp_path).read_text()
    recordings = read_file(write_zip(tmp_path / "week.zip", {"a.csv": later, "b.gpx": gpx})).recordings
    assert [(each.origin, each.start_s) for each in recordings] == [(START, 0), (START, 86_400)]


def test_phyphox_pauses_take_their_real_time(tmp_path):
    location = tracker_table().assign(time=range(len(tracker_table()))).to_csv(index=False)
    clock = "event,experiment time,system time\nSTART,0,1750000000\nPAUSE,99.5,1750000099.5\nSTART,99.5,1750003699.5\n"
    path = write_zip(tmp_path / "paused.zip", {"Location.csv": location, "meta/time.csv": clock})
    assert read_file(path).recordings[0].fixes.time[99:101].tolist() == [99, 3700]


def test_standardised_iphone_data_keeps_its_sign(tmp_path):
    rows = "".join(f"{1750000000000000000 + step * 10**8},{step / 10},9.8{step % 7},0.1,0\n" for step in range(50))
    for standardised, sign in ("true", 1), ("false", -1):
        members = {
            "TotalAcceleration.csv": f"time,seconds_elapsed,z,y,x\n{rows}",
            "Metadata.csv": f"version,platform,appVersion,standardisation\n3,ios,1.40,{standardised}\n",
        }
        assert np.sign(read_file(write_zip(tmp_path / "a.zip", members)).recordings[0].accel.xyz[0, 2]) == sign


def test_nmea_with_no_date_crosses_midnight_on_the_date_given(tmp_path):
    path = exports.nmea(tracker_drive(datetime(2025, 7, 14, 23, 59, 49, tzinfo=UTC)), tmp_path, ("GGA",))
    (recording,) = read_file(path, ReadOptions(date=date(2024, 5, 1))).recordings
    assert recording.date_assumed
    assert recording.origin == datetime(2024, 5, 1, 23, 59, 49, tzinfo=UTC)
    np.testing.assert_array_equal(recording.fixes.time, tracker_drive().fixes.time)


def test_nmea_drops_damaged_sentences_and_those_without_a_fix(tmp_path):
    path = exports.nmea(tracker_drive(), tmp_path, ("RMC",))
    void = sentence("GPRMC,075959.000,V,5954.000,N,01042.000,E,0.0,0.0,140725,,")
    write_text(path, void + path.read_text().replace("080020.000,A,59", "080020.000,A,58"))
    assert read_file(path).receipt.dropped == {"no GPS signal": 1, "wrong checksum": 1}


def test_gpx_1_0_with_no_namespace_and_an_empty_segment(tmp_path):
    points = "".join(
        f'<trkpt lat="{59.9 + step / 1e4}" lon="10.7">'
        f"<time>2025-07-14T08:00:{step:02}</time><speed>11.1</speed></trkpt>"
        for step in range(20)
    )
    path = write_text(tmp_path / "old.gpx", f'<gpx version="1.0"><trk><trkseg/><trkseg>{points}</trkseg></trk></gpx>')
    (recording,) = read_file(path).recordings
    assert (recording.origin, recording.fixes.speed.tolist()) == (START, [11.1] * 20)


@pytest.mark.parametrize("points", ['<rte><rtept lat="1" lon="2"/></rte>', '<trk><trkpt lat="1" lon="2"/></trk>'])
def test_a_planned_route_is_refused_as_one(points, tmp_path):
    assert "planned route" in refusal(write_text(tmp_path / "plan.gpx", f"<gpx>{points}</gpx>"))


def test_traccars_trips_report_is_refused_for_having_no_positions(tmp_path):
    row = {"Start": "2025-07-14 10:00", "Start Address": "A", "End": "2025-07-14 11:00", "End Address": "B"}
    pd.DataFrame([row]).to_excel(tmp_path / "trips.xlsx", index=False, startrow=7)
    assert "holds no positions" in refusal(tmp_path / "trips.xlsx")


def test_acceleration_without_gravity_is_set_aside_and_said_so(tmp_path):
    drive = phone_drive()
    linear = replace(drive.accel, xyz=drive.accel.xyz - drive.accel.xyz.mean(axis=0))
    read = read_file(WRITERS["plain CSV"](replace(drive, accel=linear), tmp_path))
    assert read.recordings[0].accel is None
    assert len(read.recordings[0].fixes) == len(drive.fixes)
    assert "removed gravity" in read.receipt.notes[0]


def test_real_exports_give_their_known_distance_speed_and_start(real_data):
    for name, known in json.loads((real_data / "exports" / "expected.json").read_text()).items():
        trips = analyze(real_data / "exports" / name).to_dict()["trips"]
        if "distance_km" in known:
            assert sum(trip["distance_km"] for trip in trips) == pytest.approx(known["distance_km"], rel=0.1), name
        if "max_speed_kmh" in known:
            assert max(trip["max_speed_kmh"] for trip in trips) == pytest.approx(known["max_speed_kmh"], rel=0.1), name
        if "start" in known:
            assert abs(pd.Timestamp(trips[0]["start"]) - pd.Timestamp(known["start"])) < timedelta(minutes=5), name


def test_seconds_count_from_the_first_row_even_if_it_is_empty(tmp_path):
    table = tracker_table()
    table.loc[:4, ["latitude", "longitude", "speed"]] = np.nan
    (recording,) = read_file(save(table, tmp_path)).recordings
    assert (recording.origin, recording.start_s) == (START, 5)


def test_a_table_in_a_zip_that_is_no_log_is_named_on_the_receipt(tmp_path):
    members = {"trip.csv": tracker_table().to_csv(index=False), "counts.csv": "1,2\n3,4\n"}
    read = read_file(write_zip(tmp_path / "logs.zip", members))
    assert len(read.recordings) == 1
    assert "counts.csv in logs.zip has no header" in read.receipt.notes[0]


def test_an_old_position_with_a_new_speed_is_not_a_fix(tmp_path):
    table = tracker_table()
    early = table.assign(time=table["time"] + 0.9, speed=table["speed"].shift(-1))[20:40]
    fixes = read_file(save(pd.concat([table, early]), tmp_path)).recordings[0].fixes
    assert (fixes.time[np.isfinite(fixes.latitude)] % 1 == 0).all()


def test_sensor_loggers_json_keeps_its_sign_in_any_order_of_keys(tmp_path):
    path = exports.sensor_logger_json(phone_drive().between(0, 5), tmp_path)
    write_text(path, json.dumps([dict(reversed(record.items())) for record in json.loads(path.read_text())]))
    np.testing.assert_allclose(
        read_file(path).recordings[0].accel.xyz[-1], phone_drive().between(0, 5).accel.xyz[-1], atol=1e-3
    )


def test_porto_in_milliseconds_with_ids_that_were_floats(tmp_path):
    text = 'TAXI_ID,TIMESTAMP,POLYLINE\n12.0,1372636858000,"[[-8.61,41.14],[-8.62,41.14]]"\n'
    (recording,) = read_file(write_text(tmp_path / "porto.csv", text)).recordings
    assert (recording.vehicle, recording.fixes.time.tolist()) == ("12", [0, 15])


def test_commas_in_an_address_before_the_positions_are_refused_not_misread(tmp_path):
    rows = "".join(f"{second},1 High Street{', Northtown' * (second % 2)},59.9,10.7\n" for second in range(20))
    assert "more cells" in refusal(write_text(tmp_path / "shifted.csv", f"time,address,lat,lon\n{rows}"))


@pytest.mark.parametrize("mark", ["appVersion", "recording time"])
def test_an_iphones_sign_is_known_however_many_sensors_its_metadata_lists(mark, tmp_path):
    sensors = (
        "Accelerometer|Gravity|Gyroscope|Orientation|Magnetometer|Compass|Barometer|Location|Microphone|Pedometer|"
        "Headphone|Battery|Brightness|Network|Activity|HeartRate|WristMotion|Bluetooth|Annotation|WatchLocation|"
        "AccelerometerUncalibrated|GyroscopeUncalibrated|MagnetometerUncalibrated"
    )
    metadata = f"version,device name,platform,{mark},sensors,standardisation\n3,iPhone,ios,1.40,{sensors},false"
    members = {
        f"{name}.csv": "time,seconds_elapsed,z,y,x\n"
        + "".join(f"{1752480000 + s}000000000,{s},{z},0,0\n" for s in range(9))
        for name, z in (("Accelerometer", 0.1), ("Gravity", -9.8))
    }
    (recording,) = read_file(write_zip(tmp_path / "iphone.zip", members | {"Metadata.csv": metadata})).recordings
    assert recording.accel.xyz[0, 2] == pytest.approx(9.7)


def test_geotabs_headers_may_start_with_a_letter_for_their_type(tmp_path):
    plain = exports.geotab(tracker_drive(), tmp_path)
    header = "sVehicle Name,sVehicle Serial Number,sVIN,sDate,dLatitude,dLongitude,iSpeed\n"
    typed = write_text(tmp_path / "Gps_Data.csv", header + plain.read_text().partition("\n")[2])
    assert outcome(typed) == outcome(plain)
    assert read_file(typed).recordings[0].vehicle == "Van 7"


@pytest.mark.parametrize("start", [START, datetime(2025, 7, 14, 21, 59, tzinfo=UTC)], ids=["by day", "over midnight"])
def test_torque_on_a_phone_in_any_language_has_its_date(start, tmp_path):
    english = exports.torque(phone_drive(start), tmp_path)
    polish = write_text(tmp_path / "polish.csv", english.read_text().replace("-Jul-", "-lip-"))
    assert outcome(polish) == outcome(english)
