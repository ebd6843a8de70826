"""Numerical checks of the statements in sections 2 to 5 of Capaldo et al.

Each check takes arbitrary continuous distributions and returns a ``Finding``.

>>> from scipy import stats
>>> from rocdist.audit import propositions
>>> propositions.proposition_3_1(stats.norm(0, 1), stats.norm(1, 2)).result
'holds'
"""

lazy from .cases import STATEMENTS, check_all
lazy from .logic import Finding
lazy from .section2 import (
    converse_table_1,
    equations_2_3_and_2_4,
    table_1,
    table_2,
    table_2_without_stars,
)
lazy from .section3 import (
    definitions_3_1_and_3_2,
    definitions_3_1_and_3_2_with_end_points,
    equation_3_14,
    proposition_3_1,
    proposition_3_2,
    proposition_3_3,
    table_4,
)
lazy from .section4 import (
    corollary_4_1,
    corollary_4_2,
    proposition_4_1,
    proposition_4_2,
    proposition_4_3,
    proposition_4_4,
    proposition_4_5,
    proposition_4_6,
    proposition_4_7,
    proposition_4_8,
    proposition_4_9,
    proposition_4_9_with_end_points,
)
lazy from .section5 import (
    converse_5_7,
    proposition_5_1,
    proposition_5_2,
    proposition_5_3,
    proposition_5_4,
    proposition_5_5,
    proposition_5_6,
    proposition_5_7,
    proposition_5_8,
    proposition_5_9,
    proposition_5_9_with_end_points,
    proposition_5_10,
    remark_5_1,
    remark_5_1_as_meant,
    remark_5_2,
    remark_5_2_limit,
    table_5,
)

__all__ = [
    "STATEMENTS",
    "Finding",
    "check_all",
    "converse_5_7",
    "converse_table_1",
    "corollary_4_1",
    "corollary_4_2",
    "definitions_3_1_and_3_2",
    "definitions_3_1_and_3_2_with_end_points",
    "equation_3_14",
    "equations_2_3_and_2_4",
    "proposition_3_1",
    "proposition_3_2",
    "proposition_3_3",
    "proposition_4_1",
    "proposition_4_2",
    "proposition_4_3",
    "proposition_4_4",
    "proposition_4_5",
    "proposition_4_6",
    "proposition_4_7",
    "proposition_4_8",
    "proposition_4_9",
    "proposition_4_9_with_end_points",
    "proposition_5_1",
    "proposition_5_2",
    "proposition_5_3",
    "proposition_5_4",
    "proposition_5_5",
    "proposition_5_6",
    "proposition_5_7",
    "proposition_5_8",
    "proposition_5_9",
    "proposition_5_9_with_end_points",
    "proposition_5_10",
    "remark_5_1",
    "remark_5_1_as_meant",
    "remark_5_2",
    "remark_5_2_limit",
    "table_1",
    "table_2",
    "table_2_without_stars",
    "table_4",
    "table_5",
]
