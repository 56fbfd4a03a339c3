"""Parsing events, and placing their labels."""

from yearbert.plotting.events import Event, parse_events


def test_events_accept_several_separators_and_are_sorted_by_year():
    events = parse_events(["1945=peace", "1898: war with Spain", " 1901 Marconi"])
    assert events == [Event(1898, "war with Spain"), Event(1901, "Marconi"), Event(1945, "peace")]


def test_labels_of_adjacent_events_do_not_overlap(escaping_study):
    events = ["1898: war with Spain", "1899 $peace$ at last", "1700: too early"]
    figure = escaping_study.drift("wire", methods="ppmi").plot_with_theme(events=events)

    box_by_text = {text.get_text(): text.get_window_extent() for text in figure.axes[0].texts}
    assert {"1898: war with Spain", "1899: $peace$ at last"} <= box_by_text.keys()
    assert not any("1700" in text for text in box_by_text)
    boxes = list(box_by_text.values())
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)  # Each box overlaps itself.


def test_malformed_event_error_shows_syntax_and_value(escaping_study, run_cli):
    status, _, stderr = run_cli("drift", escaping_study.path, "wire", "--event", "war")
    assert status != 0
    assert 'like "1898: war with Spain", not "war"' in stderr
