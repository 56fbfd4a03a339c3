"""Date parsing, for a record's values and for file paths. An ambiguous date is never guessed."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from functools import lru_cache

import dateutil.parser

MIN_YEAR = 1000
MAX_YEAR = 2199
MIN_PATH_YEAR = 1450  # A smaller number in a path is a serial number.
_MAX_DATE_CHARACTERS = 60

_MONTH = r"(0[1-9]|1[0-2])"
_DAY = r"(0[1-9]|[12]\d|3[01])"

# YYYYMM or YYYYMMDD, optionally followed by an edition number or a time of day.
_COMPACT_DATE = re.compile(rf"(\d{{4}}){_MONTH}(?:{_DAY}(?:\d\d){{0,3}})?(?:[.,]0+|T.*)?")
# DDMMYYYY or MMDDYYYY.
_COMPACT_DATE_YEAR_LAST = re.compile(r"[0-3]\d[0-3]\d(1[4-9]\d\d|20\d\d)")
# Years as spreadsheets format numbers: "1,861" and "1861.0".
_YEAR_WITH_THOUSANDS_SEPARATOR = re.compile(r"^([12])[,.' \u00a0\u202f](\d{3})(?:[.,]0+)?$")
_NUMERIC_YEAR = re.compile(r"\d{4}([.,]0+)?")
_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(?::\d\d)?(?:[.,]\d+)?(?: ?[+-]\d\d:?\d\d)?")
_UNSIGNED_FOUR_DIGITS = re.compile(r"(?<!\d)(?<!^-)\d{4}(?!\d)")
_ORDINAL_SUFFIX = re.compile(r"(?<=\d)(?:st|nd|rd|th|d)\b", re.IGNORECASE)

# In paths, digits after "sn" are a Library of Congress Control Number (LCCN), not a date.
_PATH_DATE = re.compile(rf"(?<!\d)(?<!sn)(\d{{4}})[-_./]?{_MONTH}[-_./]?{_DAY}(?:0\d)?(?!\d)")
# The date on which a directory was saved, as in export_2024-01-15.
_DOWNLOAD_DATE = re.compile(rf"(?<!\d)(?<!sn)20\d\d[-_.]?{_MONTH}[-_.]?{_DAY}(?!\d)")
# Matches in herald_1893 and 1890s, but not in rfc1453 or semeval2020.
_DELIMITED_YEAR = re.compile(r"(?<![^\W_])\d{4}(?![^\W_s])")
_FOUR_DIGITS = re.compile(r"(?<!\d)\d{4}(?!\d)")


def parse_year(value: object) -> int | None:
    """Return the four-digit year in `value`, or None unless it has exactly one."""
    text = _YEAR_WITH_THOUSANDS_SEPARATOR.sub(r"\1\2", str(value).strip())
    match = _COMPACT_DATE.fullmatch(text)
    if match and MIN_YEAR <= int(match[1]) <= MAX_YEAR:
        return int(match[1])
    match = _COMPACT_DATE_YEAR_LAST.fullmatch(text)
    if match:
        return int(match[1])
    numbers = _UNSIGNED_FOUR_DIGITS.findall(_TIME_OF_DAY.sub(" ", text))
    years = {number for number in map(int, numbers) if MIN_YEAR <= number <= MAX_YEAR}
    return years.pop() if len(years) == 1 else None


@lru_cache(maxsize=2**16)
def normalize_date(text: str, year: int) -> str:
    """Convert a date in `year` to ISO 8601, such as "1861-09-03".

    Returns:
        The ISO date, or only the year if `text` is a year. A partial or ambiguous date is
        returned unchanged.
    """
    match = _COMPACT_DATE.fullmatch(text)
    if match and match[3]:
        return "-".join(match.groups())
    if _YEAR_WITH_THOUSANDS_SEPARATOR.match(text) or _NUMERIC_YEAR.fullmatch(text):
        return str(year)

    # Parse twice, with different defaults and field orders. The results are equal only if the
    # text determines every field.
    parser_input = _ORDINAL_SUFFIX.sub("", text[:_MAX_DATE_CHARACTERS])
    starts_with_year = text[:4].isdigit()
    try:
        month_first = dateutil.parser.parse(
            parser_input, default=datetime(year, 1, 1), dayfirst=False, ignoretz=True
        )
        day_first = dateutil.parser.parse(
            parser_input, default=datetime(year, 3, 3), dayfirst=not starts_with_year, ignoretz=True
        )
    except ValueError, OverflowError:
        return text
    if month_first == day_first and month_first.year == year:
        return month_first.date().isoformat()
    return text


def is_date(text: str) -> bool:
    """Whether `text` is a date or a year, with no other words."""
    year = parse_year(text)
    if year is None:
        return False
    return not any(map(str.isalpha, normalize_date(text.strip(), year)))


def parse_path_date(components: Sequence[str]) -> str | None:
    """Infer a file's date from its path. A full date has priority, then the innermost year.

    Args:
        components: The names of the directories, and last the name of the file.

    Returns:
        An ISO date or a year, or None if the path has no date or an ambiguous one.
    """
    *directories, file_name = components
    if _find_years(_FOUR_DIGITS, file_name):
        directories = [name for name in directories if not _DOWNLOAD_DATE.search(name)]
    # The directories are joined because a date can span three of them, as in 1893/05/01.
    full_date = _find_last_date(file_name) or _find_last_date("/".join(directories))
    if full_date:
        return full_date
    year = _infer_year(directories, file_name)
    return None if year is None else str(year)


def _find_last_date(text: str) -> str | None:
    for year, month, day in reversed(_PATH_DATE.findall(text)):
        if _is_plausible_year(int(year)):
            return f"{year}-{month}-{day}"
    return None


def _infer_year(directories: Sequence[str], file_name: str) -> int | None:
    """Return the innermost unique year that agrees with the outermost year directory, if any."""
    delimited_file_years = _find_years(_DELIMITED_YEAR, file_name)
    file_years = delimited_file_years or _find_years(_FOUR_DIGITS, file_name)
    directory_years = [_find_years(_DELIMITED_YEAR, name) for name in reversed(directories)]
    outer_year = next((int(name) for name in directories if _is_year_directory(name)), None)

    for years in [file_years, *directory_years]:
        if len(years) == 1:
            (year,) = years
            if outer_year is None or year in _get_covered_years(outer_year):
                return year
        # 1875/1880.txt is ambiguous: a serial number within a year, or a year within a period.
        if outer_year and any(0 < year - outer_year < 100 for year in years & delimited_file_years):
            return None
    return None


def _find_years(pattern: re.Pattern[str], name: str) -> set[int]:
    return {number for number in map(int, pattern.findall(name)) if _is_plausible_year(number)}


def _is_year_directory(name: str) -> bool:
    return _FOUR_DIGITS.fullmatch(name) is not None and _is_plausible_year(int(name))


def _is_plausible_year(year: int) -> bool:
    return MIN_PATH_YEAR <= year <= date.today().year


def _get_covered_years(directory_year: int) -> range:
    """Return the years that a directory can hold: 1800 is a century, and 1890 is a decade."""
    if directory_year % 100 == 0:
        return range(directory_year, directory_year + 100)
    if directory_year % 10 == 0:
        return range(directory_year, directory_year + 10)
    return range(directory_year, directory_year + 1)
