"""Plots and tables of audits: a scatter of sampled gradients around the exact gradient."""

from __future__ import annotations  # inspect.signature would evaluate the type-only imports

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from mazelib.figures.backend import draw_layout
from mazelib.figures.descriptions import AuditPlot, Layout
from mazelib.figures.text import Table, table
from mazelib.language import gettext

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from mazelib.auditing import Audit


def audit(audit: Audit, title: str = "", *, reach: float | None = None, ax: Axes | None = None) -> Figure:
    """The samples, their mean and the exact gradient, in the plane that holds both arrows.

    The view extends `reach` from the origin: by default far enough for the arrows and most samples.
    """
    plot = _describe_audit(audit, title)
    plot = plot if reach is None else replace(plot, reach=reach)
    return draw_layout(Layout([plot], size=(4.6, 4.6), has_shared_legend=True), ax)


def audits(audits: Mapping[str, Audit], *, same_scale: bool = True) -> Figure:
    """Plot an audit for each name, up to three in a row."""
    if not audits:
        raise ValueError("audits must hold at least one audit")
    columns = 2 if len(audits) == 4 else min(len(audits), 3)
    rows, side = math.ceil(len(audits) / columns), min(7.5 / columns, 3.3)
    plots = [_describe_audit(result, name) for name, result in audits.items()]
    if same_scale:
        reach = max(plot.reach for plot in plots)
        plots = [replace(plot, reach=reach) for plot in plots]
    size = max(side * columns, 4.6), (side + 0.15) * rows + 0.5
    return draw_layout(Layout(plots, columns, size, has_shared_legend=True))


def audit_table(audits: Mapping[str, Audit]) -> Table:
    """A row for each name. The scale comes with its standard error, and a dash means undefined."""

    def format_cell(text: str) -> str:
        return "–" if "nan" in text else text.replace("-", "−")

    def format_row(name: str, result: Audit) -> list[str]:
        variance = f"{result.variance:,.0f}" if result.variance >= 1000 else f"{result.variance:.3g}"
        numbers = (result.scale_text, f"{result.angle:.1f}°", f"{result.relative_bias:.1%}", variance)
        return [name, *map(format_cell, numbers), gettext(result.verdict)]

    header = [
        gettext("estimator"),
        gettext("scale"),
        gettext("angle"),
        gettext("relative bias"),
        gettext("variance"),
        gettext("verdict"),
    ]
    return table(header, (format_row(*item) for item in audits.items()))


def _describe_audit(audit: Audit, title: str) -> AuditPlot:
    cloud, mean, exact = audit.plane()
    percentile = np.quantile(abs(cloud).max(axis=1), 0.8)
    reach = float(max(1.1 * percentile, 1.3 * abs(mean).max(), 1.3 * abs(exact).max())) or 1.0
    return AuditPlot(cloud, mean, exact, reach, f"{title}\n{gettext(audit.verdict)}".strip())
