"""Range checks for the fields of a configuration dataclass."""

from collections.abc import Callable

from yearbert.errors import YearbertError


def require_positive(config: object, *field_names: str) -> None:
    """Raise `YearbertError` unless each named field of `config` is above 0."""
    _check_fields(config, field_names, "above 0", lambda value: value > 0)


def require_non_negative(config: object, *field_names: str) -> None:
    """Raise `YearbertError` unless each named field of `config` is 0 or above."""
    _check_fields(config, field_names, "0 or above", lambda value: value >= 0)


def require_fraction(config: object, *field_names: str) -> None:
    """Raise `YearbertError` unless each named field of `config` is strictly between 0 and 1."""
    _check_fields(config, field_names, "above 0 and below 1", lambda value: 0 < value < 1)


def _check_fields(
    config: object,
    field_names: tuple[str, ...],
    requirement: str,
    is_valid: Callable[[float], bool],
) -> None:
    for field_name in field_names:
        value = getattr(config, field_name)
        if not is_valid(value):
            raise YearbertError(
                f"{type(config).__name__}.{field_name} must be {requirement}, not {value}."
            )
