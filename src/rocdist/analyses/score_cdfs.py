"""The distribution of each marker's scores among the controls and among the cases."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from rocdist import curves
from rocdist.analyses.base import Analysis, ResultTable, Settings
from rocdist.analyses.roc_curves import STEP_CURVE_POINT_COUNT
from rocdist.data.views import View


@dataclass
class CdfStep:
    marker: str
    group: str  # `negative` or `positive`
    score: float  # A score, or the 1-based index of an ordinal level
    cdf: float  # The proportion of the group at or below `score`
    level: str = ""  # The level, for an ordinal score


def compute_cdf_steps(view: View, settings: Settings) -> Iterator[CdfStep]:
    """The steps of each class's empirical CDF, downsampled beyond 1,000. No statistic uses them."""
    for marker in view.markers:
        sample = view.get_sample(marker)
        blocks, ascending = sample.blocks, slice(None, None, int(sample.direction_sign))
        scores = sample.direction_sign * blocks.scores[ascending] + 0.0
        for group, counts in ("negative", blocks.controls), ("positive", blocks.cases):
            cdf = counts[ascending].cumsum() / counts.sum()
            [steps] = ((counts[ascending] > 0) & (abs(scores) < inf)).nonzero()
            for step in steps[
                curves.select_spaced_indices(cdf[steps], STEP_CURVE_POINT_COUNT // 2)
            ]:
                value = scores[step] if sample.levels is None else sample.levels[int(scores[step])]
                if isinstance(value, str):
                    yield CdfStep(marker, group, scores[step] + 1, cdf[step], value)
                else:
                    yield CdfStep(marker, group, float(value), cdf[step])


ANALYSIS = Analysis(
    Settings, [ResultTable("score_cdfs", CdfStep, compute_cdf_steps)], figures=["score_cdfs"]
)
