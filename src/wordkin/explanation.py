"""One training step taken apart, under its documented path."""

from wordkin.models.explanation import explain

__all__ = ["explain"]
