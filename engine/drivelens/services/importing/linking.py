"""Deciding, for each piece of a new file, whether it is new, already stored, or more of a drive that is known.

Pieces are of one drive when they overlap in time or follow each other, and name the same vehicle. Where either names no
vehicle the driver stands in for it, and where that is missing too, being in the same place does. What a connected
device sends is also cut together with all that it sent around that time, whatever has been done with those trips since.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np

from drivelens.recording import Fixes
from drivelens.services.drives.entries import Entry, agree, covering, reach_s, time_affected
from drivelens.store.joining import SLACK_S, metres_apart, same_accelerometer, seconds_added
from drivelens.store.parts import Period
from drivelens.store.samples import SampleReader, clocks_of

SAME_PLACE_M = 30.0  # two receivers in one car agree this well, and two cars in traffic seldom do for long
ELSEWHERE_M = 2000.0  # one name in two places at once is two vehicles, and neither trip may be dropped
CLEARLY_APART_M = 300.0  # more than a thinned route can be off
METRES_A_DEGREE = 111_000.0
UNDATED_SLACK_S = 60.0  # by which other cleaning may lengthen a trip

Route = tuple[np.ndarray, np.ndarray, np.ndarray]  # times since 1970, latitudes and longitudes


@dataclass(eq=False, slots=True)
class Drive:
    """Entries whose samples are cut into trips together."""

    entries: list[Entry]


@dataclass(eq=False)
class Linker:
    reader: SampleReader
    stored: Sequence[Entry]
    new: Sequence[Entry]
    route_of: Callable[[Entry], Route | None]  # of a stored trip, without reading its samples
    only_driver: str | None = None  # set when a driver uploads, who may add to no one else's trips
    vehicle_of: Mapping[int | None, int] = field(default_factory=dict)  # each device in the reporting vehicles
    known: set[Entry] = field(default_factory=set)  # new entries that add nothing
    left_out: set[Entry] = field(default_factory=set)  # those that add something, but may not
    blocked: set[Entry] = field(default_factory=set)  # those left out because a damaged trip is in their way
    by_place: set[Entry] = field(default_factory=set)  # those that were joined with no name to go by

    def drives(self, twins: Mapping[Entry, Sequence[Entry]]) -> list[list[Entry]]:
        """Every new entry that is to be kept is in one of these, after the stored ones."""
        self._track, self._route = cache(self._read_track), cache(self._find_route)
        self._rank = {entry: index for index, entry in enumerate([*self.stored, *self.new])}
        self._drive = {entry: Drive([entry]) for entry in self._rank}
        self.known.update(entry for entry, stored in twins.items() if self._repeats(entry, stored))
        dated = [entry for entry in self._rank if not entry.date_assumed and entry not in self.known]
        self._near = _near_in_time(dated, reach_s())
        sent_before = dict(self._sent_before())
        self.known.update(entry for entry, stored in sent_before.items() if not self._adds_to(entry, stored))
        touching = [entry for entry in self.new if entry in self._near]
        for entry in filter(self._is_kept, touching):
            self._join_overlapping(entry, sent_before.get(entry, ()))
        self.left_out.update(entry for entry in twins if entry.disputed and entry not in self.known)
        for entry in filter(self._is_kept, touching):
            self._join_neighbours(entry)
        for entry in filter(self._is_kept, sent_before):
            self._unite(entry, sent_before[entry], regardless=True)
        drives = dict.fromkeys(self._drive[entry] for entry in self.new if self._is_kept(entry))
        return [sorted(drive.entries, key=self._rank.__getitem__) for drive in drives]

    def _is_kept(self, entry: Entry) -> bool:
        return entry not in self.known and entry not in self.left_out

    def _repeats(self, entry: Entry, twins: Sequence[Entry]) -> bool:
        """Whether it is stored already. Without a date there is no adding to a trip, so it is all or nothing."""
        if not entry.date_assumed:
            (new,) = entry.parts
            return any(
                part.sample_count == new.sample_count and math.dist(part.period, new.period) < 0.01
                for twin in twins
                for part in twin.parts
            )
        if entry.core.seconds > sum(twin.core.seconds for twin in twins) + UNDATED_SLACK_S:
            return False
        sensors = len(clocks_of(entry.samples(self.reader)))
        return any(not t.is_sound(self.reader) or len(clocks_of(t.samples(self.reader))) >= sensors for t in twins)

    def _sent_before(self) -> Iterator[tuple[Entry, list[Entry]]]:
        """For each piece from a device, what is stored from that device in the time that its reports can affect."""
        batches, by_source = defaultdict(list), defaultdict(list)
        for entry in self.new:
            if entry.piece and entry.piece.device_id:
                batches[entry.file].append(entry)
        for entry in self.stored if batches else ():
            for source in {part.source for part in entry.parts}:
                by_source[source].append(entry)
        for batch in batches.values():
            stored, piece = by_source[batch[0].parts[0].source], batch[0].piece
            named = [other for entry in batch for other in self._near.get(entry, ()) if _named_alike(entry, other)]
            affected = time_affected(batch, [*stored, *named])
            stored = [one for one in stored if one.span.shared_s(affected) >= 0]
            if not (stored := [one for one in stored if piece and one.shares_device(self.reader, piece)]):
                continue
            routed = list(filter(self._track, [*stored, *batch]))
            if not any(_gap_s(one, entry) <= SLACK_S for one in routed for entry in batch):
                stored = [one for one in stored if one not in routed]  # beside GPS, motion alone would make no trip
            yield from ((entry, stored) for entry in batch)

    def _adds_to(self, entry: Entry, stored: Sequence[Entry]) -> bool:
        places = [part.place for one in stored for part in one.parts if part.period.shared_s(entry.span) >= 0]
        return not places or seconds_added(list(map(self.reader.read, places)), entry.samples(self.reader)) > 0

    def _join_overlapping(self, entry: Entry, sent_before: Sequence[Entry]) -> None:
        others = (other for other in self._near[entry] if self._is_kept(other) and other not in sent_before)
        before = [other for other in others if self._rank[other] < self._rank[entry]]
        matches = [other for other in before if _share_time(other.core, entry.core) and self._same_drive(other, entry)]
        if not matches:
            return
        if not all(match.is_sound(self.reader) for match in matches):
            self.blocked.add(entry)
            self.left_out.add(entry)
            return
        if self.only_driver and any(match.driver != self.only_driver for match in matches if match.period):
            self.left_out.add(entry)  # whatever it adds, or the answer would tell what the other trip holds
            return
        matches.sort(key=self._rank.__getitem__)
        parts = [self.reader.read(part.place) for match in matches for part in match.parts]
        samples, place = entry.samples(self.reader), entry.parts[0].place
        slack_s = SLACK_S if entry.period and not samples.device_id else 0
        drives_on = seconds_added(parts, samples, *entry.core) > slack_s
        # What a recording holds beyond the stored samples may be needed to join it to the next.
        first_at, last_at = covering([one.span for one in matches])
        beyond = (math.isinf(place.from_at) and seconds_added(parts, samples, until_at=first_at)) or (
            math.isinf(place.until_at) and seconds_added(parts, samples, from_at=last_at)
        )
        if not ((drives_on or beyond) and not entry.disputed and self._unite(entry, matches)):
            (self.left_out if drives_on else self.known).add(entry)

    def _same_drive(self, other: Entry, entry: Entry) -> bool:
        named = _named_alike(other, entry)
        if not named and self._clearly_apart(other, entry):
            return False
        if not other.is_sound(self.reader):
            return named or self._route(other) is not None
        both = other.samples(self.reader), entry.samples(self.reader)
        apart = metres_apart(*both)
        if named:
            return apart is None or apart < ELSEWHERE_M
        return same_accelerometer(*both) if apart is None else apart < SAME_PLACE_M

    def _clearly_apart(self, a: Entry, b: Entry) -> bool:
        """A quick look at a few moments, which spares comparing the samples of most pairs."""
        if (one := self._route(a)) is None or (other := self._route(b)) is None:
            return False
        if len(one[0]) * max(other[0][-1] - other[0][0], 1) > len(other[0]) * max(one[0][-1] - one[0][0], 1):
            one, other = other, one
        first, stop = one[0].searchsorted((other[0][0], other[0][-1])).tolist()
        probes = slice(first, stop, max(1, (stop - first) // 5))
        times, latitudes = one[0][probes], one[1][probes]
        north = np.interp(times, other[0], other[1]) - latitudes
        east = np.interp(times, other[0], other[2]) - one[2][probes]
        apart = np.hypot(north, east * np.cos(np.radians(latitudes))) * METRES_A_DEGREE
        return bool(len(apart) and apart.min() > CLEARLY_APART_M)

    def _join_neighbours(self, entry: Entry) -> None:
        """The nearest first: between a private trip and a visible one, it can go with only one of them."""
        named = [other for other in self._near[entry] if self._is_kept(other) and _named_alike(entry, other)]
        named.sort(key=lambda other: -other.core.shared_s(entry.core))
        for other in named:  # a piece may come with parked samples from beyond the trip that it continues
            if _surrounds(entry.span, other.span) and self._may_follow(entry, other) and self._alike(entry, other):
                self._unite(entry, [other])
        ahead = next((other.core > entry.core for other in named if other.trip_id), False)
        for forward in ahead, not ahead:
            self._join_following(entry, forward)

    def _join_following(self, entry: Entry, forward: bool) -> None:
        """Goes from piece to piece as far as the next trip, since pieces that are none may yet be one together."""
        edge, passed = entry, set[Entry]()
        while (following := self._next(edge, forward, passed)) and self._unite(entry, [following]):
            if not _named_alike(edge, following):
                self.by_place.add(entry)
            passed.add(following)
            if following.period:
                if (following.period > entry.core) == forward:  # else only its parked samples lie on this side
                    return
            elif following.piece or _gap_s(entry, following) > reach_s():
                return
            else:
                edge = following

    def _next(self, edge: Entry, forward: bool, passed: set[Entry]) -> Entry | None:
        def order(other: Entry) -> tuple[Entry, Entry]:
            return (edge, other) if forward else (other, edge)

        end = 1 if forward else 0
        ahead = [
            other
            for other in self._near.get(edge, ())
            if other not in passed and self._is_kept(other) and (a := order(other))[0].span[end] < a[1].span[end]
        ]
        if named := [other for other in ahead if _named_alike(edge, other)]:
            found = [min(named, key=lambda other: (_gap_s(edge, other), self._rank[other]))]
        else:
            ahead = [other for other in ahead if self._may_follow(edge, other)]
            found = [other for other in ahead if self._seamless(*order(other))]
            found = found or [other for other in ahead if self._stood(*order(other))]
        # Where several vehicles with no name could be meant, none is.
        return (
            found[0] if len(found) == 1 and self._may_follow(edge, found[0]) and self._alike(edge, found[0]) else None
        )

    def _may_follow(self, edge: Entry, other: Entry) -> bool:
        """What one file keeps apart stays apart, and so do trips that their files number differently."""
        foreign = other.file is None or other.file != edge.file
        allowed = not self.only_driver or other.driver == self.only_driver
        return foreign and allowed and edge.trip_key == other.trip_key and not _named_apart(edge, other, drivers=True)

    def _alike(self, a: Entry, b: Entry) -> bool:
        """Both have GPS or neither, or one device sent them, and they were not far apart at one time."""
        if not (a.is_sound(self.reader) and b.is_sound(self.reader)) or self._from_two_vehicles(a, b):
            return False
        if bool(self._track(a)) != bool(self._track(b)):
            return self._one_stream(a, b)
        apart = metres_apart(a.samples(self.reader), b.samples(self.reader)) if _gap_s(a, b) < 0 else None
        return apart is None or apart < ELSEWHERE_M

    def _one_stream(self, a: Entry, b: Entry) -> bool:
        """Whether one device sent both with no pause between them, as a phone does while it waits for a fix."""
        return _gap_s(a, b) <= SLACK_S and bool(self._senders(a) & self._senders(b) - {None})

    def _from_two_vehicles(self, a: Entry, b: Entry) -> bool:
        """By their devices. A trip that was reassigned is still continued by its own, wherever that goes."""
        if not self.vehicle_of or {part.source for part in a.parts} & {part.source for part in b.parts}:
            return False
        of_a, of_b = self._senders(a), self._senders(b)
        return None not in of_a | of_b and {*map(self.vehicle_of.get, of_a)}.isdisjoint(map(self.vehicle_of.get, of_b))

    def _senders(self, entry: Entry) -> set[int | None]:
        return {self.reader.read(part.place).device_id for part in entry.parts}

    def _seamless(self, earlier: Entry, later: Entry) -> bool:
        """Whether the later begins when and where the earlier was about to have its next fix."""
        from drivelens.motion.seams import longest_seam_s, tracks_meet

        seam_s = later.span.started_at - earlier.span.ended_at
        steps_s = (
            one.span.seconds / max(1, sum(part.sample_count for part in one.parts) - 1) for one in (earlier, later)
        )
        in_time = -SLACK_S <= seam_s <= longest_seam_s(max(steps_s))
        return in_time and tracks_meet(self._track(earlier), self._track(later))

    def _stood(self, earlier: Entry, later: Entry) -> bool:
        from drivelens.motion.seams import STANDING_SEAM_S, stood_between

        in_time = 0 < later.span.started_at - earlier.span.ended_at <= STANDING_SEAM_S
        return in_time and stood_between(self._track(earlier), self._track(later))

    def _unite(self, entry: Entry, others: Sequence[Entry], regardless: bool = False) -> bool:
        """False if they disagree on who drove what, or on what is private, unless they are united `regardless`."""
        drive, *rest = sorted(
            dict.fromkeys(map(self._drive.__getitem__, (entry, *others))), key=lambda d: -len(d.entries)
        )
        joining = [one for other in rest for one in other.entries]
        if joining and not (regardless or agree([*drive.entries, *joining])):
            return False
        drive.entries += joining
        self._drive.update(dict.fromkeys(joining, drive))
        return True

    def _read_track(self, entry: Entry) -> Fixes:
        """Its positions, with times since 1970. None are known of a damaged one."""
        if not entry.is_sound(self.reader):
            return Fixes(*np.empty((4, 0)))
        samples = entry.samples(self.reader)
        track = samples.fixes[np.isfinite(samples.fixes.latitude)]
        return Fixes(track.time + samples.origin.timestamp(), track.latitude, track.longitude, track.speed)

    def _find_route(self, entry: Entry) -> Route | None:
        if entry.trip_id:
            route = self.route_of(entry)
        else:
            track = self._track(entry)
            route = track.time, track.latitude, track.longitude
        usable = route is not None and len(route[0]) > 1 and np.abs(route[2]).max() < 179  # off the date line
        return route if usable else None


def _near_in_time(entries: list[Entry], reach: float) -> dict[Entry, list[Entry]]:
    """For each, those that could share its vehicle, and whose samples come within reach of its own."""
    near = defaultdict(list)
    if len({entry.file for entry in entries}) == 1:  # pieces of one file can only overlap
        reach = 0.0
    for a, b in _pairs_in_time(entries, reach):
        if not (a.trip_id and b.trip_id) and not _named_apart(a, b):
            near[a].append(b)
            near[b].append(a)
    return near


def _pairs_in_time(entries: list[Entry], reach: float) -> Iterator[tuple[Entry, Entry]]:
    under_way: dict[str | None, list[Entry]] = {}
    for entry in sorted(entries, key=lambda entry: entry.span):
        since = entry.span.started_at - reach
        for vehicle in (entry.vehicle, None) if entry.vehicle else list(under_way):
            if others := [other for other in under_way.pop(vehicle, ()) if other.span.ended_at >= since]:
                under_way[vehicle] = others
                yield from ((other, entry) for other in others)
        under_way.setdefault(entry.vehicle, []).append(entry)


def _named_alike(a: Entry, b: Entry) -> bool:
    return a.vehicle == b.vehicle if a.vehicle and b.vehicle else bool(a.driver and a.driver == b.driver)


def _named_apart(a: Entry, b: Entry, drivers: bool = False) -> bool:
    """With `drivers`, two drivers of one vehicle count as apart too."""
    if a.vehicle and b.vehicle and (a.vehicle != b.vehicle or not drivers):
        return a.vehicle != b.vehicle
    return bool(a.driver and b.driver and a.driver != b.driver)


def _share_time(a: Period, b: Period) -> bool:
    return a.shared_s(b) >= min(SLACK_S, a.seconds / 2, b.seconds / 2)


def _surrounds(outer: Period, inner: Period) -> bool:
    return outer.started_at <= inner.started_at and inner.ended_at <= outer.ended_at


def _gap_s(a: Entry, b: Entry) -> float:
    return -a.span.shared_s(b.span)
