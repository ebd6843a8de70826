"""The `ReportPart` of the `statements` analysis, which renders nothing.

The audit reads statements.csv, and the `spread` section reports the statement frequencies.
"""

from rocdist.report.parts import ReportPart, get_empty_tuple

PART = ReportPart(blocks=get_empty_tuple, methods=get_empty_tuple)
