"""A statistical test of whether a column's repeated values identify subjects."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import bdtr

from rocdist.data.outcomes import Indices

# Limits for `has_many_small_groups`. A categorical variable has few levels or some frequent ones.
_MIN_REPEATED_GROUPS = 20
_SMALL_GROUP_PROPORTION, _MAX_PROPORTION_IN_LARGE_GROUPS = 0.08, 0.2
# A lower proportion of repeats changes neither an AUC nor its confidence interval materially.
MIN_REPEAT_PROPORTION = 0.03
# `has_constant_outcome` requires an intraclass correlation of at least 0.8, at this significance.
_MAX_DISCORDANCE_RATIO, _SIGNIFICANCE_LEVEL = 0.2, 1e-6
# The cap on each group's pair count, so that no single group dominates the test.
_MAX_PAIRS_PER_GROUP = 4


@dataclass(frozen=True, eq=False)
class RowGrouping:
    """A partition of rows by the values of one column."""

    codes: Indices
    """Each row's 0-based group index, or -1 if its value is missing."""
    outcomes: Indices

    @cached_property
    def sizes(self) -> Indices:
        return np.bincount(self.codes[self.codes >= 0])

    @property
    def row_count(self) -> int:
        return int(self.sizes.sum())

    @property
    def group_count(self) -> int:
        return int(np.count_nonzero(self.sizes))

    @property
    def repeat_count(self) -> int:
        return self.row_count - self.group_count

    def collapse_subjects(self, subjects: Indices | None) -> Self:
        """Return a copy with one row per combination of `subjects` and group.

        The other rows have the code -1, so only values that repeat across subjects count as
        repeats.
        """
        if subjects is None:
            return self
        pairs = pd.Series(self.codes * (subjects.max() + 2) + subjects)
        return replace(self, codes=np.where(pairs.duplicated(), -1, self.codes))

    def has_many_small_groups(self) -> bool:
        large_sizes = self.sizes[self.sizes > _SMALL_GROUP_PROPORTION * self.row_count]
        return bool(
            np.count_nonzero(self.sizes > 1) >= _MIN_REPEATED_GROUPS
            and large_sizes.sum() <= _MAX_PROPORTION_IN_LARGE_GROUPS * self.row_count
            and self.repeat_count >= MIN_REPEAT_PROPORTION * self.row_count
        )

    def has_constant_outcome(self, order: Indices | None = None) -> bool:
        """Return whether within-group outcome discordance is significantly below between-group.

        Their ratio must be at most `_MAX_DISCORDANCE_RATIO`, at `_SIGNIFICANCE_LEVEL`. If `order`
        sorts the groups, only adjacent groups are compared. For a predictor, adjacent groups
        agree as often as the rows within a group do, whether or not its effect is monotonic.
        """
        valid, class_count = self.codes >= 0, int(self.outcomes.max()) + 1
        counts = np.bincount(
            self.codes[valid] * class_count + self.outcomes[valid],
            minlength=max(self.sizes.size, 0 if order is None else order.size) * class_count,
        ).reshape(-1, class_count)
        counts = counts if order is None else counts[order]
        counts = counts[counts.sum(axis=1) > 1]
        sizes = counts.sum(axis=1)
        proportions = counts / sizes[:, None]
        if order is None:
            expected = 1 - np.square(proportions.mean(axis=0)).sum()
        else:
            expected = 1 - (proportions[1:] * proportions[:-1]).sum(axis=1).mean()
        # The unbiased Gini-Simpson index is the probability that a pair within a group differs.
        observed = np.mean((1 - np.square(proportions).sum(axis=1)) * sizes / (sizes - 1))
        pair_count = int(np.minimum(sizes - 1, _MAX_PAIRS_PER_GROUP).sum())
        return bool(
            observed <= _MAX_DISCORDANCE_RATIO * expected
            and bdtr(np.ceil(observed * pair_count), pair_count, expected) < _SIGNIFICANCE_LEVEL
        )
