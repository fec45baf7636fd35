"""The classifiers that can be asked for by name."""

from drivelens.trajectory.classifier import SCORES

BEST, AVERAGE = "best", "average"
VARIANTS = {
    BEST: "Whichever tests best",
    "linear-svm": "Linear SVM",
    "rbf-svm": "PCA and RBF SVM",
    "forest": "Random forest",
    "xgboost": "XGBoost",
    AVERAGE: "Average of the four classifiers",
}


def members_of(variant: str) -> list[str]:
    return list(SCORES) if variant == AVERAGE else [variant]
