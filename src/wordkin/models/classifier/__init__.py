"""The text classifier. `estimator` is what users call, and `model` what it trains and saves."""

from wordkin.models.classifier.estimator import TextClassifier

__all__ = ["TextClassifier"]
