"""Cutting the kept samples of one drive into trips, as a single file of them would be cut."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from drivelens.progress import Progress, quietly
from drivelens.recording import Recording, Trip
from drivelens.roads.atlas import Atlas
from drivelens.services.drives.analysing import analyze
from drivelens.services.drives.entries import Entry, agree, covering, time_affected
from drivelens.store.fingerprints import fingerprint_of
from drivelens.store.joining import SLACK_S, join
from drivelens.store.parts import JUST_S, Part, Period, period_of
from drivelens.store.rows import TripRows
from drivelens.store.samples import SampleReader, sample_count, samples_in
from drivelens.store.timeline import Timeline
from drivelens.store.trips import TripSamples, read_trip

BELONGS_S = 1800.0  # parked samples this near to a trip in time are kept with it, and deleted with it
NO_STOP_S = 120.0  # between two trips: with both their margins, still less than a stop

_Read = tuple[Entry, Part, Recording]


@dataclass(eq=False, slots=True)
class DerivedTrip:
    period: Period
    sources: list[Entry]  # that it is made from
    trip: Trip | None = None  # until it is analysed; neither is set for a stored trip that is unchanged
    rows: TripRows | None = None
    trip_id: int | None = None  # these two are set when it is stored
    added: bool = False

    @property
    def stored_sources(self) -> list[int]:
        return sorted(entry.trip_id for entry in self.sources if entry.trip_id)

    @property
    def former_start(self) -> float | None:
        """Of the stored trips that it is made from, unless it begins before them all."""
        start = min((one.core.started_at for one in self.sources if one.trip_id), default=math.inf)
        return None if self.period.started_at < start - JUST_S else start

    @property
    def was_a_trip(self) -> bool:
        return any(one.trip_id and one.core.shared_s(self.period) >= 0 for one in self.sources)


@dataclass(eq=False, slots=True)
class Derivation:
    entries: Sequence[Entry]
    trips: list[DerivedTrip]
    parts: list[tuple[Entry, Part, DerivedTrip | None]] = field(default_factory=list)  # one that was cut has no id

    @property
    def lost(self) -> list[int]:
        """The stored trips that turn out to be none."""
        stored = {entry.trip_id for entry in self.entries if entry.trip_id}
        return sorted(stored.difference(*(trip.stored_sources for trip in self.trips))) if stored else []


def derive(reader: SampleReader, entries: Sequence[Entry]) -> Derivation:
    """Stored entries come first."""
    if len(entries) == 1 and (entry := entries[0]).piece:
        own = _same_as(reader, entry, entry.period) if entry.period else None
        return Derivation(entries, [own] if own else [], [(entry, entry.parts[0], own)])
    return _cut_again(reader, entries, _unsettled(entries))


def _cut_again(reader: SampleReader, entries: Sequence[Entry], unsettled: Period) -> Derivation:
    from drivelens.motion import find_trips

    read = [(entry, part, reader.read(part.place)) for entry in entries for part in entry.parts]
    joined = _during(join([samples for *_, samples in read]), unsettled)
    named = any(entry.trip_key is not None for entry in entries)
    joined = replace(joined, trip_id="named" if named else None, date_assumed=entries[0].date_assumed)
    found = find_trips(joined)[0] if sample_count(joined) else []
    settled = [entry for entry in entries if entry.trip_id and entry.core.shared_s(unsettled) < 0]
    stored = [entry for entry in entries if entry.trip_id and entry not in settled]
    routed = {entry for entry, _, samples in read if len(samples.fixes)}
    # Beside GPS, motion alone makes no trip. One that is stored already goes into the trip that it led to, or stays.
    unrouted = [entry for entry in stored if routed and entry not in routed]
    led_to = {entry: _led_to(entry, found, routed) for entry in unrouted}
    if apart := {entry for entry, trip in led_to.items() if trip is None}:
        return _cut_again(reader, [entry for entry in entries if entry not in apart], unsettled)
    derivation = Derivation(entries, [DerivedTrip(entry.core, [entry]) for entry in settled])
    cores, spans = Timeline(entries, lambda one: one.core), Timeline(entries, lambda one: one.span)
    parts = Timeline(read, lambda one: one[1].period)
    for whole in found:
        near = [entry for entry in cores.near(period_of(whole), NO_STOP_S) if entry.trip_id and entry not in settled]
        its = [entry for entry in near if entry.core.shared_s(period_of(whole)) >= 0 or led_to.get(entry) is whole]
        for trip, was in _kept_apart(whole, its):
            period = period_of(trip)
            sources = was + [entry for entry in cores.near(period) if not entry.trip_id]
            derived = DerivedTrip(period, sources or _new_first(spans.near(period)), trip)
            if same := _unchanged(reader, period, sources, parts.near(period, JUST_S), joined):
                derived = replace(_same_as(reader, same, period), sources=sources)
            derivation.trips.append(derived)
    derivation.trips.sort(key=lambda trip: trip.period)
    timeline = Timeline(derivation.trips, lambda trip: trip.period)
    for entry, part, samples in read:
        derivation.parts += [(entry, *share) for share in _shared_out(entry, part, samples, timeline)]
    return derivation


def _led_to(entry: Entry, found: list[Trip], routed: set[Entry]) -> Trip | None:
    """The trip that one without GPS lies in, or runs into with neither a stop nor a pause in the samples."""
    slack_s = NO_STOP_S if any(entry.span.shared_s(other.span) >= -SLACK_S for other in routed) else 0
    nearest = max(found, key=lambda trip: entry.core.shared_s(period_of(trip)), default=None)
    return nearest if nearest and entry.core.shared_s(period_of(nearest)) >= -slack_s else None


def _kept_apart(trip: Trip, stored: list[Entry]) -> Iterator[tuple[Trip, list[Entry]]]:
    """Cuts it between stored trips that cannot be one, and gives each share with the stored trips that it holds."""
    groups, edges = [list[Entry]()], [-math.inf]
    for entry in sorted(stored, key=lambda one: one.core):
        if not agree([*groups[-1], entry]):
            # What lies between the two goes to the earlier, unless that would show part of a private trip.
            edges.append(groups[-1][-1].core.ended_at + JUST_S if entry.private else entry.core.started_at - JUST_S)
            groups.append([])
        groups[-1].append(entry)
    for group, window in zip(groups, pairwise([*edges, math.inf]), strict=True):
        share = samples_in(trip, [window]) if len(groups) > 1 else trip
        if len(share.fixes) > 1 or share.accel:
            yield share, [entry for entry in stored if entry in group]


def _new_first(holding: list[Entry]) -> list[Entry]:
    """For a trip that none of them had by itself. It takes nothing over from a stored trip unless it has to."""
    return [entry for entry in holding if not entry.trip_id] or [max(holding, key=lambda one: one.private)]


def _unsettled(entries: Sequence[Entry]) -> Period:
    """The time that is cut again. The outer ends of the outer trips were found from stops that are not all here."""
    new = [entry for entry in entries if entry.piece]
    if any(entry.piece and entry.piece.device_id for entry in new):  # all that it sent in that time is here
        return time_affected(new, entries)
    first, last = min(entries, key=lambda one: one.span.started_at), max(entries, key=lambda one: one.span.ended_at)
    settled_start = all(first.core.started_at <= one.span.started_at for one in entries if one is not first)
    settled_end = all(last.core.ended_at >= one.span.ended_at for one in entries if one is not last)
    outer = Period(
        (first.core if settled_start else first.span).started_at, (last.core if settled_end else last.span).ended_at
    )
    return covering([outer, *(period for one in entries if one.shrunk for period in (one.core, one.span))])


def _unchanged(
    reader: SampleReader, period: Period, sources: list[Entry], near: list[_Read], joined: Recording
) -> Entry | None:
    """The entry that is this very trip already. A new one is not if stored samples take the place of its own."""
    for entry in sources:
        if entry.period and entry.period.is_about(period) and not entry.shrunk:
            own = entry.samples(reader)
            shared = any(sample_count(_during(samples, period)) for owner, _, samples in near if owner is not entry)
            if not shared or (
                entry.trip_id and sample_count(_during(own, period)) == sample_count(_during(joined, period))
            ):
                return entry
    return None


def _same_as(reader: SampleReader, entry: Entry, period: Period) -> DerivedTrip:
    """A trip that is just what it was, so whatever analysis it has is used."""
    if not (piece := entry.piece):
        return DerivedTrip(period, [entry])
    if piece.rows:
        return DerivedTrip(period, [entry], rows=piece.rows)
    return DerivedTrip(period, [entry], piece.trip or read_trip(reader, TripSamples((piece.part.place,), period)))


def _during(recording: Recording, period: Period) -> Recording:
    return samples_in(recording, [(period.started_at - JUST_S, period.ended_at + JUST_S)])


def _shared_out(
    entry: Entry, part: Part, samples: Recording, derived: Timeline[DerivedTrip]
) -> list[tuple[Part, DerivedTrip | None]]:
    """A part with samples in several trips is cut where each begins."""
    inside = [trip for trip in derived.near(part.period, JUST_S) if sample_count(_during(samples, trip.period))]
    if len(inside) < 2:
        choices = inside or [
            trip
            for trip in derived.near(entry.span, BELONGS_S)
            if entry.trip_id in trip.stored_sources or trip.period.shared_s(part.period) > -BELONGS_S
        ]
        earlier = [trip for trip in choices if trip.period.started_at <= part.started_at]
        return [(part, earlier[-1] if earlier else next(iter(choices), None))]
    edges = [part.place.from_at, *(trip.period.started_at - JUST_S for trip in inside[1:]), part.place.until_at]
    shares: list[tuple[Part, DerivedTrip | None]] = []
    for trip, (from_at, until_at) in zip(inside, pairwise(edges), strict=True):
        own = replace(samples_in(samples, [(from_at, until_at)]), date_assumed=entry.date_assumed)
        place, fingerprint = (
            part.place._replace(from_at=from_at, until_at=until_at),
            fingerprint_of(_during(own, trip.period)),
        )
        shares.append((Part(place, *period_of(own), sample_count(own), fingerprint, *part[5:-1]), trip))
    return shares


def analyze_derived(
    derivations: Iterable[Derivation], atlas: Atlas, progress: Progress = quietly, spread: bool = False
) -> None:
    waiting = [derived for one in derivations for derived in one.trips if derived.trip]
    waiting.sort(key=_place_in_memory)
    results = analyze([derived.trip for derived in waiting if derived.trip], atlas, progress, spread)
    for derived, rows in zip(waiting, results, strict=True):
        for entry in derived.sources:
            if entry.piece and entry.piece.trip is derived.trip:  # in case the import has to be planned again
                entry.piece.trip, entry.piece.rows = None, rows
        derived.trip, derived.rows = None, rows


def _place_in_memory(derived: DerivedTrip) -> tuple[int, int]:
    """A recording's trips share its arrays, which are freed only when the last of them is analysed."""
    entry = derived.sources[0]
    return entry.file or 0, entry.piece.recording if entry.piece else 0
