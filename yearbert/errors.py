"""Errors that a user can correct. The command line prints them without a traceback."""

from collections.abc import Callable

type OptionFormatter = Callable[[str, object], str]


class YearbertError(Exception):
    """A mistake in the input or the request. The message names the cause and the cure."""


class UnknownTerm(YearbertError):
    """A word or phrase that does not occur in the corpus."""


class DamagedFileError(YearbertError):
    """A file of a study is missing, truncated, or differs from its stored checksum."""


def format_keyword(name: str, value: object) -> str:
    """Spell an option as a Python keyword argument, such as `method='sgns'`."""
    return f"`{name}`" if value is None else f"`{name}={value!r}`"


_option_formatter: OptionFormatter = format_keyword


def format_option(name: str, value: object = None) -> str:
    """Spell an option for a message, in the syntax of the interface that is in use.

    Args:
        name: The keyword of the Python API, such as "slice_years".
        value: The value to show with it. Pass True for a switch.

    Returns:
        A keyword argument, or a flag such as `--slice 5` under the command line.
    """
    return _option_formatter(name, value)


def set_option_formatter(formatter: OptionFormatter) -> None:
    """Replace the spelling that `format_option` uses. The command line installs its own."""
    global _option_formatter
    _option_formatter = formatter


def check_range(description: str, value: int, minimum: int, maximum: int) -> None:
    """Raise `YearbertError` unless `minimum <= value <= maximum`."""
    if not minimum <= value <= maximum:
        raise YearbertError(f"{description} must be from {minimum} to {maximum:,}, not {value:,}.")
