"""What wordkin raises and warns with. Each error is also the built-in one a caller would expect."""

import importlib
import warnings
from types import ModuleType


class WordkinError(Exception):
    """A mistake the user can mend. The message names the cause and the remedy."""


class SettingsError(WordkinError, ValueError):
    """An argument is out of range, or contradicts another."""


class CorpusError(WordkinError, ValueError):
    """The training data cannot be read, or holds nothing to learn from."""


class NoPairsError(CorpusError):
    """The corpus was read, but gives the model no word pair to learn from."""


class FormatError(WordkinError, ValueError):
    """A file is not what it should be, or the data cannot be written in the format asked for."""


# gensim raises the last class of each of these for the same cause, so programs catch that.


class EmptyCorpusError(CorpusError, RuntimeError):
    """The corpus gives too few words for a vocabulary."""


class TruncatedError(FormatError, EOFError):
    """A file ends too early."""


class WrongKindError(FormatError, AttributeError):
    """A native file holds something else than was asked for."""


class DecodingError(CorpusError, FormatError, UnicodeDecodeError):
    """Some bytes are not text in the encoding that they are read in."""

    def __init__(self, message: str, cause: UnicodeError | None = None) -> None:
        is_known = isinstance(cause, UnicodeDecodeError)
        UnicodeDecodeError.__init__(
            self, *(cause.args if cause and is_known else ("", b"", 0, 0, ""))
        )
        self.args = (message,)

    def __str__(self) -> str:
        return str(self.args[0])


class TrainingError(WordkinError, RuntimeError):
    """Training cannot start, or went wrong."""


class MissingExtraError(WordkinError, ImportError):
    """A feature needs an optional package."""


class WordkinWarning(UserWarning):
    """The work went on, but the result may not be what the user meant."""


def warn(message: str) -> None:
    warnings.warn(message, WordkinWarning, stacklevel=3)


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional package, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise MissingExtraError(
            f"this feature needs the package {error.name}: install wordkin with its "
            f"'{extra}' extra, as in pip install '.[{extra}]' from wordkin's folder"
        ) from error
