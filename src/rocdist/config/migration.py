"""Migration of classifiers and settings that scikit-learn has deprecated or removed."""

from typing import Any

from rocdist.data.fields import parse_scalar
from rocdist.data.names import get_class_name

_LEARNING_RATE_BY_LOSS = {"hinge": "pa1", "squared_hinge": "pa2"}


def migrate_estimator(estimator: str, settings: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Convert `estimator` and `settings` to scikit-learn's current API, without validating them."""
    settings = dict(settings)
    match get_class_name(estimator):
        case "PassiveAggressiveClassifier" if (
            str(settings.get("loss", "hinge")) in _LEARNING_RATE_BY_LOSS
        ):
            rate, step_size = (
                _LEARNING_RATE_BY_LOSS[settings.pop("loss", "hinge")],
                settings.pop("C", 1),
            )
            equivalent_settings = {"learning_rate": rate, "eta0": step_size, "penalty": None}
            return "SGDClassifier", equivalent_settings | settings
        case "LogisticRegression" if "alpha" not in settings:
            if (
                isinstance(inverse_strength := parse_scalar(settings.get("C")), int | float)
                and inverse_strength > 0
            ):
                del settings["C"]
                settings["alpha"] = 1 / inverse_strength
            if parse_scalar(settings.get("penalty", "")) is None:
                del settings["penalty"]
                settings["alpha"] = 0
            _convert_penalty_to_ratio(settings, "l1_ratio", ridge=0, lasso=1)
        case "LogisticRegressionCV":
            _convert_penalty_to_ratio(settings, "l1_ratios", ridge=[0], lasso=[1])
    return estimator, settings


def _convert_penalty_to_ratio(settings: dict[str, Any], key: str, ridge: Any, lasso: Any) -> None:
    if parse_scalar(settings.get(key, "")) is None:
        del settings[key]
    ratios = {"l2": ridge, "l1": lasso, "elasticnet": settings.get(key, ridge)}
    if str(settings.get("penalty")) in ratios:
        settings[key] = ratios[settings.pop("penalty")]
