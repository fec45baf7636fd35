"""The five papers: each one's idea, and its figure beside ours. The README has the same table."""

from dataclasses import dataclass

from drivelens.learning.cards import Evaluation
from drivelens.learning.registry import shipped_model
from drivelens.maneuvers.evaluation import RECOGNITION_RATE

# No shipped model learned from these data sets, so no card holds the figures. A test holds them to docs/methods/.
CABS_KM = {"thesis": "3.43", "route": "1.19", "stay": "2.22"}
ANIMALS_PERCENT = {"default": "94.1", "commonest": "37.6"}


@dataclass(frozen=True)
class Paper:
    topic: str
    title: str
    authors: str
    idea: str
    theirs: str
    ours: str


def papers() -> dict[str, Paper]:
    """By family."""
    events, turns = (_evaluation(model, "Real drives").confusion for model in ("events", "maneuvers"))
    assert events
    assert turns
    events_baseline = _beside_baseline("events", "Real drives")[1]
    fatigue, regression = _beside_baseline("fatigue", "Unseen people")
    cut_out = _evaluation("maneuvers", "Simulated, all sensors: the middle")
    named, by_rules = (figures[RECOGNITION_RATE] for figures in cut_out.figures.values())
    assert cut_out.confusion
    return {
        "events": Paper(
            "Harsh events",
            "Raise your smartphone's IQ: mobility in the service of road safety",
            "Campos, 2017; title translated",
            "Boosted trees label each sensor sample as normal, acceleration, braking or a turn, from the samples "
            "before and after it. A label counts as an event only once it has repeated several times in a row.",
            "Of the samples that it called acceleration, 74% were right. For braking that was 49%, and for turns 18%.",
            f"On seven gentle real drives it finds {events.hits} of the {events.true} events over 0.15 g, and "
            f"{events.found - events.hits} false ones. That is an F1 score of {events.event_f1:.2f}, and a threshold "
            f"alone gets {events_baseline:.2f}.",
        ),
        "maneuvers": Paper(
            "Maneuvers",
            "Driving behaviour recognition with a denoising autoencoder and a 1D CNN",
            "Yang, Fan and Peng; the title is ours, because our copy has none",
            "An autoencoder learns to restore ten seconds of sensor readings from a copy with holes in it. "
            "A small convolutional network reads its compressed form and names one of nine maneuvers.",
            "It named 93.7% of maneuvers rightly. They were driven on empty roads and cut out beforehand.",
            f"We use rules for starts, stops and turns, and a network for lane changes. They name {named:.1%} of "
            f"{cut_out.confusion.cases:,} simulated maneuvers rightly, and rules alone {by_rules:.1%}. On seven real "
            f"drives the rules find {turns.hits} of {turns.true}, and {turns.found - turns.hits} false ones.",
        ),
        "destination": Paper(
            "Destinations",
            "Destination prediction of car sharing and other vehicles using deep learning",
            "Roig, 2019",
            "An LSTM reads where and when a driver's last five trips began, and gives each known place a probability. "
            "The prediction is the mean of the places, weighted by those probabilities.",
            "A mean miss of 1.72 km from the origin alone, on private data from Barcelona.",
            f"On 4,000 real taxi trips, the paper's network misses by {CABS_KM['thesis']} km from the origin. Ours "
            f"also reads the route, and from half way misses by {CABS_KM['route']} km. Guessing that the taxi stops "
            f"there misses by {CABS_KM['stay']} km.",
        ),
        "trajectory": Paper(
            "Trajectories",
            "The application of multiple movement parameters in trajectory classification for moving objects",
            "Zhu, Jiang and Hu, 2016",
            "A track is summed up by statistics of its speed, acceleration, sinuosity, direction and turning. "
            "A support vector machine tells kinds of moving object apart by those, without knowing where they were.",
            "80% of animals, 100% of vessels and 71.4% of hurricanes right, each on one split.",
            f"It gets {ANIMALS_PERCENT['default']}% of 101 real animal tracks right, and always naming the commonest "
            f"animal gets {ANIMALS_PERCENT['commonest']}%. On 148 hurricanes it is no better than chance.",
        ),
        "attention": Paper(
            "Attention",
            "Exploring fuzzy-quantized holographic neural networks for driver monitoring in conditional driving "
            "automation",
            "Diago, Abe, Adachi and Hagiwara, 2021",
            "Measures of the face are cut into fuzzy categories, and one linear solve links them to three levels of "
            "attention. The result reads as if-then rules, and can keep learning while the driver is watched.",
            "57% of attention levels right, with a model for each driver and labels from an EEG headset.",
            f"{fatigue:.0%} of fatigue levels right in 105 real videos of unseen people. Logistic regression gets "
            f"{regression:.0%}, and chance 33%.",
        ),
    }


def _evaluation(model: str, title_start: str) -> Evaluation:
    return next(each for each in shipped_model(model).card.evaluations if each.title.startswith(title_start))


def _beside_baseline(model: str, title_start: str) -> list[float]:
    evaluation = _evaluation(model, title_start)
    rivals = filter(None, (evaluation.confusion, evaluation.baseline_confusion))
    return [rival.event_f1 if evaluation.per_event else rival.accuracy for rival in rivals]
