"""A simulation's learning curves, as data and as a page."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from feedsift.models.report.charts import Series, chart
from feedsift.models.report.markup import page, tag
from feedsift.training.simulation import GOAL, Curve, Simulation


def summarise(simulation: Simulation, curves: Sequence[Curve]) -> dict[str, Any]:
    full = simulation.with_all_labels()
    campaigns, scored = simulation.sizes
    return {
        "detector": simulation.plan.detector,
        "campaigns": campaigns,
        "scored_posts": scored,
        "full_f1": full,
        "goal_f1": GOAL * full,
        "curves": [
            {
                "strategy": curve.strategy,
                "self_training": curve.self_training,
                "labels": curve.labels,
                "f1": curve.mean,
                "f1_by_seed": curve.f1,
                "labels_to_goal": curve.labels_to_reach(GOAL * full),
            }
            for curve in curves
        ],
    }


def draw(summary: dict[str, Any]) -> bytes:
    """One self-contained HTML page. A band spans the seeds' lowest and highest F1."""
    figures = []
    for self_training in (False, True):
        curves = [one for one in summary["curves"] if one["self_training"] == self_training]
        if curves:
            ends = [0, curves[0]["labels"][-1]]
            goal = Series(f"{GOAL:.0%} of all labels' F1", ends, [summary["goal_f1"]] * 2, "dashed")
            title = "With self-training" if self_training else "Without self-training"
            figures.append(chart(title, [*map(_series, curves), goal], "labels", "F1"))
    title = f"Learning curves for {summary['detector']}"
    method = (
        f"Each strategy chose among {summary['campaigns']:,} campaigns, and each refit was scored "
        f"on {summary['scored_posts']:,} other posts. Lines are means over the seeds, and bands "
        f"their range. With all labels, F1 is {summary['full_f1']:.3f}."
    )
    return page(title, tag("p", method), tag("div", figures, class_="figures"))


def _series(curve: dict[str, Any]) -> Series:
    runs = np.array(curve["f1_by_seed"])
    band = runs.min(axis=0), runs.max(axis=0)
    return Series(curve["strategy"], curve["labels"], curve["f1"], band=band)
