"""XGBoost, and the classifiers and scalings that the thesis compares it with."""

from typing import Any

from sklearn.ensemble import BaggingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import LinearSVC
from xgboost import XGBClassifier

from drivelens.arrays import Floats

SCALERS = {"min-max": MinMaxScaler, "standard": StandardScaler}


class _VotingSvm(LinearSVC):  # type: ignore[misc]
    def predict_proba(self, rows: Floats) -> Floats:
        """All of the vote goes to the class that wins."""
        return (self.predict(rows)[:, None] == self.classes_).astype(float)  # type: ignore[no-any-return]


RIVALS = {
    "SVM": lambda: make_pipeline(Nystroem(n_components=300, random_state=0), _VotingSvm()),  # a quick RBF kernel
    "Nearest neighbours": KNeighborsClassifier,
    "Random forest": lambda: RandomForestClassifier(40, random_state=0),
    "Bagging": lambda: BaggingClassifier(random_state=0),
    "Gradient boosting": lambda: HistGradientBoostingClassifier(max_iter=40, max_depth=5, random_state=0),
}


def new_xgboost(classes: int) -> XGBClassifier:
    return XGBClassifier(
        objective="multi:softprob",
        num_class=max(classes, 2),
        n_estimators=40,
        learning_rate=0.25,
        max_depth=5,
        max_bin=128,
        colsample_bynode=0.3,  # neighbouring offsets say much the same, so no tree should lean on just one
        min_child_weight=3,
        random_state=0,
    )


def new_classifier(name: str, scaling: str, classes: int) -> Any:
    scaler = [SCALERS[scaling]()] if scaling in SCALERS else []
    if name in RIVALS:
        return make_pipeline(SimpleImputer(keep_empty_features=True), *scaler, RIVALS[name]())
    return make_pipeline(*scaler, new_xgboost(classes)) if scaler else new_xgboost(classes)
