"""Print the description of a study, for `prepare`, `info` and `train`."""

import itertools
import sys
import textwrap
from collections import Counter

from yearbert.cli.output import (
    TextTable,
    format_year_range,
    format_year_ranges,
    print_json,
    print_tables,
)
lazy from yearbert.analysis.info import StudyInfo

MAX_BAR_COUNT = 25
YEARS_PER_BAR_CHOICES = (1, 2, 5, 10, 20, 50, 100)
MAX_BAR_WIDTH = 14
MAX_SOURCE_WIDTH = 22


def print_info(info: StudyInfo, as_json: bool, include_chart: bool = True) -> None:
    """Print `info` as JSON, or as a summary and a bar chart of the words over time."""
    if as_json:
        print_json(info.to_json())
    elif include_chart:
        print_tables(_format_summary(info), _format_chart(info))
    else:
        print_tables(_format_summary(info))


def _format_summary(info: StudyInfo) -> TextTable:
    manifest = info.manifest
    cleaned = [f"{kind}: {count:,}" for kind, count in manifest.cleaning_counts.items()]
    skipped = [
        f"{reason}: {count:,} (first at {manifest.first_skip_locations[reason]})"
        for reason, count in manifest.skip_counts.items()
    ]
    rows = {
        "Corpus": manifest.name,
        "Text": _describe_text(info),
        "Years": f"{min(info.word_counts_by_year)} to {max(info.word_counts_by_year)}",
        "Missing": format_year_ranges(info.missing_years),
        "Thin": format_year_ranges(info.thin_years),
        "Cleaned": "\n".join(cleaned),
        "Skipped": "\n".join(skipped) or "nothing",
        "Model": _describe_model(info),
    }
    if info.has_checkpoint:
        rows["Training"] = "unfinished; if it was stopped, `yearbert train` goes on with it"
    return TextTable(rows=[(label, text) for label, text in rows.items() if text])


def _describe_text(info: StudyInfo) -> str:
    words = f"{info.word_count:,} words"
    if info.manifest.has_ngrams:
        return f"none running: {info.document_count:,} yearly counts of ngrams, from {words}"
    return f"{info.document_count:,} documents, {info.excerpt_count:,} excerpts, {words}"


def _describe_model(info: StudyInfo) -> str:
    if info.has_stale_model:
        return "from before text was added; `yearbert train` updates it"
    if info.model is None:
        return "none yet"
    model = info.model.manifest
    size = f"from {model.base_model}" if model.base_model else model.size
    baselines = f"frequencies alone: {model.unigram_loss:.3f}"
    if model.undated_loss:
        baselines += f"; without the year: {model.undated_loss:.3f}"
    lines = [
        f"{info.model.directory}: {size}, {model.parameter_count:,} parameters, "
        f"{model.tokens_seen:,} tokens read",
        f"held-out loss {model.held_out_loss:.3f} ({baselines})",
        f"{len(model.grounded_terms):,} words and phrases grounded",
    ]
    if not model.has_learned:
        lines.append("learned no more than word frequencies")
    return "\n".join(lines)


def _format_chart(info: StudyInfo) -> TextTable:
    word_counts = info.word_counts_by_year
    year_groups = _group_years(list(word_counts))
    totals = [sum(word_counts[year] for year in years) for years in year_groups]
    bar_character = "\u2588" if "utf" in (sys.stdout.encoding or "").lower() else "#"
    table = TextTable(["Years", "Words", "", "Legible", "Main source"])
    for years, total in zip(year_groups, totals, strict=True):
        table.add_row(
            format_year_range(years),
            f"{total:,}",
            bar_character * round(MAX_BAR_WIDTH * total / max(totals)),
            _format_in_vocabulary_rate(info, years, total),
            _format_main_source(info, years, total),
        )
    return table


def _group_years(years: list[int]) -> list[list[int]]:
    """Group `years` by the smallest round width that gives at most `MAX_BAR_COUNT` groups."""
    width = next(
        width
        for width in YEARS_PER_BAR_CHOICES
        if len({year // width for year in years}) <= MAX_BAR_COUNT
    )
    return [list(group) for _, group in itertools.groupby(years, lambda year: year // width)]


def _format_in_vocabulary_rate(info: StudyInfo, years: list[int], word_count: int) -> str:
    if not info.in_vocabulary_rates:
        return ""
    count = sum(info.in_vocabulary_rates[year] * info.word_counts_by_year[year] for year in years)
    return f"{count / word_count:.0%}"


def _format_main_source(info: StudyInfo, years: list[int], word_count: int) -> str:
    source_totals: Counter[str] = Counter()
    for source, counts_by_year in info.source_word_counts.items():
        source_totals[source] = sum(counts_by_year.get(year, 0) for year in years)
    if not source_totals.total():
        return ""
    [(source, count)] = source_totals.most_common(1)
    name = textwrap.shorten(source, MAX_SOURCE_WIDTH, placeholder="...")
    return f"{count / word_count:.0%} {name}"
