"""Draws how each engine's times are spread, from the raw timings of one vocabulary."""

from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

from tests.bench.report import ENGINES, VOCABULARIES
from tests.bench.summary import OURS, Run

# Okabe and Ito's colours, which colour-blind readers can tell apart. Native engines are dashed.
STYLES = {
    OURS: {"color": "#0072b2", "linewidth": 2.6},
    "web-xgrammar": {"color": "#d55e00"},
    "structured-output": {"color": "#cc79a7"},
    "llguidance": {"color": "#009e73", "linestyle": "--"},
    "xgrammar": {"color": "#e69f00", "linestyle": "--"},
}
# Dense near the top, where the slow tokens are.
SHARES = np.concatenate([np.linspace(0, 0.9, 46), 1 - np.geomspace(0.1, 0.001, 40)])
MIN_MICROS = 1


def write_plot(vocabulary: str, engines: dict[str, list[Run]], limit_ms: float, path: Path) -> None:
    """A line on the left ends short of 100% by the schemas that the engine refused or ran out of time on."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    schemas, tokens = figure.subplots(1, 2)
    for engine in (name for name in STYLES if name in engines):
        first_masks = sorted(
            ms for run in engines[engine] if (ms := run.get("first_mask_ms", limit_ms)) < limit_ms
        )
        shares = 100 * np.arange(1, len(first_masks) + 1) / len(engines[engine])
        schemas.step(first_masks, shares, where="post", label=ENGINES[engine], **STYLES[engine])
        if micros := [max(step, MIN_MICROS) for run in engines[engine] for step in run.get("cold_us", [])]:
            tokens.plot(np.quantile(micros, SHARES), 100 * SHARES, **STYLES[engine])
    schemas.set(title="New schema to first mask", xlabel="milliseconds", ylabel="% of schemas")
    tokens.set(title="Accept and mask, schema first seen", xlabel="microseconds", ylabel="% of tokens walked")
    for axes in (schemas, tokens):
        axes.set(xscale="log", ylim=(0, 101))
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    figure.suptitle(
        f"Share done within a time, on {VOCABULARIES[vocabulary]}'s vocabulary (further left is faster)"
    )
    figure.legend(loc="outside lower center", ncols=len(STYLES), frameon=False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "webconstrain"}):
        figure.savefig(path, metadata={"Date": None})
