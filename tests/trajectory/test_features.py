import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from drivelens.geodesy import distance_m, wrap
from drivelens.recording import NO_FIXES, Fixes
from drivelens.trajectory.features import GLOBAL_NAMES, LOCAL_NAMES, common_interval, extract_features
from drivelens.trajectory.tracks import tracks_of
from drivelens.trajectory.transformer import TrajectoryFeatures
from tests.trajectory.tracks import along, fleet, track, wander

seeds = st.integers(0, 10_000)


def features(fixes, interval_s=10.0):
    return extract_features([fixes], interval_s).iloc[0]


def of(row, parameter, *names):
    return [row[f"{parameter}: {name}"] for name in names]


def close(expected):
    return pytest.approx(expected, rel=2e-3, abs=2e-4)


def test_the_paper_has_65_global_and_52_local_features():
    assert (len(set(GLOBAL_NAMES)), len(set(LOCAL_NAMES))) == (65, 52)


def test_a_track_worked_by_hand():
    """30 m east, 40 m north, 120 m north, ten seconds each."""
    row = features(track([0, 30, 30, 30], [0, 0, 40, 160]))
    assert of(row, "speed", "mean", "median", "largest", "second largest", "smallest") == close([19 / 3, 4, 12, 4, 3])
    assert of(row, "acceleration", "mean", "standard deviation", "autocorrelation") == close([0.45, 0.35, -0.5])
    assert of(row, "sinuosity", "largest", "smallest") == close([70 / 50, 1])
    assert of(row, "direction", "mean", "median") == close([np.arctan2(1, 2), 0])
    assert row["direction: coefficient of variation"] == close(1 - np.sqrt(5) / 3)
    assert of(row, "turning angle", "mean", "largest", "smallest") == close([-np.pi / 4, 1, 0])
    assert of(row, "range", "length of the path", "from start to end") == close([190, np.hypot(30, 160)])


@given(seeds, st.integers(5, 300))
def test_statistics_on_the_line_agree_with_scipy(seed, steps):
    rng = np.random.default_rng(seed)
    lengths, degrees = rng.uniform(50, 150, steps), np.cumsum(rng.uniform(-90, 90, steps))
    moves = lengths * np.exp(1j * np.radians(degrees))
    row = features(along(lengths, degrees))
    for parameter, values in {
        "speed": lengths / 10,
        "acceleration": np.diff(lengths) / 100,
        "sinuosity": (lengths[1:] + lengths[:-1]) / abs(moves[1:] + moves[:-1]),
    }.items():
        centred, ordered = values - values.mean(), np.sort(values)
        expected = [values.mean(), np.median(values), values.std(), *ordered[:-4:-1], *ordered[:3]]
        expected += [centred[1:] @ centred[:-1] / (centred @ centred), stats.skew(values), stats.kurtosis(values)]
        found = row[[name for name in GLOBAL_NAMES if name.startswith(parameter) and "variation" not in name]]
        assert list(found) == close(expected)
    assert row["speed: coefficient of variation"] == close(stats.variation(lengths))


@given(seeds, st.integers(5, 300), st.sampled_from([10, 60, 180]))
def test_statistics_on_the_circle_agree_with_scipy(seed, steps, spread):
    rng = np.random.default_rng(seed)
    direction = np.radians(180 + rng.uniform(-spread, spread, steps))  # around south, where angles wrap
    row = features(along(np.full(steps, 100), np.degrees(direction)))
    for parameter, angles in {"direction": direction, "turning angle": np.diff(direction)}.items():
        mean, median = of(row, parameter, "mean", "median")
        assert wrap(mean - stats.circmean(angles)) == pytest.approx(0, abs=2e-3)
        spreads = of(row, parameter, "standard deviation", "coefficient of variation")
        assert spreads == close([stats.circstd(angles), stats.circvar(angles)])
        moment, sine = np.exp(2j * (angles - mean)).mean(), np.sin(angles - mean)
        shape = of(row, parameter, "skewness", "kurtosis", "autocorrelation")
        assert shape == close([moment.imag, moment.real, sine[1:] @ sine[:-1] / (sine @ sine)])
        distances = 1 - np.cos(angles - (mean if parameter == "direction" else 0))
        ends = [f"{rank}{end}" for end in ("largest", "smallest") for rank in ("", "second ", "third ")]
        assert of(row, parameter, *ends) == close(np.sort(distances)[[-1, -2, -3, 0, 1, 2]].tolist())
        sides = wrap(angles - median)
        assert max(np.sum(sides > 1e-4), np.sum(sides < -1e-4)) <= len(angles) / 2  # its diameter halves the data


def test_20_and_330_degrees_are_50_apart_as_in_the_paper():
    row = features(along([100, 100], [20, 330]))
    assert row["turning angle: largest"] == close(1 - np.cos(np.radians(50)))
    assert np.degrees(row["direction: mean"]) == close(-5)


def test_segments_worked_by_hand():
    """Speed is 10 m/s but for a spike to 20 and a plateau at 20. Only the spike's tip is jagged."""
    speeds = [10] * 4 + [20] + [10] * 6 + [20] * 3 + [10] * 2
    row = features(along(10 * np.array(speeds)))
    kinds = ("near and smooth", "near and jagged", "far and smooth", "far and jagged")
    assert row["speed: number of segments"] == 5
    assert of(row, "speed", *(f"share of time {kind}" for kind in kinds)) == close([12 / 16, 0, 3 / 16, 1 / 16])
    assert of(row, "speed", *(f"mean length of {kind} segments" for kind in kinds)) == close([40, 0, 30, 10])
    assert row["speed: deviation in length of near and smooth segments"] == close(np.std([40, 60, 20]))


def test_a_steady_straight_run_has_no_shape_made_of_rounding():
    row = features(along(np.full(50, 100.0), 90, origin=(48.0, 11.0)))
    for parameter in "speed", "acceleration", "sinuosity":
        assert of(row, parameter, "skewness", "kurtosis", "autocorrelation", "number of segments") == [0, 0, 0, 1]


@given(seeds)
def test_crossing_the_date_line_changes_nothing(seed):
    here, there = (wander(np.random.default_rng(seed), origin=(-17.0, east)) for east in (20.0, 179.9999))
    assert list(features(there)) == close(list(features(here)))


def test_a_storm_far_north_moves_at_its_great_circle_speed():
    latitude, longitude = np.linspace(40, 70, 20), wrap(np.linspace(160, 220, 20), 180)
    metres = distance_m(latitude[:-1], longitude[:-1], latitude[1:], longitude[1:])
    row = features(Fixes(np.arange(20) * 21_600.0, latitude, longitude, latitude))
    assert of(row, "speed", "largest", "smallest") == close([metres.max() / 21_600, metres.min() / 21_600])


@pytest.mark.parametrize("logged_every_s", [0.1, 1, 2.5, 7])
def test_the_logging_rate_does_not_show(logged_every_s):
    def logged(interval_s):
        time = np.arange(0, 2100.01, interval_s)
        return track(12 * time + 500 * np.sin(time / 90), 900 * np.cos(time / 140), time=time)

    names = [
        "speed: mean",
        "speed: autocorrelation",
        "acceleration: standard deviation",
        "turning angle: standard deviation",
    ]
    assert list(features(logged(logged_every_s), 30)[names]) == pytest.approx(
        list(features(logged(30), 30)[names]), rel=0.01
    )


def test_tracks_are_brought_to_the_interval_of_the_sparser_class():
    rng = np.random.default_rng(0)
    tracks = [wander(rng, interval_s=interval_s) for interval_s in [2] * 15 + [20] * 5 + [600]]
    assert common_interval(tracks) == 20


@pytest.mark.parametrize("bad", [0, 1, 17, 40])
def test_a_fix_far_away_is_removed(bad):
    east = np.arange(41) * 100.0
    east[bad] += 50_000
    row = features(track(east, np.zeros(41)))
    assert of(row, "speed", "largest", "smallest") == close([10, 10])
    assert row["range: farthest from the centre"] < 2000


def test_a_short_drive_in_a_day_of_parking_is_not_taken_for_bad_fixes():
    assert features(along([0] * 500 + [150] * 8 + [0] * 500))["range: length of the path"] == close(1200)


def test_a_resting_animal_keeps_its_one_dash():
    assert features(along([5] * 20 + [400] + [5] * 20))["speed: largest"] == close(40)


def test_a_run_of_stale_fixes_is_removed():
    east = np.arange(41) * 100.0
    east[10:14] += 50_000
    assert features(track(east, np.zeros(41)))["speed: largest"] == close(10)


def test_nothing_is_invented_in_a_gap():
    time = np.r_[0:200:10, 90_000:90_200:10]
    row = features(track(np.arange(40) * 100, np.zeros(40), time=time))
    assert [row["speed: smallest"], row["range: duration"]] == close([10, 380])


def test_dense_fixes_are_smoothed():
    east = 1.5 * np.arange(200)
    assert features(track(east, np.arange(200) % 2, interval_s=1), 1)["speed: median"] == close(1.5)


def test_standing_still_has_no_direction():
    row = features(along([0, 100, 0, 100, 0], 90))
    assert [row["direction: mean"], row["turning angle: largest"], row["stops: share of time"]] == close(
        [np.pi / 2, 0, 0.6]
    )


def test_distances_over_a_lag_ignore_missed_fixes_and_tell_a_wanderer_from_a_resident():
    straight, square = along([100] * 80), along([100] * 80, 90 * np.arange(80))
    patchy = square[np.random.default_rng(0).random(81) < 0.6]
    names = "distance in 1 step: typical", "distance in 4 steps: 90th percentile", "distance growth: from 1 to 8 steps"
    assert list(features(straight)[list(names)]) == close([100, 400, 8])
    assert [features(each)[names[0]] for each in (square, patchy)] == close([100, 100])
    assert features(square)[names[1]] == pytest.approx(0, abs=0.1)


def test_a_daily_pattern_is_the_same_at_any_hour_and_tells_peaks_from_pauses():
    def pattern(first_hour, sign):
        hours = 2 * np.pi * (np.arange(240) + first_hour) / 24
        lengths = 100 * np.exp(sign * 0.3 * (np.cos(hours) + np.cos(2 * hours)))
        return features(along(lengths, interval_s=3600), 3600).filter(like="daily pattern")

    peaks, pauses = pattern(0, 1), pattern(0, -1)
    assert list(pattern(7, 1)) == close(list(peaks))
    assert peaks["daily pattern: share in the 12-hour cycle"] == pytest.approx(0.25, abs=0.02)
    alignment = "daily pattern: alignment of the 24, 24 and 12-hour cycles"
    assert peaks[alignment] > 0.1 > -0.1 > pauses[alignment]


def test_one_long_segment_has_no_deviation_made_of_rounding():
    row = features(along(np.full(70_001, 1.0), 90))
    assert row["speed: deviation in length of near and smooth segments"] == 0


ODD_TRACKS = [
    NO_FIXES,
    track([0], [0]),
    track([0, 50], [0, 0]),
    track([0] * 9, [0] * 9),
    track([0, 50] * 5, [0] * 10),
    track([0, np.nan, 80, 90], [0, np.nan, 0, 9]),
    track([np.nan] * 3, [np.nan] * 3),
    along([100] * 4, [0, 90, 180, 270]),
]


@pytest.mark.parametrize("odd", ODD_TRACKS)
@pytest.mark.filterwarnings("error")
def test_short_and_motionless_tracks_have_every_feature(odd):
    assert np.isfinite(features(odd)).all()


@given(seeds)
def test_a_track_is_measured_alike_in_any_company(seed):
    rng = np.random.default_rng(seed)
    uneven = [wander(rng, 30, metres, time=np.cumsum(rng.uniform(1, 9, 31))) for metres in (3, 100, 5000)]
    every = [*ODD_TRACKS[:4], *uneven, along([5000, 10, 10, 10, 10, 10, 5000]), wander(rng, interval_s=2)]
    tracks = [every[index] for index in rng.permutation(len(every))]
    together = extract_features(tracks, 2.0)
    for (_, row), fixes in zip(together.iterrows(), tracks, strict=True):
        assert row.to_dict() == close(features(fixes, 2.0).to_dict())


def test_the_transformer_works_in_a_pipeline_and_names_its_columns():
    tracks = tracks_of(fleet())
    pipeline = make_pipeline(TrajectoryFeatures(), StandardScaler(), LinearSVC())
    assert cross_val_score(pipeline, tracks.fixes, tracks.about["label"]).mean() == 1
    table = TrajectoryFeatures(added=False).set_output(transform="pandas").fit_transform(tracks.fixes)
    assert table.shape == (20, 117)
    assert table["speed: mean"][:10].mean() == pytest.approx(10, rel=0.05)
