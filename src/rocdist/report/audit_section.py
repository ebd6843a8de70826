"""The report's audit section: verdict counts, findings, verdict rules and claim tables."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import pandas as pd

from rocdist.audit.verdicts import FAILED_VERDICTS, VERDICT_RULES, VERDICTS_BY_SEVERITY, Verdict
from rocdist.report.blocks import Table
from rocdist.report.dataset import Record

MAX_QUOTED_CLAIMS = 4
MIN_GROUP_SIZE = 6
_COLUMNS = {"Claim": "about", "Printed": "printed", "Computed": "computed", "Evidence": "reason"}


@dataclass(frozen=True)
class FailedClaims:
    """Failed claims that share a finding. `quoted` is the subset shown with evidence."""

    title: str
    locations: list[str]
    verdicts: Counter[Verdict]
    quoted: list[Record]


@dataclass(frozen=True)
class AuditSection:
    counts: dict[Verdict, int]
    large_groups: dict[str, Counter[Verdict]]  # by location, such as a table in the paper
    findings: list[FailedClaims]
    rules: Table
    claims: dict[Verdict, Table]


def build_audit_section(table: pd.DataFrame) -> AuditSection:
    """Build the audit section from `table`, the content of ``audit/claims.csv``."""
    claims = [_normalize_claim_record(row) for row in table.to_dict("records")]
    counts = Counter(claim["verdict"] for claim in claims)
    location_counts: dict[str, Counter[Verdict]] = defaultdict(Counter)
    for claim in claims:
        location_counts[claim["where"]][claim["verdict"]] += 1
    columns = ({"Where": "where"} if any(location_counts) else {}) | _COLUMNS
    tables = {}
    for verdict in filter(counts.get, VERDICTS_BY_SEVERITY):
        rows = [[c[key] for key in columns.values()] for c in claims if c["verdict"] == verdict]
        tables[verdict] = Table(verdict.capitalize(), "", list(columns), rows, kind="prose")
    return AuditSection(
        {verdict: counts[verdict] for verdict in Verdict},
        {
            where: verdict_counts
            for where, verdict_counts in location_counts.items()
            if where and verdict_counts.total() >= MIN_GROUP_SIZE
        },
        _group_failed_claims(claims),
        Table("Verdict rules", "", ["Verdict", "Rule"], list(VERDICT_RULES.items()), kind="prose"),
        tables,
    )


def _normalize_claim_record(claim: Record) -> Record:
    """Return `claim` with `about` defaulting to its id, and redundant cells cleared.

    `printed` is cleared if it equals `about`, and `computed` if it is "holds" or "fails".
    """
    return claim | {
        "verdict": Verdict(claim["verdict"]),
        "about": claim["about"] or claim["id"],
        "printed": "" if claim["printed"] == claim["about"] else claim["printed"],
        "computed": "" if claim["computed"] in ("holds", "fails") else claim["computed"],
    }


def _group_failed_claims(claims: list[Record]) -> list[FailedClaims]:
    """Group the failed `claims` by `finding`, in descending order of severity.

    Claims with an empty `finding` are grouped by location and verdict.
    """
    groups: dict[str, list[Record]] = defaultdict(list)
    for verdict in FAILED_VERDICTS:
        for claim in sorted(claims, key=lambda claim: -claim["weight"]):
            if claim["verdict"] == verdict:
                location = claim["where"] or claim["id"]
                groups[claim["finding"] or f"{location}: {verdict}"].append(claim)
    findings = []
    for title, group in groups.items():
        locations = list(dict.fromkeys(claim["where"] for claim in group))
        quoted = group if len(group) <= MAX_QUOTED_CLAIMS else group[:1]
        findings.append(
            FailedClaims(title, locations, Counter(c["verdict"] for c in group), quoted)
        )
    return findings
