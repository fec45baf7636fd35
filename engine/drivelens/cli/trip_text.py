"""A report in words, for the terminal."""

from datetime import datetime, timedelta

from drivelens.cli.terminal import printable
from drivelens.report import Report, Row, trip_headline


def describe(report: Report) -> str:
    receipt, trips = report.receipt, report.to_dict()["trips"]
    lines = [report.headline, *(f"  {remark}" for remark in receipt.remarks())]
    for trip in trips:
        lines += ["", trip_headline(trip), *(_event_line(trip, event) for event in trip["events"])]
        if trip["not_measurable"]:
            lines.append(f"  not measurable: {', '.join(trip['not_measurable']).replace('_', ' ')}")
        if trip["distance_km"]:
            share = trip["limit_checked_percent"]
            lines.append(f"  speed limits checked on {share:.0f}% of it" if share else "  speed limits not checked")
    return "\n".join(map(printable, lines))


def _event_line(trip: Row, event: Row) -> str:
    moment = datetime.fromisoformat(trip["start"]) + timedelta(seconds=event["start_s"] - trip["start_s"])
    peak = "" if event["peak_g"] is None else f"{event['peak_g']:.2f} g"
    speed = "" if event["speed_kmh"] is None else f"at {event['speed_kmh']:.0f} km/h"
    speed += f" in a {event['limit_kmh']:.0f}" if event["limit_source"] not in (None, "cap") else ""
    place = ", ".join(filter(None, (speed, event["street"])))
    return f"  {moment:%H:%M:%S}  {event['kind']:<12}  {event['severity']:<8}  {peak:<6}  {place}".rstrip()
