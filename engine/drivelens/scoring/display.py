"""The score in a manager's words, in the policy's units."""

from drivelens.behaviours.base import MAX_WEIGHT, MIN_RANKED_M, MIN_SCORED_M
from drivelens.behaviours.registry import BEHAVIOURS
from drivelens.behaviours.speeding import CAP
from drivelens.scoring.confidence import Estimates
from drivelens.scoring.formula import BAND_FROM, HALVING_RATE, weights_of
from drivelens.scoring.policy import Policy
from drivelens.units import KMH
from drivelens.wording import IMPERIAL, METRIC, Units, listed

BAND_COLOURS = ("#d1432f", "#e8850c", "#7fae2e", "#14938a")  # in the order of `BANDS`; a band is always named too


def units_of(policy: Policy) -> Units:
    return METRIC if policy.units == "metric" else IMPERIAL


def rests_on(estimates: Estimates, policy: Policy) -> str:
    """What one pooled score is made of, and what it cannot show. Empty if there is no score."""
    ranking, cap = estimates.ranking, units_of(policy).speed(policy.setting(CAP) * KMH)
    parts = [
        one.label.lower() if ranking.needs_limits or name != "speeding" else f"time over the speed cap of {cap}"
        for (name, one), leverage in zip(BEHAVIOURS.items(), estimates.scores.leverage[0], strict=True)
        if leverage > 0
    ]
    only = " only" if len(parts) == 1 else ""
    return f"The score is based on {listed(parts)}{only}. {ranking.caveat}".strip() if parts else ""


def what_counts(policy: Policy) -> list[str]:
    """A sentence for each behaviour, with this policy's numbers."""
    rules = (one.rule(policy, units_of(policy)) for one in BEHAVIOURS.values() if policy.includes(one))
    return [rule for rule in rules if rule]


def method(policy: Policy) -> list[str]:
    """How events become a score and a rank, step by step, with this policy's numbers."""
    units, total = units_of(policy), weights_of(policy).sum()
    weighed = [one for name, one in BEHAVIOURS.items() if policy.weight(name)]
    shares = listed([f"{one.label.lower()} {policy.weight(one.id) / total:.0%}" for one in weighed])
    per_100 = f"per 100 {units.distance_unit}"
    return [
        f"A score runs from 0 to 100. Risk is low from {BAND_FROM[2]}, moderate from {BAND_FROM[1]}, "
        f"elevated from {BAND_FROM[0]}, and high below that.",
        f"Harder events count for more. One that only just passes its threshold counts once, and one that is twice as "
        f"hard counts {MAX_WEIGHT:g} times, which is the most. Dismissed events do not count.",
        f"Counted in that way, events {per_100} are a behaviour's weighted rate. For speeding, the rate is the "
        "percentage of driving time. Driving in which the data could not show the behaviour is left out.",
        f"Each behaviour starts at 100 points, and is halved by every {HALVING_RATE * units.per_100:.3g} events "
        f"{per_100}, or by every {HALVING_RATE:g}% of the time.",
        f"The score combines the behaviours that the data can show, in these proportions: {shares}.",
        "Speeding costs points on any road, but keeping to the speed earns points only where the road's limit is "
        "known. So the fewer limits are known, the more each episode of speeding costs.",
        f"Driving under {units.distance(MIN_SCORED_M)} is scored as {units.distance(MIN_SCORED_M)}, so one brake "
        f"cannot sink a short trip. A driver needs {units.distance(MIN_RANKED_M)} to be ranked.",
        "Any driver can have a lucky or an unlucky month. The likely range (a 95% interval) shows how far luck could "
        "have moved a score. We report a change only when it is too large to be chance.",
        "A device that sees less cannot earn a better rank. Drivers whose trackers show only speed are ranked in a "
        "list of their own. GPS without motion sensors misses some harsh events, and the ranks allow for that.",
    ]
