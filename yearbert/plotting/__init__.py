"""Tables in, a matplotlib `Figure` out. One module per figure, named as its analysis.

A `plot_*` function computes no statistic and does not modify its input. It draws inside
`style.use_slide_style()`, on a figure from `style.create_figure`. Themes and event markers are
applied to the finished figure by `themes.apply_theme`.
"""
