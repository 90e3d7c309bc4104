"""An error that is scikit-learn's too. Import it only to raise it, since that import is slow."""

from wordkin.errors import TrainingError

try:
    from sklearn.exceptions import NotFittedError as _Unfitted
except ImportError:

    class _Unfitted(ValueError, AttributeError):  # type: ignore[no-redef]
        """Has the bases of scikit-learn's class."""


class NotFittedError(TrainingError, _Unfitted):  # type: ignore[misc]
    """A classifier was used before it was trained."""
