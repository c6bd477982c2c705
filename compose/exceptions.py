"""The errors and warnings that the library raises."""

from compose import _terminal

__all__ = [
    "ComposeError",
    "ComposeWarning",
    "DiskFullError",
    "DivergenceError",
    "DownloadError",
    "EmptyTextError",
    "EmptyTextWarning",
    "FormatError",
    "InputError",
    "MissingExtraError",
    "MissingFileError",
    "ParameterError",
    "SignedTableWarning",
    "SmallCorpusWarning",
    "TaskWarning",
    "UnknownWordError",
    "VocabularyWarning",
]


class ComposeError(Exception):
    """Base of every error that the library raises."""

    def __str__(self) -> str:
        # A message may quote a name from anywhere, and is on its way to a terminal.
        return _terminal.printable_lines(super().__str__())


class InputError(ComposeError, ValueError, TypeError):
    """The texts, words or arrays given cannot be used."""


class EmptyTextError(InputError):
    """A text has no known word or gives a zero vector, and ``on_empty="error"``."""


class ParameterError(ComposeError, ValueError, TypeError):
    """A parameter has a value that is not allowed."""


class FormatError(ComposeError, ValueError):
    """A file is damaged, or is not in a format that the library reads."""


class MissingFileError(ComposeError, FileNotFoundError):
    """A path leads to no file."""


class DownloadError(ComposeError, OSError):
    """A file could not be fetched, or is not the one that was published."""


class DiskFullError(ComposeError, OSError):
    """A file could not be written, since the disk or the user's quota is full."""


class DivergenceError(ComposeError, ArithmeticError):
    """The loss of a learned composer grew without bound."""


class MissingExtraError(ComposeError, ImportError):
    """An optional dependency is not installed."""


class UnknownWordError(ComposeError, KeyError):
    """A table has no row for a word."""


class ComposeWarning(UserWarning):
    """Base of every warning that the library gives."""


class EmptyTextWarning(ComposeWarning):
    """Some texts' vectors are zero, as when they have no known word."""


class SignedTableWarning(ComposeWarning):
    """A method that needs non-negative vectors was given others."""


class SmallCorpusWarning(ComposeWarning):
    """A composer was fitted on too few texts to learn what they have in common."""


class TaskWarning(ComposeWarning):
    """An evaluation task gave no score, and the others went on."""


class VocabularyWarning(ComposeWarning):
    """Words of a table or a list were repeated, undecodable or of no use for the texts."""
